// What the window shows, histograms, and the last stage of a reduction.
#include "common.cuh"

// `color` has `planes` planes and lies at (left, top). Without data, `alpha` is opaque.
KERNEL(256, 1) place(const Planes color, const Planes alpha, int planes, int left, int top, u32* pixels, int width, int height) {
    const int ROWS = 4, x = blockIdx.x * blockDim.x + threadIdx.x, from_x = x - left;
    if (x >= width) return;
    u32 packed[ROWS] = {};
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        const int from_y = blockIdx.y * ROWS + row - top;
        if (from_x < 0 || from_x >= color.width || from_y < 0 || from_y >= color.height) continue;
        packed[row] = (alpha.data ? __ldg(alpha.row<u8>(0, from_y) + from_x) : 255u) << 24;
#pragma unroll
        for (int channel = 0; channel < 3; channel++)
            packed[row] |= __ldg(color.row<u8>(planes == 1 ? 0 : channel, from_y) + from_x) << 8 * channel;
    }
#pragma unroll
    for (int row = 0; row < ROWS; row++)
        if (blockIdx.y * ROWS + row < height) pixels[(u64)(blockIdx.y * ROWS + row) * width + x] = packed[row];
}

// The planes hold the rows from `top` on of an image that is `height` rows tall.
struct Grid {
    int across, down, levels, table_bits, top, height;
};

// Where part `index` of `parts` starts.
DEVICE int cut(int index, int parts, int length) { return ((long long)index * length + parts - 1) / parts; }

// A block counts a band of one cell. With 32 tables each lane has its own bank, so that flat images cost no more than noisy ones.
KERNEL(1024, 2) histogram(const Planes in, const Grid grid, float scale, u32* totals) {
    extern __shared__ u32 counts[];
    const int plane = blockIdx.z, column = blockIdx.x % grid.across, line = blockIdx.x / grid.across, tables = 1 << grid.table_bits;
    const int left = cut(column, grid.across, in.width), right = cut(column + 1, grid.across, in.width);
    const int top = max(cut(line, grid.down, grid.height) - grid.top, 0);
    const int rows = min(cut(line + 1, grid.down, grid.height) - grid.top, in.height) - top;
    if (left == right || rows <= 0) return;
    const int first_row = top + cut(blockIdx.y, gridDim.y, rows), end_row = top + cut(blockIdx.y + 1, gridDim.y, rows);
    for (int i = threadIdx.x; i < grid.levels * tables; i += blockDim.x) counts[i] = 0;
    __syncthreads();

    u32* const own = counts + threadIdx.x % tables;
    auto count_all = [&](auto type, auto level_of) {
        typedef TYPE_OF(type) T;
        const int GROUP = 16 / sizeof(T), first = left / GROUP, groups = (right + GROUP - 1) / GROUP - first;
        const int rows_on = blockDim.x / groups, groups_on = blockDim.x % groups;
        for (int y = first_row + threadIdx.x / groups, group = threadIdx.x % groups; y < end_row;) {
            const int x = (first + group) * GROUP;
            const uint4 bytes = __ldg((const uint4*)(in.row<T>(plane, y) + x));
            auto count = [&](int i) { atomicAdd(own + level_of(((const T*)&bytes)[i]) * tables, 1); };
            if (x >= left && x + GROUP <= right) {
#pragma unroll
                for (int i = 0; i < GROUP; i++) count(i);
            } else {
#pragma unroll
                for (int i = 0; i < GROUP; i++)
                    if (x + i >= left && x + i < right) count(i);
            }
            y += rows_on, group += groups_on;
            if (group >= groups) y++, group -= groups;
        }
    };
    if (in.sample == U8 && grid.levels == 256) count_all(Type<u8>(), [](u8 code) { return (u32)code; });
    else with_type(in.sample, [&](auto type) {
        count_all(type, [&](float sample) { return min(to_code(Type<u16>(), sample * scale), (u32)grid.levels - 1); });
    });
    __syncthreads();
    for (int level = threadIdx.x; level < grid.levels; level += blockDim.x) {
        u32 sum = 0;
        for (int i = 0; i < tables; i++) sum += counts[level * tables + ((i + threadIdx.x) & (tables - 1))];
        if (sum) atomicAdd(totals + ((u64)plane * gridDim.x + blockIdx.x) * grid.levels + level, sum);
    }
}

enum Reduce { SUM, MIN, MAX };

// Block `i` reduces the `count` parts of output `i`, always in the same order.
KERNEL(256, 1) total(const double* parts, int count, const int* reduces, double* totals) {
    __shared__ double partial[256];
    const int reduce = reduces[blockIdx.x];
    auto combine = [&](double a, double b) { return reduce == SUM ? a + b : reduce == MIN ? fmin(a, b) : fmax(a, b); };
    double own = reduce == SUM ? 0.0 : __longlong_as_double(0x7ff8000000000000);
#pragma unroll 4
    for (int i = threadIdx.x; i < count; i += 256) own = combine(own, parts[(u64)blockIdx.x * count + i]);
    for (int half = 128; half > 0; half /= 2) {
        partial[threadIdx.x] = own;
        __syncthreads();
        if (threadIdx.x < half) own = combine(own, partial[threadIdx.x + half]);
        __syncthreads();
    }
    if (threadIdx.x == 0) totals[blockIdx.x] = own;
}
