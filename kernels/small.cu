// Centred windows of 3, 5 or 7 pixels, in registers alone, with the edge repeated.
//
// A thread walks down eight columns. Each row adds its part to the windows that hold it, which move up by one as it does.
#include "common.cuh"

const int COLUMNS = 8;
const int STEP = 2;

// A full kernel's rows, or a separable one's row and then its column.
struct Weights {
    float values[7][7];
};

template <int TAPS> struct Windows {
    float open[TAPS - 1][COLUMNS] = {};

    // `line` starts at the first window's left. Returns the window that it completes.
    DEVICE float add(const float* line, int column, const Weights& weights) {
#if defined(FULL)
        auto part = [&](int row, float total) {
#pragma unroll
            for (int i = 0; i < TAPS; i++) total += weights.values[row][i] * line[column + i];
            return total;
        };
        const float first = part(0, 0);
#elif defined(WEIGHTED)
        float along = weights.values[0][0] * line[column];
#pragma unroll
        for (int i = 1; i < TAPS; i++) along += weights.values[0][i] * line[column + i];
        auto part = [&](int row, float total) { return weights.values[1][row] * along + total; };
        const float first = weights.values[1][0] * along;
#else
        // Two neighbours share all but their ends.
        const int odd = column | 1;
        float first = line[odd];
#pragma unroll
        for (int i = 1; i < TAPS - 1; i++) first = extreme(first, line[odd + i]);
        first = extreme(first, line[column == odd ? odd + TAPS - 1 : column]);
        auto part = [&](int, float total) { return extreme(first, total); };
#endif
        const float complete = part(TAPS - 1, open[0][column]);
#pragma unroll
        for (int i = 0; i < TAPS - 2; i++) open[i][column] = part(TAPS - 2 - i, open[i + 1][column]);
        open[TAPS - 2][column] = first;
        return complete;
    }
};

// The output's corner is the input's (left, top), and `left` is a multiple of 4.
template <int TAPS, class T> DEVICE void walk(const Planes& in, const Output& out, const Weights& weights, int left, int top, int rows) {
    const int RADIUS = TAPS / 2, plane = blockIdx.z, x = COLUMNS * (blockIdx.x * blockDim.x + threadIdx.x), first = blockIdx.y * rows;
    if (x >= out.planes.width) return;
    const int from = left + x, inside_count = in.width - (from - 4), end = min(first + rows, out.planes.height);
    const T* const corner = in.row<T>(plane, 0) + from;
    Four<T> ahead[STEP][4];
    auto fetch = [&](int y) {
#pragma unroll
        for (int row = 0; row < STEP; row++) {
            const T* const line = below(corner, inside(top + y + RADIUS + row, in.height, REPLICATE), in.row_bytes);
            ahead[row][0] = fetch4(line - (from ? 4 : 0));
#pragma unroll
            for (int i = 1; i < 4; i++) ahead[row][i] = fetch4(line + 4 * (i - 1));
        }
    };
    Windows<TAPS> windows;
    const int LEAD = (TAPS - 1 + STEP - 1) / STEP * STEP;
    fetch(first - LEAD);
#pragma unroll 1
    for (int y = first - LEAD; y < end; y += STEP) {
        float lines[STEP][16], block[STEP][COLUMNS];
#pragma unroll
        for (int i = 0; i < 4 * STEP; i++) ((float4*)lines)[i] = widen(ahead[i / 4][i % 4]);
        if (y + STEP < end) fetch(y + STEP);
        if (from == 0 || inside_count < 4 + COLUMNS + RADIUS) {
#pragma unroll
            for (int row = 0; row < STEP; row++)
#pragma unroll
                for (int i = 4 - RADIUS; i < 4 + COLUMNS + RADIUS; i++)
                    if (i < 4 ? from == 0 : i > 4 && i >= inside_count) lines[row][i] = lines[row][i < 4 ? 4 : i - 1];
        }
#pragma unroll
        for (int i = 0; i < STEP * COLUMNS; i++) block[i / COLUMNS][i % COLUMNS] = windows.add(lines[i / COLUMNS] + 4 - RADIUS, i % COLUMNS, weights);
        if (y >= first) store(out, plane, x, y, block);
    }
}

KERNEL(128, SIDE == 3 ? 6 : 4) small(const Planes in, const Output out, const Weights weights, int left, int top, int rows) {
    with_type(in.sample, [&](auto type) { walk<SIDE, TYPE_OF(type)>(in, out, weights, left, top, rows); });
}
