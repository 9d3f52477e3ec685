// Means weighted by likeness. A block keeps its windows in shared memory, and a thread makes eight pixels of a column.
// Lanes add up each other's columns of a patch, so those at a warp's ends make no pixels of their own.
#include "common.cuh"

const int PITCH = 68, ROWS = 8;

// `window` takes in the patches. With more `planes` than colours, the last one is a weight.
template <int COLORS, int PATCH>
DEVICE void weigh(const Planes& in, const Output& out, const Window& window, int planes, const Tap* __restrict__ neighbours, int paired, int count, float falloff) {
    extern __shared__ __align__(16) float shared[];
    const int SIDE = 2 * PATCH + 1, TALL = ROWS + SIDE - 1, lane = threadIdx.x, radius = window.width / 2 - PATCH;
    const int left = blockIdx.x * (33 - SIDE), top = blockIdx.y * blockDim.y * ROWS, lines = blockDim.y * ROWS + window.height - 1;
    const int area = lines * PITCH;
    const int first = (left + window.left) & ~3, skipped = left + window.left - first, thread = 32 * threadIdx.y + lane;
    for (int group = thread % 16; 4 * group < skipped + 32 + 2 * radius; group += 16) {
        const int x = first + 4 * group;
        with_type(in.sample, [&](auto type) {
#pragma unroll 2
            for (int line = thread / 16; line < lines; line += 2 * blockDim.y) {
                const int y = inside(top + window.top + line, in.height, window.border);
                float* const to = shared + line * PITCH + 4 * group;
                if (x >= 0 && x + 4 <= in.width) {
                    Four<TYPE_OF(type)> fetched[COLORS + 1];
#pragma unroll
                    for (int plane = 0; plane <= COLORS; plane++)
                        if (plane < COLORS || plane < planes) fetched[plane] = fetch4(in.row<TYPE_OF(type)>(plane, y) + x);
#pragma unroll
                    for (int plane = 0; plane <= COLORS; plane++)
                        if (plane < COLORS || plane < planes) *(float4*)(to + plane * area) = widen(fetched[plane]);
                } else {
#pragma unroll 1
                    for (int i = 0; i < 4 * planes; i++) to[i / 4 * area + i % 4] = load_anywhere(in, i / 4, x + i % 4, y, window.border);
                }
            }
        });
    }
    __syncthreads();

    const float* const corner = shared + threadIdx.y * ROWS * PITCH + skipped + lane;
    const int to_own = radius * (PITCH + 1);
    float own[COLORS][TALL], sums[COLORS][ROWS] = {}, totals[ROWS];
#pragma unroll
    for (int i = 0; i < COLORS * TALL; i++) own[i / TALL][i % TALL] = corner[i / TALL * area + to_own + i % TALL * PITCH];
#pragma unroll
    for (int row = 0; row < ROWS; row++) totals[row] = planes > COLORS ? corner[COLORS * area + to_own + (PATCH + row) * PITCH] : 1;

    auto add = [&](const float* other, float exponent) {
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
            asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(weights[row]) : "f"(gap * falloff + exponent));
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
    };
    // The first `paired` neighbours come in twos, one above the other, which share all but a row of their loads.
    int index = 0;
    if constexpr (PATCH == 0) {
#pragma unroll 1
        for (; index < paired; index += 2) {
            const float* const other = corner + neighbours[index].y * PITCH + neighbours[index].x;
            add(other, neighbours[index].weight), add(other + PITCH, neighbours[index + 1].weight);
        }
    }
#pragma unroll 1
    for (; index < count; index++) add(corner + neighbours[index].y * PITCH + neighbours[index].x, neighbours[index].weight);
    if (lane < PATCH || lane >= 32 - PATCH) return;
#pragma unroll
    for (int color = 0; color < COLORS; color++) {
        float block[ROWS][1];
#pragma unroll
        for (int row = 0; row < ROWS; row++) block[row][0] = own[color][row + PATCH] + __fdividef(sums[color][row], totals[row]);
        store(out, color, left + lane - PATCH, top + threadIdx.y * ROWS, block);
    }
}

KERNEL(128, PATCH_RADIUS ? 3 : 4) similar(const Planes in, const Output out, const Window window, int planes, const Tap* __restrict__ neighbours, int paired, int count, float falloff) {
    if (planes < 3) weigh<1, PATCH_RADIUS>(in, out, window, planes, neighbours, paired, count, falloff);
    else weigh<3, PATCH_RADIUS>(in, out, window, planes, neighbours, paired, count, falloff);
}
