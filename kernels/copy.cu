// Kernels that move samples.
#include "common.cuh"

// A thread writes 16 bytes. The output may start anywhere, and nothing is written past its end.
KERNEL(256, 8) shifted(const Planes in, const Planes out, const Window window, int has_fill, float fill) {
    const int plane = blockIdx.z, y = blockIdx.y * blockDim.y + threadIdx.y, count = 16 >> in.sample;
    const int x = (blockIdx.x * blockDim.x + threadIdx.x) * count, from_x = x + window.left, from_y = y + window.top;
    if (x >= out.width || y >= out.height) return;
    const int source_y = inside(from_y, in.height, window.border);
    const bool is_filled = has_fill && source_y != from_y;
    char* const to = out.row<char>(plane, y) + (x << in.sample);
    const char* const row = in.row<char>(plane, source_y);

    const int source_x = window.border == WRAP ? inside(from_x, in.width, WRAP) : from_x;
    if (!is_filled && source_x >= 0 && source_x + count <= in.width && x + count <= out.width && (u64)to % 16 == 0) {
        const int offset = source_x << in.sample, shift = 8 * (offset & 3);
        const u32* const from = (const u32*)(row + (offset & ~3));
        u32 words[5];
#pragma unroll
        for (int i = 0; i < 5; i++) words[i] = i < 4 || shift ? __ldg(from + i) : 0;
        auto word = [&](int i) { return __funnelshift_r(words[i], words[i + 1], shift); };
        *(uint4*)to = {word(0), word(1), word(2), word(3)};
        return;
    }
    with_type(in.sample, [&](auto type) {
        typedef TYPE_OF(type) T;
#pragma unroll 2
        for (int i = 0; i < min(count, out.width - x); i++) {
            int source = inside(from_x + i, in.width, window.border);
            ((T*)to)[i] = is_filled || (has_fill && source != from_x + i) ? (T)fill : __ldg((const T*)row + source);
        }
    });
}

const int TILE = 64;

// The output's corner is the input's (left, top). A block is 64 by 4 threads.
KERNEL(256, 1) transposed(const Planes in, const Output out, int left, int top) {
    __shared__ float tile[TILE][TILE + 1];
    const int plane = blockIdx.z, out_x = blockIdx.x * TILE, out_y = blockIdx.y * TILE;
    with_type(in.sample, [&](auto type) {
        const int x = min(left + out_y + (int)threadIdx.x, in.width - 1);
#pragma unroll
        for (int row = 0; row < TILE; row += 4) {
            const int y = min(top + out_x + row + (int)threadIdx.y, in.height - 1);
            tile[row + threadIdx.y][threadIdx.x] = load1(in.row<TYPE_OF(type)>(plane, y) + x);
        }
    });
    __syncthreads();
    const int thread = threadIdx.y * TILE + threadIdx.x, x = thread % 8 * 8, y = thread / 8 * 2;
    float block[2][8];
#pragma unroll
    for (int i = 0; i < 16; i++) block[i / 8][i % 8] = tile[x + i % 8][y + i / 8];
    store(out, plane, out_x + x, out_y + y, block);
}

// The output's corner is the input's (left, top), and each step is 1 or -1. A thread moves four samples.
KERNEL(256, 1) flipped(const Planes in, const Planes out, int left, int top, int step_x, int step_y) {
    const int plane = blockIdx.z, x = 4 * (blockIdx.x * blockDim.x + threadIdx.x), first = 4 * (blockIdx.y * blockDim.y + threadIdx.y);
    if (x >= out.width) return;
    with_type(in.sample, [&](auto type) {
        typedef TYPE_OF(type) T;
        Four<T> rows[4];
#pragma unroll
        for (int i = 0; i < 16; i++)
            ((T*)rows)[i] = __ldg(in.row<T>(plane, top + step_y * min(first + i / 4, out.height - 1)) + left + step_x * min(x + i % 4, out.width - 1));
#pragma unroll
        for (int i = 0; i < 4; i++)
            if (first + i < out.height) *(Four<T>*)(out.row<T>(plane, first + i) + x) = rows[i];
    });
}
