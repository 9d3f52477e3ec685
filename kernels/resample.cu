// Resampling by tables of weights.
#include "sweep.cuh"

extern __shared__ float4 shared[];

// For each output: its first tap, its number of taps, and the ends of a span that rises with the output.
// Weight `t` of output `i` is `weights[t * length + i]`.
struct Axis {
    const int4* taps;
    const float* weights;
    int length;
    // The first output of this launch, and the input that the buffer starts at.
    int first, origin, border;
};

// For each four rows of the output: the first input row that any reads, how many, and the four weights of each.
struct Bands {
    const int2* spans;
    const float4* weights;
    int stride, origin, border;
};

// Adds a sample to four rows. Under a weight of 0 an integer is harmless, and a float is not.
template <class T> DEVICE void add_weighted(float4& sums, float sample, float4 weights) {
    if (sizeof(T) < 4 || weights.x != 0) sums.x += weights.x * sample;
    if (sizeof(T) < 4 || weights.y != 0) sums.y += weights.y * sample;
    if (sizeof(T) < 4 || weights.z != 0) sums.z += weights.z * sample;
    if (sizeof(T) < 4 || weights.w != 0) sums.w += weights.w * sample;
}

const int ROWS_AT_ONCE = 4;
const int GROUPS = 2;
const int BLOCKS = 3;
// Any number of taps: down the columns into shared memory, four rows to a vector, then along its rows.
KERNEL(256, BLOCKS) resample(const Planes in, const Output out, const Axis across, const Bands down, int block_width, int pitch) {
    float4* const halves = shared;
    const int plane = blockIdx.z, left = blockIdx.x * block_width, top = blockIdx.y * OUTPUTS;
    const int count = min(block_width, out.planes.width - left);
    const int first = (__ldg(across.taps + across.first + left).z - across.origin) & ~7;
    const int end = __ldg(across.taps + across.first + left + count - 1).w - across.origin;

    const int workers = blockDim.x / 2, half = threadIdx.x >= workers, worker = threadIdx.x - half * workers, band = 2 * blockIdx.y + half;
    const int2 span = __ldg(down.spans + band);
    const int start = span.x - down.origin;
    const float4* const weights = down.weights + (long long)band * down.stride;
    float4* const line = halves + half * pitch;
    with_type(in.sample, [&](auto type) {
        typedef TYPE_OF(type) T;
        const T* const corner = in.row<T>(plane, 0);
        for (int x = max(first, 0) + 4 * GROUPS * worker; x < min(end, in.width); x += 4 * GROUPS * workers) {
            float4 sums[4 * GROUPS] = {};
            auto add_rows = [&](auto row_of) {
#pragma unroll 1
                for (int i = 0; i < span.y; i += ROWS_AT_ONCE) {
                    Four<T> samples[ROWS_AT_ONCE][GROUPS];
#pragma unroll
                    for (int j = 0; j < GROUPS * ROWS_AT_ONCE; j++) samples[j / GROUPS][j % GROUPS] = fetch4(below(corner + x, row_of(i + j / GROUPS), in.row_bytes) + 4 * (j % GROUPS));
#pragma unroll
                    for (int j = 0; j < ROWS_AT_ONCE; j++) {
                        if (j > 0 && i + j >= span.y) break;
                        const float4 weight = __ldg(weights + i + j);
#pragma unroll
                        for (int group = 0; group < GROUPS; group++) {
                            const float4 four = widen(samples[j][group]);
#pragma unroll
                            for (int k = 0; k < 4; k++) add_weighted<T>(sums[4 * group + k], (&four.x)[k], weight);
                        }
                    }
                }
            };
            if (start >= 0 && start + span.y + ROWS_AT_ONCE <= in.height) add_rows([&](int i) { return start + i; });
            else add_rows([&](int i) { return inside(start + i, in.height, down.border); });
#pragma unroll
            for (int i = 0; i < 4 * GROUPS; i++)
                if (x + i < in.width) line[spaced(x - first) + i] = sums[i];
        }
        const int before = max(min(end, 0) - first, 0), after = max(first, in.width);
        for (int i = worker; i < before + max(end - after, 0); i += workers) {
            const int x = i < before ? first + i : after + i - before;
            const T* const column = corner + inside(x, in.width, across.border);
            float4 sums = {};
#pragma unroll 4
            for (int j = 0; j < span.y; j++)
                add_weighted<T>(sums, load1(below(column, inside(start + j, in.height, down.border), in.row_bytes)), __ldg(weights + j));
            line[spaced(x - first)] = sums;
        }
    });
    __syncthreads();

    for (int i = threadIdx.x; i < count; i += blockDim.x) {
        const int x = across.first + left + i;
        const int4 taps = __ldg(across.taps + x);
        const float* weight = across.weights + x;
        float4 upper = {}, lower = {};
#pragma unroll 2
        for (int column = taps.x - across.origin - first, last = column + taps.y; column < last; column++, weight += across.length) {
            upper = halves[spaced(column)] * __ldg(weight) + upper;
            lower = halves[spaced(column) + pitch] * __ldg(weight) + lower;
        }
        float block[OUTPUTS][1] = {{upper.x}, {upper.y}, {upper.z}, {upper.w}, {lower.x}, {lower.y}, {lower.z}, {lower.w}};
        store(out, plane, left + i, top, block);
    }
}

