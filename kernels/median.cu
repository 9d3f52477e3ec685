// Medians of SIDE 3 to 9 by a generated selection network. A thread makes a tile of 4 by 2 in registers.
// With PAIRED, for 8-bit samples, it makes two such tiles at once in the halves of each register.
#include "common.cuh"

const int RADIUS = SIDE / 2, ROWS = SIDE + 1;

#ifdef PAIRED
// Bytes order alike as half floats, which have a paired minimum from compute capability 8.0.
DEVICE u32 lesser(u32 a, u32 b) {
    asm("min.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    return a;
}

DEVICE u32 greater(u32 a, u32 b) {
    asm("max.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    return a;
}

const int TILE_HEIGHT = 4;
#else
DEVICE u32 lesser(u32 a, u32 b) { return min(a, b); }
DEVICE u32 greater(u32 a, u32 b) { return max(a, b); }

const int TILE_HEIGHT = 2;
#endif

// Keys start four columns left of the tile.
DEVICE void select_medians(const u32 (&keys)[ROWS][12], u32 (&medians)[2][4]) {
#include "network.cuh"
}

// `window.left + RADIUS` is a multiple of 4.
KERNEL(128, 1) median(const Planes in, const Planes out, const Window window) {
    const int plane = blockIdx.z, x = 4 * (blockIdx.x * blockDim.x + threadIdx.x), y = TILE_HEIGHT * (blockIdx.y * blockDim.y + threadIdx.y);
    if (x >= out.width || y >= out.height) return;
    const int left = x + window.left + RADIUS - 4, top = y + window.top;
    u32 keys[ROWS][12], medians[2][4];

    int at[12];
    const bool is_inside = left >= 0 && left + 12 <= in.width;
    if (!is_inside) {
#pragma unroll
        for (int i = 4 - RADIUS; i < 8 + RADIUS; i++) at[i] = inside(left + i, in.width, window.border);
    }
#ifdef PAIRED
    u32 words[ROWS + 2][3] = {};
    const u8* lines[ROWS + 2];
#pragma unroll
    for (int row = 0; row < ROWS + 2; row++) lines[row] = in.row<u8>(plane, inside(top + row, in.height, window.border));
    if (is_inside) {
#pragma unroll
        for (int i = 0; i < 3 * (ROWS + 2); i++) words[i / 3][i % 3] = __ldg((const u32*)(lines[i / 3] + left) + i % 3);
    } else {
#pragma unroll
        for (int row = 0; row < ROWS + 2; row++)
#pragma unroll
            for (int i = 4 - RADIUS; i < 8 + RADIUS; i++) words[row][i / 4] |= __ldg(lines[row] + at[i]) << 8 * (i % 4);
    }
#pragma unroll
    for (int row = 0; row < ROWS; row++)
#pragma unroll
        for (int i = 0; i < 12; i++) keys[row][i] = __byte_perm(words[row][i / 4], words[row + 2][i / 4], 0x0400 + 0x0101 * (i % 4)) & 0x00ff00ff;
    select_medians(keys, medians);
#pragma unroll
    for (int row = 0; row < 2; row++) {
        const u32 first = __byte_perm(medians[row][0], medians[row][1], 0x6240), second = __byte_perm(medians[row][2], medians[row][3], 0x6240);
        if (y + row < out.height) *(u32*)(out.row<u8>(plane, y + row) + x) = __byte_perm(first, second, 0x5410);
        if (y + row + 2 < out.height) *(u32*)(out.row<u8>(plane, y + row + 2) + x) = __byte_perm(first, second, 0x7632);
    }
#else
    int source_rows[ROWS];
#pragma unroll
    for (int row = 0; row < ROWS; row++) source_rows[row] = inside(top + row, in.height, window.border);
    with_type(in.sample, [&](auto type) {
        typedef TYPE_OF(type) T;
        struct __align__(4 * sizeof(T)) Group { T samples[4]; };
        auto key = [](T sample) { return sizeof(T) == 4 ? float_to_key(sample) : (u32)sample; };
        if (is_inside) {
#pragma unroll
            for (int i = 0; i < 3 * ROWS; i++) {
                const Group group = ((const Group*)(in.row<T>(plane, source_rows[i / 3]) + left))[i % 3];
#pragma unroll
                for (int j = 0; j < 4; j++) keys[i / 3][4 * (i % 3) + j] = key(group.samples[j]);
            }
        } else {
#pragma unroll
            for (int row = 0; row < ROWS; row++)
#pragma unroll
                for (int i = 4 - RADIUS; i < 8 + RADIUS; i++) keys[row][i] = key(in.row<T>(plane, source_rows[row])[at[i]]);
        }
    });
    select_medians(keys, medians);
    with_type(in.sample, [&](auto type) {
        typedef TYPE_OF(type) T;
        struct __align__(4 * sizeof(T)) Group { T samples[4]; } group;
#pragma unroll
        for (int row = 0; row < 2; row++) {
#pragma unroll
            for (int i = 0; i < 4; i++) group.samples[i] = sizeof(T) == 4 ? (T)key_to_float(medians[row][i]) : (T)medians[row][i];
            if (y + row < out.height) *(Group*)(out.row<T>(plane, y + row) + x) = group;
        }
    });
#endif
}
