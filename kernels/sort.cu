// Sorts each block of samples, a byte at a time. An entry is a key above a place, which is a row above a column.
#include "blocks.cuh"

const int THREADS = 256, ITEMS = 16, CHUNK = THREADS * ITEMS, WARPS = THREADS / 32;

// One pass. The first reads the samples, and the last writes the sorted places and each place's bucket.
struct Pass {
    const u64* from;
    u64* to;
    u8* buckets;
    // For each chunk and digit: how many entries, and then where they go.
    u32* counts;
    int byte, last_byte;
};

// Each warp has a run of the chunk.
DEVICE void load_chunk(u64 (&entries)[ITEMS], const Planes& in, const Blocks& blocks, const Pass& pass) {
    const int first = blockIdx.x * CHUNK + threadIdx.x / 32 * 32 * ITEMS + threadIdx.x % 32;
    if (pass.byte > 0) {
#pragma unroll
        for (int i = 0; i < ITEMS; i++) entries[i] = __ldg(pass.from + first + 32 * i);
        return;
    }
    const int3 corner = blocks.corner(first >> blocks.bits());
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
        const int offset = (first + 32 * i) & ((1 << blocks.bits()) - 1), x = offset & ((1 << blocks.width_bits) - 1), y = offset >> blocks.width_bits;
        const int from_x = min(corner.x + x, in.width - 1), from_y = min(corner.y + y, in.height - 1);
        const u32 key = in.sample == U16 ? __ldg(in.row<u16>(corner.z, from_y) + from_x) : float_to_key(__ldg(in.row<float>(corner.z, from_y) + from_x));
        entries[i] = (u64)key << 32 | y << 16 | x;
    }
}

DEVICE u32 digit_of(u64 entry, const Pass& pass) { return __byte_perm(entry >> 32, 0, 0x4440 + pass.byte); }

// The sum of `value` over the threads before this one.
DEVICE u32 sum_before(u32 value) {
    __shared__ u32 totals[WARPS];
    u32 sum = value;
#pragma unroll
    for (int distance = 1; distance < 32; distance *= 2) {
        const u32 other = __shfl_up_sync(ALL_LANES, sum, distance);
        if (threadIdx.x % 32 >= distance) sum += other;
    }
    if (threadIdx.x % 32 == 31) totals[threadIdx.x / 32] = sum;
    __syncthreads();
    for (int warp = 0; warp < threadIdx.x / 32; warp++) sum += totals[warp];
    return sum - value;
}

KERNEL(THREADS, 4) count_digits(const Planes in, const Blocks blocks, const Pass pass) {
    __shared__ u32 counts[256];
    u64 entries[ITEMS];
    load_chunk(entries, in, blocks, pass);
    counts[threadIdx.x] = 0;
    __syncthreads();
#pragma unroll
    for (int i = 0; i < ITEMS; i++) atomicAdd(&counts[digit_of(entries[i], pass)], 1);
    __syncthreads();
    pass.counts[blockIdx.x * 256 + threadIdx.x] = counts[threadIdx.x];
}

// One thread for each digit of each block.
KERNEL(THREADS, 4) place_digits(const Blocks blocks, const Pass pass) {
    const int chunks = (1 << blocks.bits()) / CHUNK;
    u32* const counts = pass.counts + blockIdx.x * chunks * 256 + threadIdx.x;
    u32 total = 0;
#pragma unroll 16
    for (int chunk = 0; chunk < chunks; chunk++) total += counts[256 * chunk];
    u32 start = (blockIdx.x << blocks.bits()) + sum_before(total);
#pragma unroll 16
    for (int chunk = 0; chunk < chunks; chunk++) {
        const u32 count = counts[256 * chunk];
        counts[256 * chunk] = start, start += count;
    }
}

// Sorts a chunk in shared memory first, so that each digit's entries leave together.
KERNEL(THREADS, 3) scatter(const Planes in, const Blocks blocks, const Pass pass) {
    __shared__ u32 starts[WARPS][256], moves[256];
    __shared__ u64 sorted[CHUNK];
    u64 entries[ITEMS];
    load_chunk(entries, in, blocks, pass);
    const u32 destination = pass.counts[blockIdx.x * 256 + threadIdx.x];
    const int lane = threadIdx.x % 32;
    u32* const own = starts[threadIdx.x / 32];
    for (int digit = lane; digit < 256; digit += 32) own[digit] = 0;
    __syncwarp();
    u16 earlier[ITEMS];
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
        const u32 digit = digit_of(entries[i], pass);
        u32 peers = ALL_LANES;
#pragma unroll
        for (int bit = 0; bit < 8; bit++) {
            const bool is_set = digit & 1 << bit;
            const u32 set = __ballot_sync(ALL_LANES, is_set);
            peers &= is_set ? set : ~set;
        }
        earlier[i] = own[digit] + __popc(peers & ((1u << lane) - 1));
        __syncwarp();
        if (peers >> lane == 1) own[digit] = earlier[i] + 1;
        __syncwarp();
    }
    __syncthreads();

    u32 counts[WARPS], total = 0;
#pragma unroll
    for (int warp = 0; warp < WARPS; warp++) total += counts[warp] = starts[warp][threadIdx.x];
    u32 start = sum_before(total);
    moves[threadIdx.x] = destination - start;
#pragma unroll
    for (int warp = 0; warp < WARPS; warp++) starts[warp][threadIdx.x] = start, start += counts[warp];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < ITEMS; i++) sorted[own[digit_of(entries[i], pass)] + earlier[i]] = entries[i];
    __syncthreads();

#pragma unroll 4
    for (int i = threadIdx.x; i < CHUNK; i += THREADS) {
        const u64 entry = sorted[i];
        const u32 at = i + moves[digit_of(entry, pass)], offset = at & ((1 << blocks.bits()) - 1), place = entry;
        if (pass.byte < pass.last_byte) {
            pass.to[at] = entry;
            continue;
        }
        ((u32*)pass.to)[at] = place;
        pass.buckets[at - offset + (place >> 16 << blocks.width_bits) + (place & 0xffff)] = offset >> (blocks.bits() - 8);
    }
}
