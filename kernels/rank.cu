// Any rank of any window, in a time that hardly depends on its size.
//
// A warp walks down 32 columns of bytes. It keeps the histogram of the window to their left, and for
// each lane the difference between its window and its neighbour's, which four samples a row keep up
// to date. A scan across the lanes then gives each its own counts: 16 coarse bins, then 16 fine ones.
//
// Wider samples are first sorted, block by block, and replaced by their place in 256 equal buckets.
// A scan of the bucket that holds the rank then finds the sample.
#include "common.cuh"

// Blocks have sides that are powers of two, and overlap by a window. A launch takes those from `first` on.
struct Blocks {
    int width_bits, height_bits, across, down, first;

    DEVICE int bits() const { return width_bits + height_bits; }

    // The plane of a block, and the corner of the outputs that it makes.
    DEVICE int3 corner(int block, int side) const {
        block += first;
        return {block % across * ((1 << width_bits) - side + 1), block / across % down * ((1 << height_bits) - side + 1), block / across / down};
    }
};

// An entry is a key above a place, which is a row above a column.
const int CHUNK = 4096, SORTERS = 1024;

DEVICE void order(u64& a, u64& b, bool rising) {
    const bool swaps = (a > b) == rising;
    const u64 first = swaps ? b : a;
    b = swaps ? a : b;
    a = first;
}

// Keeps every stride of a merge on separate banks.
DEVICE int swizzled(int index) { return index ^ (index >> 4 & 3) * 5; }

// The steps of a bitonic merge from `stride` down, two at a time. `rises(i)` is the direction of the run at `i`.
template <class Rises> DEVICE void merge_in_chunk(u64* chunk, int stride, Rises rises) {
    for (; stride > 0; stride /= 4) {
        const int near = max(stride / 2, 1), first = (threadIdx.x & ~(near - 1)) * 4 + (threadIdx.x & (near - 1));
        u64 v[4];
#pragma unroll
        for (int i = 0; i < 4; i++) v[i] = chunk[swizzled(first + i * near)];
        if (stride > 1) order(v[0], v[2], rises(first)), order(v[1], v[3], rises(first));
        order(v[0], v[1], rises(first)), order(v[2], v[3], rises(first + 2 * near));
#pragma unroll
        for (int i = 0; i < 4; i++) chunk[swizzled(first + i * near)] = v[i];
        __syncthreads();
    }
}

// With a `run` of CHUNK, reads the samples and sorts each chunk. With a longer one, finishes its merge.
// The last run of all writes the sorted places and each place's bucket instead.
KERNEL(SORTERS, 2) sort_chunks(const Planes in, const Window window, const Blocks blocks, u64* entries, u32* places, u8* buckets, int run) {
    __shared__ u64 chunk[CHUNK];
    const int area = 1 << blocks.bits(), start = blockIdx.x * CHUNK, block = start >> blocks.bits(), offset = start & (area - 1);
    const int3 corner = blocks.corner(block, window.width);
    for (int i = threadIdx.x; i < CHUNK; i += SORTERS) {
        if (run > CHUNK) {
            chunk[swizzled(i)] = entries[start + i];
            continue;
        }
        const int x = (offset + i) & ((1 << blocks.width_bits) - 1), y = (offset + i) >> blocks.width_bits;
        const float sample = load_anywhere(in, corner.z, corner.x + window.left + x, corner.y + window.top + y, window.border);
        chunk[swizzled(i)] = (u64)float_to_key(sample) << 32 | y << 16 | x;
    }
    __syncthreads();
    for (int length = run > CHUNK ? run : 2; length <= run; length *= 2)
        merge_in_chunk(chunk, min(length, CHUNK) / 2, [&](int i) { return ((offset + i) & length) == 0; });
    for (int i = threadIdx.x; i < CHUNK; i += SORTERS) {
        if (run < area) {
            entries[start + i] = chunk[swizzled(i)];
            continue;
        }
        const u32 place = places[start + i] = chunk[swizzled(i)];
        buckets[start - offset + (place >> 16 << blocks.width_bits) + (place & 0xffff)] = (offset + i) >> (blocks.bits() - 8);
    }
}

