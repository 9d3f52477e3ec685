// The weighted mean and variance of each window that lies inside the input, which is float.
//
// A thread walks down four columns. Each row adds its part to the windows that hold it, which move up by one as it does.
#include "common.cuh"

const int TAPS = 11, COLUMNS = 4;

struct Weights {
    float values[TAPS];
};

// The output's corner is the input's (left, top), and `left` is a multiple of 4.
KERNEL(128, 4) moments(const Planes in, const Planes out, const Weights weights, int left, int top, int rows) {
    const int plane = blockIdx.z, x = COLUMNS * (blockIdx.x * blockDim.x + threadIdx.x);
    const int first = blockIdx.y * rows, last = min(first + rows, out.height) - 1;
    if (x >= out.width) return;
    const float* const corner = in.row<float>(plane, top) + left + x;
    float4 ahead[4];
    auto fetch = [&](int row) {
#pragma unroll
        for (int i = 0; i < 4; i++) ahead[i] = fetch4(below(corner, row, in.row_bytes) + 4 * i);
    };
    float open[2][TAPS - 1][COLUMNS] = {};
    fetch(first);
#pragma unroll 1
    for (int y = first - (TAPS - 1); y <= last; y++) {
        float along[2][COLUMNS] = {}, complete[2][COLUMNS];
#pragma unroll
        for (int i = 0; i < COLUMNS * TAPS; i++) {
            const float sample = ((const float*)ahead)[i / TAPS + i % TAPS];
            along[0][i / TAPS] += weights.values[i % TAPS] * sample;
            along[1][i / TAPS] += weights.values[i % TAPS] * (sample * sample);
        }
        if (y < last) fetch(y + TAPS);
#pragma unroll
        for (int i = 0; i < 2 * COLUMNS; i++) {
            const int power = i / COLUMNS, column = i % COLUMNS;
            complete[power][column] = open[power][0][column] + weights.values[TAPS - 1] * along[power][column];
#pragma unroll
            for (int row = 0; row < TAPS - 1; row++)
                open[power][row][column] = (row < TAPS - 2 ? open[power][row + 1][column] : 0) + weights.values[TAPS - 2 - row] * along[power][column];
        }
        if (y < first) continue;
#pragma unroll
        for (int column = 0; column < COLUMNS; column++) complete[1][column] -= complete[0][column] * complete[0][column];
        put(out.row<float>(2 * plane, y) + x, complete[0]);
        put(out.row<float>(2 * plane + 1, y) + x, complete[1]);
    }
}
