// Any rank of any window, in a time that hardly depends on its size. Inputs are padded: a window starts at its output.
//
// A warp walks down 32 columns of bytes. It keeps the histogram of the first lane's window, and for
// each other lane the difference between its window and its neighbour's, which four samples a row keep up
// to date. A scan across the lanes then gives each its own counts: 16 coarse bins, then 16 fine ones.
//
// Wider samples are first sorted, block by block, and replaced by their place in 256 equal buckets.
// A scan of the bucket that holds the rank then finds the sample.
#include "blocks.cuh"

// The bin that holds a rank, and how many of its samples come before and after that one.
struct Found {
    int bin, before, after;
};

struct Histograms {
    // Two signed 16-bit differences to a word: 128 words of fine bins, then 8 of coarse ones.
    u32 differences[136][32];
    // The first lane's window: 256 fine bins, then 16 coarse ones.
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

// What a lane counts of one row: its words of the first window, and the samples by which it differs from its neighbour.
template <int WORDS> struct Row {
    u32 words[WORDS], leaving, entering;

    DEVICE Row(const u8* line, int side, int last) {
        const int lane = threadIdx.x;
#pragma unroll
        for (int i = 0; i < WORDS; i++) words[i] = 4 * lane + 128 * i < side ? fetch4(line + 4 * lane + 128 * i) : 0;
        leaving = __ldg(line + min(max(lane - 1, 0), last)), entering = __ldg(line + min(lane ? lane - 1 + side : 0, last));
    }

    DEVICE void count(Histograms& histograms, int side, int change) const {
        histograms.count_difference(leaving, -change);
        histograms.count_difference(entering, change);
        if (WORDS == 0) return;
#pragma unroll
        for (int i = 0; i < 4 * WORDS; i++)
            if (4 * (int)threadIdx.x + 128 * (i / 4) + i % 4 < side) atomicAdd(&histograms.counts[__byte_perm(words[i / 4], 0, 0x4440 + i % 4)], change);
    }
};

// Calls `emit(row, found)` for `count` rows of the 32 windows from (left, top) on, which are at most 128 * WORDS wide.
template <int WORDS, class Emit>
DEVICE void walk_with(Histograms& histograms, const Planes& in, int plane, int left, int top, int count, int side, int rank, Emit emit) {
    const int lane = threadIdx.x;
    const u8* const corner = in.row<u8>(plane, top) + left;
    auto row = [&](int y) { return Row<WORDS>(below(corner, min(y, count + side - 2), in.row_bytes), side, in.width - 1 - left); };
#pragma unroll 4
    for (int y = 0; y < side - 1; y++) row(y).count(histograms, side, 1);

    Row<WORDS> newest = row(side - 1);
    for (int y = 0; y < count; y++) {
        newest.count(histograms, side, 1);
        // These loads are in flight during the search.
        const Row<WORDS> oldest = row(y);
        newest = row(y + side);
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
        oldest.count(histograms, side, -1);
    }
}

template <class Emit> DEVICE void walk(const Planes& in, int plane, int left, int top, int count, int side, int rank, Emit emit) {
    __shared__ Histograms histograms;
    for (int i = threadIdx.x; i < sizeof(Histograms) / 4; i += 32) ((u32*)&histograms)[i] = 0;
    __syncwarp();
    if (side <= 128) walk_with<1>(histograms, in, plane, left, top, count, side, rank, emit);
    else if (side <= 256) walk_with<2>(histograms, in, plane, left, top, count, side, rank, emit);
    else walk_with<4>(histograms, in, plane, left, top, count, side, rank, emit);
}

KERNEL(32, 1) rank_bytes(const Planes in, const Planes out, int side, int rank, int rows) {
    const int plane = blockIdx.z, left = 32 * blockIdx.x, top = rows * blockIdx.y, x = left + threadIdx.x;
    walk(in, plane, left, top, min(rows, out.height - top), side, rank, [&](int y, Found found) {
        if (x < out.width) out.row<u8>(plane, top + y)[x] = found.bin;
    });
}

// The columns and rows of the output that a block makes.
DEVICE int2 own_size(const Planes& out, const Blocks& blocks, int3 corner) {
    return {min(blocks.own_width(), out.width - corner.x), min(blocks.own_height(), out.height - corner.y)};
}

// `buckets` has a plane for each block. `finds` lies like it, and takes for each window its bucket,
// whether the rank is nearer that bucket's end, and how many of the window's samples lie between.
KERNEL(32, 1) rank_buckets(const Planes buckets, const Planes out, const Blocks blocks, u32* finds, int rank, int rows) {
    const int block = blockIdx.z, left = 32 * blockIdx.x, top = rows * blockIdx.y;
    const int2 size = own_size(out, blocks, blocks.corner(block));
    if (left >= size.x || top >= size.y) return;
    finds += (block << blocks.bits()) + (top << blocks.width_bits) + left + threadIdx.x;
    walk(buckets, block, left, top, min(rows, size.y - top), blocks.side, rank, [&](int y, Found found) {
        finds[y << blocks.width_bits] = min(found.before, found.after) << 9 | (found.after < found.before) << 8 | found.bin;
    });
}

// Both halves of a place are compared at once, in their top bits.
struct Square {
    static const u32 TOPS = 0x80008000;
    u32 from, past;