// One step of a merge whose stride is longer than a chunk.
KERNEL(256, 1) merge_step(u64* entries, int area, int run, int stride) {
    const int pair = blockIdx.x * blockDim.x + threadIdx.x, first = (pair & ~(stride - 1)) * 2 + (pair & (stride - 1));
    u64 a = entries[first], b = entries[first + stride];
    order(a, b, (first & (area - 1) & run) == 0);
    entries[first] = a, entries[first + stride] = b;
}

// The bin that holds a rank, and how many of its samples come before and after that one.
struct Found {
    int bin, before, after;
};

struct Histograms {
    // Two signed 16-bit differences to a word: 128 words of fine bins, then 8 of coarse ones.
    u32 differences[136][32];
    // The window to the left: 256 fine bins, then 16 coarse ones.
    __align__(16) int counts[272];

    DEVICE void count_difference(u32 value, int change) {
        atomicAdd(&differences[value >> 1][threadIdx.x], (u32)change << 16 * (value & 1));
        atomicAdd(&differences[128 + (value >> 5)][threadIdx.x], (u32)change << (value & 16));
    }

    // Among the 16 bins from `first`.
    DEVICE Found search(int first, int rank) const {
        int bin = 0, total = 0, below = 0;
        u32 after = ~0u;
        auto pass = [&](int count, int next) {
            total += count;
            if (total <= rank) bin = next, below = total;
            after = min(after, (u32)(total - rank - 1));
        };
#pragma unroll
        for (int pair = 0; pair < 8; pair++) {
            int sums = differences[first / 2 + pair][threadIdx.x];
#pragma unroll
            for (int distance = 1; distance < 32; distance *= 2)
                asm volatile("{ .reg .pred has; .reg .b32 other; shfl.sync.up.b32 other|has, %0, %1, 0, -1; @has add.s32 %0, %0, other; }"
                    : "+r"(sums) : "r"(distance));
            const int2 own = *(const int2*)(counts + first + 2 * pair);
            pass(own.x + (short)sums, 2 * pair + 1);
            pass(own.y + ((sums + 0x8000) >> 16), 2 * pair + 2);
        }
        return {bin, rank - below, (int)after};
    }
};

// Calls `emit(row, found)` for `count` rows of the 32 windows from (left, top) on.
template <class Emit> DEVICE void walk(const Planes& in, int plane, int left, int top, int count, int side, int border, int rank, Emit emit) {
    __shared__ Histograms histograms;
    const int lane = threadIdx.x;
    for (int i = lane; i < sizeof(Histograms) / 4; i += 32) ((u32*)&histograms)[i] = 0;
    __syncwarp();

    const int leaving = inside(left + lane - 1, in.width, border), entering = inside(left + lane - 1 + side, in.width, border);
    auto row = [&](int i) { return in.row<u8>(plane, inside(top + i, in.height, border)); };
    auto ends = [&](const u8* line) { return uint2{__ldg(line + leaving), __ldg(line + entering)}; };
    auto count_row = [&](const u8* line, uint2 ends, int change) {
        histograms.count_difference(ends.x, -change);
        histograms.count_difference(ends.y, change);
        if (lane < side) atomicAdd(&histograms.counts[ends.x], change);
#pragma unroll 2
        for (int i = lane + 32; i < side; i += 32) atomicAdd(&histograms.counts[__ldg(line + inside(left + i - 1, in.width, border))], change);
    };

    const u8* next = row(0);
    uint2 next_ends = ends(next);
    for (int y = 1 - side; y < count; y++) {
        // The loads for the next turn are in flight during this one's search.
        const u8 *const newest = next, *const oldest = row(max(y, 0));
        const uint2 newest_ends = next_ends, oldest_ends = ends(oldest);
        next = row(y + side), next_ends = ends(next);
        count_row(newest, newest_ends, 1);
        if (y < 0) continue;
        __syncwarp();

        const int4 low = ((const int4*)histograms.counts)[2 * lane], high = ((const int4*)histograms.counts)[2 * lane + 1];
        const int half = low.x + low.y + low.z + low.w + high.x + high.y + high.z + high.w, whole = half + __shfl_xor_sync(ALL_LANES, half, 1);
        if (lane % 2 == 0) histograms.counts[256 + lane / 2] = whole;
        __syncwarp();

        const Found coarse = histograms.search(256, rank);
        Found fine;
        for (u32 waiting = ALL_LANES; waiting;) {
            const int bin = __shfl_sync(ALL_LANES, coarse.bin, __ffs(waiting) - 1);
            const Found found = histograms.search(16 * bin, coarse.before);
            if (bin == coarse.bin) fine = {16 * bin + found.bin, found.before, found.after};
            waiting &= ~__ballot_sync(ALL_LANES, bin == coarse.bin);
        }
        emit(y, fine);
        __syncwarp();
        count_row(oldest, oldest_ends, -1);
    }
}

