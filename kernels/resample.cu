// Any number of taps. A block makes eight rows: down the columns into shared memory, four rows to a vector, then along it.
#include "resample.cuh"

const int ROWS_AT_ONCE = 4;

// For each two rows of the output: the first input row that they read, how many, and the two weights of each.
struct Pairs {
    const int2* spans;
    const float2* weights;
    int stride, origin;
};

// Steps along an axis that a border rule extends.
struct Cursor {
    int length, period, turn, phase;

    DEVICE Cursor(int position, int length, int border)
        : length(length), period(border == REPLICATE ? FAR : period_of(length, border)), turn(border == MIRROR ? period : FAR),
          phase(border == REPLICATE || (u32)position < (u32)length ? position : fold_inside(position, period, WRAP)) {}

    DEVICE int place() const { return min(max(turn == FAR ? phase : min(phase, turn - phase), 0), length - 1); }
    DEVICE bool is_backward() const { return phase >= length; }
    // How many places follow in one direction.
    DEVICE int run() const { return (is_backward() ? period : length) - phase; }
    DEVICE void advance(int steps) { phase = period != FAR && phase + steps == period ? 0 : phase + steps; }

    static const int FAR = 1 << 30;
};

// A gap after each chunk keeps the threads' stores on separate banks.
DEVICE int gapped(int column) { return column + (u32)column / CHUNK; }

DEVICE void sum_down(float2 (&sums)[CHUNK], const T* top, int row_bytes, Cursor row, const float2* weights, int taps) {
#pragma unroll 1
    for (int tap = 0; tap < taps; tap += ROWS_AT_ONCE) {
        uint4 chunks[ROWS_AT_ONCE];
        float2 pairs[ROWS_AT_ONCE];
#pragma unroll
        for (int i = 0; i < ROWS_AT_ONCE; i++, row.advance(1))
            chunks[i] = __ldg((const uint4*)below(top, row.place(), row_bytes)), pairs[i] = __ldg(weights + tap + i);
#pragma unroll
        for (int i = 0; i < ROWS_AT_ONCE * CHUNK; i++) {
            const float sample = unconverted(chunks[i / CHUNK], i % CHUNK);
            add_weighted(sums[i % CHUNK].x, sample, pairs[i / CHUNK].x * FIRST_SCALE);
            add_weighted(sums[i % CHUNK].y, sample, pairs[i / CHUNK].y * FIRST_SCALE);
        }
    }
}

// `line` holds the columns from `first` to `last`, whose ends stand for all beyond them. `weights` are the first four.
DEVICE void sum_across(float (&sums)[4][1], const float4* line, int first, int last, const Axis& across, int x, int2 span, float4 weights) {
#pragma unroll 1
    for (int group = 1, column = span.x - first; group <= span.y; group++, column += 4) {
        const float4 next = group < span.y ? across.group(x, group) : weights;
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const float4 rows = line[gapped(max(min(column + i, last - first), 0))];
#pragma unroll
            for (int row = 0; row < 4; row++) add_weighted(sums[row][0], (&rows.x)[row], (&weights.x)[i]);
        }
        weights = next;
    }
#pragma unroll
    for (int row = 0; row < 4; row++) sums[row][0] *= SECOND_SCALE;
}

KERNEL(128, 6) resample(const Planes in, const Output out, const Axis across, const Pairs down, int2 borders, int block_width, int pitch) {
    extern __shared__ float4 shared[];
    const int plane = blockIdx.z, left = blockIdx.x * block_width, right = min(left + block_width, out.planes.width);
    auto held = [&](int x) { return borders.x == REPLICATE ? inside(x, in.width, REPLICATE) : x; };
    const int first = held(across.start(left)) & -CHUNK, last = held(across.start(right - 1) + across.most_taps - 1);

    // Each half of the block has four rows, and neighbouring threads take their two pairs.
    const int half = threadIdx.x / 64, thread = threadIdx.x % 64, pair = 4 * blockIdx.y + 2 * half + thread % 2;
    float4* const line = shared + half * pitch;
    const int2 span = __ldg(down.spans + pair);
    const int top = span.x - down.origin;
    const float2* const weights = down.weights + (long long)pair * down.stride;
    auto slot = [&](int x) { return (float2*)(line + gapped(x - first)) + thread % 2; };
    if (first >= 0 && last < in.width && (borders.y == REPLICATE || (top >= 0 && top + span.y <= in.height))) {
        for (int x = first + thread / 2 * CHUNK; x <= last; x += 32 * CHUNK) {
            float2 sums[CHUNK] = {};
            sum_down(sums, in.row<T>(plane, 0) + x, in.row_bytes, Cursor(top, in.height, REPLICATE), weights, span.y);
#pragma unroll
            for (int i = 0; i < CHUNK; i++) slot(x)[2 * i] = sums[i];
        }
    } else {
        // Mirrored or wrapped columns come in runs, each from a part of the image.
        Cursor column(first, in.width, borders.x);
        for (int x = first; x <= last;) {
            const int length = min(column.run(), last + 1 - x), from = column.place(), step = column.is_backward() ? -1 : 1;
            const int low = min(from, from + step * (length - 1));
            for (int source = (low & -CHUNK) + thread / 2 * CHUNK; source < low + length; source += 32 * CHUNK) {
                float2 sums[CHUNK] = {};
                sum_down(sums, in.row<T>(plane, 0) + source, in.row_bytes, Cursor(top, in.height, borders.y), weights, span.y);
#pragma unroll
                for (int i = 0; i < CHUNK; i++)
                    if ((u32)(source + i - low) < (u32)length) *slot(x + step * (source + i - from)) = sums[i];
            }
            x += length, column.advance(length);
        }
    }

    // Each output's tables are fetched a turn early.
    int x = left + thread;
    int2 next_span = across.span(min(x, right - 1));
    float4 next_weights = across.group(min(x, right - 1), 0);
    __syncthreads();
#pragma unroll 1
    for (; x < right; x += 64) {
        const int2 span = next_span;
        const float4 weights = next_weights;
        if (x + 64 < right) next_span = across.span(x + 64), next_weights = across.group(x + 64, 0);
        float sums[4][1] = {};
        sum_across(sums, line, first, last, across, x, span, weights);
        store(out, plane, x, 8 * blockIdx.y + 4 * half, sums);
    }
}