    DEVICE Square(int left, int top, int width, int height) : from(TOPS - (top << 16 | left)), past(from - (height << 16 | width)) {}
    DEVICE bool holds(u32 place) const { return ((place + from) & ~(place + past) & TOPS) == TOPS; }
};

// Looks for the entry of a bucket that lies in a window, and has `skipped` such others before it, or after it.
struct Search {
    const u32* bucket;
    int length, skipped;
    bool is_backward;

    // Takes a bit for each entry from `first` on that lies in the window. Gives the entry, or -1 if it is further on.
    DEVICE int among(u32 inside, int first) {
        const int count = __popc(inside), before = is_backward ? count - 1 - skipped : skipped;
        if ((skipped -= count) >= 0) return -1;
        for (int i = 0; i < before; i++) inside &= inside - 1;
        return first + __ffs(inside) - 1;
    }
};

DEVICE int scan_alone(Search search, Square window) {
    const int SCANNED = 16;
    for (int first = search.is_backward ? search.length - SCANNED : 0;; first += search.is_backward ? -SCANNED : SCANNED) {
        u32 inside = 0;
#pragma unroll
        for (int i = 0; i < SCANNED; i += 4) {
            const uint4 four = __ldg((const uint4*)(search.bucket + first + i));
#pragma unroll
            for (int j = 0; j < 4; j++)
                if (window.holds((&four.x)[j])) inside += 1 << (i + j);
        }
        const int entry = search.among(inside, first);
        if (entry >= 0) return entry;
    }
}

// Each lane tests one entry against the square that `all` of the warp's windows hold, and the one that `any` reaches.
// Only the few entries in between need a test by every lane.
DEVICE int scan_together(const u32* places, Search search, bool is_wanted, Square window, Square all, Square any) {
    const int RUNS = 4, lane = (threadIdx.y * blockDim.x + threadIdx.x) % 32;
    int entry = -1;
    for (u32 waiting = __ballot_sync(ALL_LANES, is_wanted); waiting; waiting = __ballot_sync(ALL_LANES, is_wanted && entry < 0)) {
        // The lanes that scan the same bucket in the same direction as the first that waits.
        const int own = 2 * (search.bucket - places) + search.is_backward, chosen = __shfl_sync(ALL_LANES, own, __ffs(waiting) - 1);
        const int step = chosen & 1 ? -32 : 32;
        bool is_looking = is_wanted && own == chosen;
        for (int first = chosen & 1 ? search.length - 32 : 0; __any_sync(ALL_LANES, is_looking); first += RUNS * step) {
            u32 tested[RUNS], inside[RUNS];
            int count = 0;
#pragma unroll
            for (int run = 0; run < RUNS; run++) tested[run] = __ldg(places + ((chosen >> 1) + first + run * step + lane));
#pragma unroll
            for (int run = 0; run < RUNS; run++) {
                inside[run] = __ballot_sync(ALL_LANES, all.holds(tested[run]));
                for (u32 doubtful = __ballot_sync(ALL_LANES, any.holds(tested[run])) & ~inside[run]; doubtful; doubtful &= doubtful - 1)
                    if (window.holds(__shfl_sync(ALL_LANES, tested[run], __ffs(doubtful) - 1))) inside[run] |= doubtful & -doubtful;
                count += __popc(inside[run]);
            }
            if (!is_looking) continue;
            if (count <= search.skipped) {
                search.skipped -= count;
                continue;
            }
#pragma unroll
            for (int run = 0; run < RUNS; run++)
                if (entry < 0) entry = search.among(inside[run], first + run * step);
            is_looking = false;
        }
    }
    return entry;
}

// A warp makes 8x4 outputs.
template <bool IS_TOGETHER> DEVICE void pick(const Planes& in, const Planes& out, const Blocks& blocks, const u32* finds, const u32* places) {
    const int block = blockIdx.z, x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, side = blocks.side;
    const int3 corner = blocks.corner(block);
    const int2 size = own_size(out, blocks, corner);
    const bool is_wanted = x < size.x && y < size.y;
    if (!IS_TOGETHER && !is_wanted) return;
    const u32 found = is_wanted ? finds[(block << blocks.bits()) + (y << blocks.width_bits) + x] : 0;
    const int length = 1 << (blocks.bits() - 8), left = x & ~7, top = y & ~3;
    const Search search = {places + (256 * block + (found & 255)) * length, length, (int)(found >> 9), (found & 256) != 0};
    const Square window(x, y, side, side), all(left + 7, top + 3, max(side - 7, 0), max(side - 3, 0)), any(left, top, side + 7, side + 3);
    const int entry = IS_TOGETHER ? scan_together(places, search, is_wanted, window, all, any) : scan_alone(search, window);
    if (!is_wanted) return;
    const u32 place = __ldg(search.bucket + entry);
    const int from_x = corner.x + (place & 0xffff), from_y = corner.y + (place >> 16);
    if (out.sample == U16) out.row<u16>(corner.z, corner.y + y)[corner.x + x] = in.row<u16>(corner.z, from_y)[from_x];
    else out.row<u32>(corner.z, corner.y + y)[corner.x + x] = in.row<u32>(corner.z, from_y)[from_x];
}

KERNEL(256, 6) pick_alone(const Planes in, const Planes out, const Blocks blocks, const u32* finds, const u32* places) {
    pick<false>(in, out, blocks, finds, places);
}

KERNEL(256, 6) pick_together(const Planes in, const Planes out, const Blocks blocks, const u32* finds, const u32* places) {
    pick<true>(in, out, blocks, finds, places);
}
