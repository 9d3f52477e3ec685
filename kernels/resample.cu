// Resampling by tables of weights.
#include "sweep.cuh"

// For each output: its first tap, its number of taps, and the ends of a span that rises with the output.
// Weight `t` of output `i` is `weights[t * length + i]`.
struct Axis {
    const int4* taps;
    const float* weights;
    int length;
    // The first output of this launch, and the input that the buffer starts at.
    int first, origin, border;
};

// Any number of taps: down the columns into shared memory, then along its rows.
KERNEL(256, 4) resample(const Planes in, const Output out, const Axis across, const Axis down, int block_width, int pitch) {
    extern __shared__ float4 shared[];
    float4* const halves = shared;
    const int plane = blockIdx.z, left = blockIdx.x * block_width, top = blockIdx.y * OUTPUTS;
    const int count = min(block_width, out.planes.width - left);
    const int first = (__ldg(across.taps + across.first + left).z - across.origin) & ~3;
    const int end = __ldg(across.taps + across.first + left + count - 1).w - across.origin;

    // Neighbouring lanes take the four rows of one shared vector.
    const int half = threadIdx.x / 128, row = 4 * half + threadIdx.x % 4;
    const int y = down.first + min(top + row, out.planes.height - 1);
    const int4 taps = __ldg(down.taps + y);
    const int start = taps.x - down.origin;
    const bool is_between_edges = start >= 0 && start + taps.y <= in.height;
    for (int x = first + (threadIdx.x % 128 & ~3); x < end; x += 128) {
        float4 sum = {};
        const float* weight = down.weights + y;
        const bool is_inside = x >= 0 && x + 4 <= in.width;
        with_type(in.sample, [&](auto type) {
            const auto* column = in.row<TYPE_OF(type)>(plane, 0);
            if (is_inside && is_between_edges) {
                column = below(column + x, start, in.row_bytes);
#pragma unroll 4
                for (int i = 0; i < taps.y; i++, weight += down.length, column = below(column, 1, in.row_bytes))
                    sum = load4(column) * __ldg(weight) + sum;
                return;
            }
            int at[4];
#pragma unroll
            for (int i = 0; i < 4; i++) at[i] = inside(x + i, in.width, across.border);
#pragma unroll 2
            for (int i = 0; i < taps.y; i++, weight += down.length) {
                const auto* line = below(column, inside(start + i, in.height, down.border), in.row_bytes);
                sum = float4{load1(line + at[0]), load1(line + at[1]), load1(line + at[2]), load1(line + at[3])} * __ldg(weight) + sum;
            }
        });
        float* slot = (float*)(halves + half * pitch + spaced(x - first)) + row % 4;
        slot[0] = sum.x, slot[4] = sum.y, slot[8] = sum.z, slot[12] = sum.w;
    }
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

// Spans of at most TAPS, all inside the input. A thread walks down COLUMNS columns, and keeps in
// registers the last TAPS input rows, already resampled along their length.
template <int TAPS, int COLUMNS, class T>
DEVICE void resample_few(const Planes& in, const Output& out, const Axis& across, const Axis& down, int rows) {
    const int plane = blockIdx.z, x = COLUMNS * (blockIdx.x * blockDim.x + threadIdx.x), top = blockIdx.y * rows;
    extern __shared__ float4 shared[];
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
                    if (sizeof(T) < 4 || weights[i][tap] != 0) sum += weights[i][tap] * __ldg(line + starts[i] + tap);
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
