// Means weighted by likeness. A block keeps its windows in shared memory, and a thread makes eight pixels of a column.
// Lanes add up each other's columns of a patch, so those at a warp's ends make no pixels of their own.
#include "common.cuh"

const int PITCH = 64, ROWS = 8;

// `window` takes in the patches. With more `planes` than colours, the last one is a weight.
template <int COLORS, int PATCH>
DEVICE void weigh(const Planes& in, const Output& out, const Window& window, int planes, const Tap* neighbours, int count, float falloff) {
    extern __shared__ float shared[];
    const int SIDE = 2 * PATCH + 1, TALL = ROWS + SIDE - 1, lane = threadIdx.x, radius = window.width / 2 - PATCH;
    const int left = blockIdx.x * (33 - SIDE), top = blockIdx.y * blockDim.y * ROWS, lines = blockDim.y * ROWS + window.height - 1;
    const int area = lines * PITCH;
    const int columns[2] = {inside(left + window.left + lane, in.width, window.border), inside(left + window.left + min(lane + 32, 31 + 2 * radius), in.width, window.border)};
    with_type(in.sample, [&](auto type) {
        for (int plane = 0; plane < planes; plane++)
#pragma unroll 4
            for (int line = threadIdx.y; line < lines; line += blockDim.y) {
                const auto* row = in.row<TYPE_OF(type)>(plane, inside(top + window.top + line, in.height, window.border));
                float* const to = shared + plane * area + line * PITCH + lane;
                to[0] = load1(row + columns[0]), to[32] = load1(row + columns[1]);
            }
    });
    __syncthreads();

    const float* const corner = shared + threadIdx.y * ROWS * PITCH + lane;
    const int to_own = radius * (PITCH + 1);
    float own[COLORS][TALL], sums[COLORS][ROWS] = {}, totals[ROWS];
#pragma unroll
    for (int i = 0; i < COLORS * TALL; i++) own[i / TALL][i % TALL] = corner[i / TALL * area + to_own + i % TALL * PITCH];
#pragma unroll
    for (int row = 0; row < ROWS; row++) totals[row] = planes > COLORS ? corner[COLORS * area + to_own + (PATCH + row) * PITCH] : 1;

#pragma unroll 1
    for (int index = 0; index < count; index++) {
        const Tap tap = neighbours[index];
        const float* const other = corner + tap.y * PITCH + tap.x;
        float differences[COLORS][TALL], squares[TALL], weights[ROWS];
#pragma unroll
        for (int row = 0; row < TALL; row++)
#pragma unroll
            for (int color = 0; color < COLORS; color++) {
                const float difference = differences[color][row] = other[color * area + row * PITCH] - own[color][row];
                squares[row] = color ? difference * difference + squares[row] : difference * difference;
            }
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            float column = squares[row];
#pragma unroll
            for (int i = 1; i < SIDE; i++) column += squares[row + i];
            float gap = column;
#pragma unroll
            for (int i = 1; i <= PATCH; i++) gap += __shfl_up_sync(ALL_LANES, column, i) + __shfl_down_sync(ALL_LANES, column, i);
            asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(weights[row]) : "f"(gap * falloff + tap.weight));
        }
        if (planes > COLORS) {
#pragma unroll
            for (int row = 0; row < ROWS; row++) weights[row] *= ((const volatile float*)other)[COLORS * area + (PATCH + row) * PITCH];
        }
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            totals[row] += weights[row];
#pragma unroll
            for (int color = 0; color < COLORS; color++) sums[color][row] += weights[row] * differences[color][row + PATCH];
        }
    }
    if (lane < PATCH || lane >= 32 - PATCH) return;
#pragma unroll
    for (int color = 0; color < COLORS; color++) {
        float block[ROWS][1];
#pragma unroll
        for (int row = 0; row < ROWS; row++) block[row][0] = own[color][row + PATCH] + __fdividef(sums[color][row], totals[row]);
        store(out, color, left + lane - PATCH, top + threadIdx.y * ROWS, block);
    }
}

KERNEL(128, 3) similar(const Planes in, const Output out, const Window window, int planes, const Tap* neighbours, int count, float falloff) {
    if (planes < 3) weigh<1, PATCH_RADIUS>(in, out, window, planes, neighbours, count, falloff);
    else weigh<3, PATCH_RADIUS>(in, out, window, planes, neighbours, count, falloff);
}