KERNEL(32, 1) rank_bytes(const Planes in, const Planes out, const Window window, int rank, int rows) {
    const int plane = blockIdx.z, left = 32 * blockIdx.x, top = rows * blockIdx.y, x = left + threadIdx.x;
    walk(in, plane, left + window.left, top + window.top, min(rows, out.height - top), window.width, window.border, rank, [&](int y, Found found) {
        if (x < out.width) out.row<u8>(plane, top + y)[x] = found.bin;
    });
}

const int SCANNED = 16;

// The place in a bucket of `length` of the window's sample that has `before` and `after` others around it.
DEVICE u32 scan(const u32* places, int length, int x, int y, int side, int before, int after) {
    // Both halves of a place are compared at once, in their top bits.
    const u32 TOPS = 0x80008000, from = TOPS - (y << 16 | x), past = from - (side << 16 | side);
    auto is_in_window = [&](u32 place) { return ((place + from) & ~(place + past) & TOPS) == TOPS; };
    const bool is_backward = after < before;
    places += is_backward ? length - SCANNED : 0;
    for (int skipped = min(before, after);; places += is_backward ? -SCANNED : SCANNED) {
        u32 inside = 0;
#pragma unroll
        for (int i = 0; i < SCANNED; i += 4) {
            const uint4 four = __ldg((const uint4*)(places + i));
            if (is_in_window(four.x)) inside += 1 << i;
            if (is_in_window(four.y)) inside += 2 << i;
            if (is_in_window(four.z)) inside += 4 << i;
            if (is_in_window(four.w)) inside += 8 << i;
        }
        const int count = __popc(inside);
        if (skipped < count) {
            for (int i = is_backward ? count - 1 - skipped : skipped; i > 0; i--) inside &= inside - 1;
            return __ldg(places + __ffs(inside) - 1);
        }
        skipped -= count;
    }
}

// `buckets` has a plane for each block, and `window` leads from the output to the samples.
KERNEL(32, 1) rank_sorted(const Planes in, const Planes out, const Window window, const Blocks blocks, const Planes buckets,
                          const u32* places, int rank, int rows) {
    const int block = blockIdx.z, left = 32 * blockIdx.x, top = rows * blockIdx.y, x = left + threadIdx.x, side = window.width;
    const int3 corner = blocks.corner(block, side);
    const int width = min(buckets.width - side + 1, out.width - corner.x), height = min(buckets.height - side + 1, out.height - corner.y);
    if (left >= width || top >= height) return;
    const int length = 1 << (blocks.bits() - 8);
    walk(buckets, block, left, top, min(rows, height - top), side, REPLICATE, rank, [&](int y, Found found) {
        if (x >= width) return;
        const u32 place = scan(places + (256 * block + found.bin) * length, length, x, top + y, side, found.before, found.after);
        const int from_x = inside(corner.x + window.left + (place & 0xffff), in.width, window.border);
        const int from_y = inside(corner.y + window.top + (place >> 16), in.height, window.border);
        if (out.sample == U16) out.row<u16>(corner.z, corner.y + top + y)[corner.x + x] = in.row<u16>(corner.z, from_y)[from_x];
        else out.row<u32>(corner.z, corner.y + top + y)[corner.x + x] = in.row<u32>(corner.z, from_y)[from_x];
    });
}
