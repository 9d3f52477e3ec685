// Convolution, window sums and window maxima, with both passes in one kernel.
//
// A thread sweeps down four columns, straight from global memory, and leaves eight rows in shared
// memory as vectors of four rows. The same sweep then runs along those for eight columns.
#include "sweep.cuh"

#if defined(WEIGHTED)
template <class V> using Sums = Weighted<V>;
#elif defined(SUM)
template <class V> using Sums = Folded<V, Add>;
#else
template <class V> using Sums = Folded<V, Max>;
#endif

// A minimum is the maximum under a `sign` of -1, which the output's gain undoes.
template <class V> DEVICE V with_sign(V value, float sign) {
#if defined(WEIGHTED) || defined(SUM)
    return value;
#else
    return value * sign;
#endif
}

// A block makes `block_width` columns and 8 rows for each row of threads. `pitch` counts shared vectors.
KERNEL(256, 3) separable(const Planes in, const Output out, const Window window, const float* row_weights,
                         const float* column_weights, float sign, int block_width, int pitch) {
    extern __shared__ float4 shared[];
    float4* const halves = shared + 2 * threadIdx.y * pitch;
    int* const all_rows = (int*)(shared + 2 * blockDim.y * pitch);
    const int* const rows = all_rows + OUTPUTS * threadIdx.y;
    const int plane = blockIdx.z, left = blockIdx.x * block_width, top = blockIdx.y * blockDim.y * OUTPUTS;
    const int first = left + window.left, count = min(block_width, out.planes.width - left) + window.width - 1;
    list_rows(all_rows, blockDim.y * OUTPUTS + window.height - 1, top + window.top, in.height, window.border);

    const int x = (first & ~3) + 4 * threadIdx.x;
    if (x >= 0 && x < in.width && x < first + count) {
        Sums<float4> sums(column_weights);
        with_type(in.sample, [&](auto type) {
            const auto* column = in.row<TYPE_OF(type)>(plane, 0) + x;
            sweep(sums, window.height, [&](int i) { return with_sign(load4(below(column, rows[i], in.row_bytes)), sign); });
        });
        const float(&down)[OUTPUTS][4] = (const float(&)[OUTPUTS][4])sums.out;
#pragma unroll
        for (int i = 0; i < 4; i++) {
            if (x + i < first) continue;
            halves[spaced(x + i - first)] = {down[0][i], down[1][i], down[2][i], down[3][i]};
            halves[spaced(x + i - first) + pitch] = {down[4][i], down[5][i], down[6][i], down[7][i]};
        }
    }
    __syncthreads();

    // A column outside the image repeats one inside, which this block has usually just made.
    if (first < 0 || first + count > in.width) {
        for (int i = threadIdx.x; i < count; i += blockDim.x) {
            int source = inside(first + i, in.width, window.border) - first;
            if (source == i) continue;
            if (source >= 0 && source < count) {
                halves[spaced(i)] = halves[spaced(source)];
                halves[spaced(i) + pitch] = halves[spaced(source) + pitch];
                continue;
            }
            Sums<float> sums(column_weights);
            auto load = [&](int j) { return with_sign(load_anywhere(in, plane, first + source, rows[j], REPLICATE), sign); };
            if (window.height >= OUTPUTS) sweep_long<1>(sums, window.height, load);
#pragma unroll 1
            for (int tap = 0; window.height < OUTPUTS && tap < window.height; tap++) {
                float samples[OUTPUTS];
#pragma unroll
                for (int j = 0; j < OUTPUTS; j++) samples[j] = load(tap + j);
                sums.tap(tap, samples);
            }
            halves[spaced(i)] = {sums.out[0], sums.out[1], sums.out[2], sums.out[3]};
            halves[spaced(i) + pitch] = {sums.out[4], sums.out[5], sums.out[6], sums.out[7]};
        }
        __syncthreads();
    }

    const int half = 2 * threadIdx.x >= blockDim.x, group = threadIdx.x - half * (blockDim.x / 2);
    if (OUTPUTS * group >= count - (window.width - 1)) return;
    const float4* const line = halves + half * pitch + spaced(OUTPUTS * group);
    Sums<float4> sums(row_weights);
    sweep(sums, window.width, [&](int i) { return line[spaced(i)]; });
    float block[4][OUTPUTS];
#pragma unroll
    for (int i = 0; i < OUTPUTS; i++)
        block[0][i] = sums.out[i].x, block[1][i] = sums.out[i].y, block[2][i] = sums.out[i].z, block[3][i] = sums.out[i].w;
    store(out, plane, left + OUTPUTS * group, top + OUTPUTS * threadIdx.y + 4 * half, block);
}