// Weight `tap` counted from the start of an output's span, or 0.
DEVICE float weight_in_span(const Axis& axis, int output, int4 taps, int tap) {
    tap -= taps.x - taps.z;
    return (u32)tap < (u32)taps.y ? __ldg(axis.weights + tap * axis.length + output) : 0.0f;
}

// From a whole word, newer devices convert at the full rate.
template <class T> DEVICE float as_float(T sample) {
    if constexpr (sizeof(T) == 4) return sample;
    float converted;
    asm("cvt.rn.f32.s32 %0, %1;" : "=f"(converted) : "r"((int)sample));
    return converted;
}

// Spans of at most TAPS, all inside the input. A thread walks down COLUMNS columns, and keeps in
// registers the last TAPS input rows, already resampled along their length.
template <int TAPS, int COLUMNS, class T>
DEVICE void resample_few(const Planes& in, const Output& out, const Axis& across, const Axis& down, int rows) {
    const int plane = blockIdx.z, x = COLUMNS * (blockIdx.x * blockDim.x + threadIdx.x), top = blockIdx.y * rows;
    float* const row_weights = (float*)shared;
    int* const row_starts = (int*)(row_weights + TAPS * rows);
    rows = min(rows, out.planes.height - top);
    for (int row = threadIdx.x; row < rows; row += blockDim.x) {
        const int4 taps = __ldg(down.taps + down.first + top + row);
        row_starts[row] = taps.z - down.origin;
#pragma unroll
        for (int tap = 0; tap < TAPS; tap++) row_weights[TAPS * row + tap] = weight_in_span(down, down.first + top + row, taps, tap);
    }
    float weights[COLUMNS][TAPS];
    int starts[COLUMNS];
#pragma unroll
    for (int i = 0; i < COLUMNS; i++) {
        const int output = across.first + min(x + i, out.planes.width - 1);
        const int4 taps = __ldg(across.taps + output);
        starts[i] = taps.z - across.origin;
#pragma unroll
        for (int tap = 0; tap < TAPS; tap++) weights[i][tap] = weight_in_span(across, output, taps, tap);
    }
    __syncthreads();
    if (x >= out.planes.width) return;

    const T* const corner = in.row<T>(plane, 0);
    float recent[TAPS][COLUMNS] = {};
    for (int row = 0, next = row_starts[0]; row < rows; row++) {
#pragma unroll 1
        for (; next < row_starts[row] + TAPS; next++) {
            const T* const line = below(corner, min(next, in.height - 1), in.row_bytes);
            asm volatile("prefetch.global.L1 [%0];" ::"l"(below(corner, min(next + 4, in.height - 1), in.row_bytes) + starts[0]));
#pragma unroll
            for (int i = 0; i < COLUMNS; i++) {
                float sum = 0;
#pragma unroll
                for (int tap = 0; tap < TAPS; tap++) {
                    if (tap > 0) recent[tap - 1][i] = recent[tap][i];
                    // An integer past the row's end is harmless under a weight of 0, and a float is not.
                    if (sizeof(T) < 4 || weights[i][tap] != 0) sum += weights[i][tap] * as_float(__ldg(line + starts[i] + tap));
                }
                recent[TAPS - 1][i] = sum;
            }
        }
        float block[1][COLUMNS] = {};
#pragma unroll
        for (int tap = 0; tap < TAPS; tap++) {
            const float weight = row_weights[TAPS * row + tap];
#pragma unroll
            for (int i = 0; i < COLUMNS; i++)
                if (sizeof(T) < 4 || weight != 0) block[0][i] += weight * recent[tap][i];
        }
        store(out, plane, x, top + row, block);
    }
}

#define RESAMPLE_FEW(TAPS, COLUMNS) \
    KERNEL(64, 8) resample##TAPS(const Planes in, const Output out, const Axis across, const Axis down, int rows) { \
        with_type(in.sample, [&](auto type) { resample_few<TAPS, COLUMNS, TYPE_OF(type)>(in, out, across, down, rows); }); \
    }

RESAMPLE_FEW(2, 8)
RESAMPLE_FEW(4, 8)
RESAMPLE_FEW(6, 4)
