// What the window shows, and the last stage of a reduction.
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

// Each lane counts in its own bank, so that flat images cost no more than noisy ones. A warp takes a row at a time.
KERNEL(1024, 2) histogram(const Planes in, float to_byte, u64* totals) {
    __shared__ u32 counts[256][32];
    const int plane = blockIdx.z, lane = threadIdx.x;
    for (int code = threadIdx.y; code < 256; code += blockDim.y) counts[code][lane] = 0;
    __syncthreads();
    with_type(in.sample, [&](auto type) {
        typedef TYPE_OF(type) T;
        const int GROUP = 16 / sizeof(T);
        auto count = [&](T sample) { atomicAdd(&counts[sizeof(T) == 1 ? (u32)sample : to_code(Type<u8>(), sample * to_byte)][lane], 1); };
        for (int y = blockIdx.x * blockDim.y + threadIdx.y; y < in.height; y += gridDim.x * blockDim.y) {
            const T* const row = in.row<T>(plane, y);
            const int whole = in.width / GROUP;
#pragma unroll 2
            for (int group = lane; group < whole; group += 32) {
                const uint4 bytes = __ldg((const uint4*)row + group);
#pragma unroll
                for (int i = 0; i < GROUP; i++) count(((const T*)&bytes)[i]);
            }
            if (whole * GROUP + lane < in.width) count(row[whole * GROUP + lane]);
        }
    });
    __syncthreads();
    const int code = threadIdx.y * 32 + lane;
    if (code >= 256) return;
    u32 sum = 0;
    for (int i = 0; i < 32; i++) sum += counts[code][(i + lane) % 32];
    if (sum) atomicAdd(totals + 256 * plane + code, (u64)sum);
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
