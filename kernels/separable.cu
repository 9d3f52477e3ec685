// Convolution, window sums and window extremes, with both passes in one kernel.
//
// A thread sweeps down four columns, straight from global memory, and leaves eight rows in shared
// memory as vectors of four rows. The same sweep then runs along those for eight columns.
#include "sweep.cuh"

const int GROUPED_WIDTH = 24;

#if defined(WEIGHTED)
template <class V> using Sums = Weighted<V>;

template <class Load> DEVICE NoMiddle middle_if(bool, int, Load) { return {}; }
#else
#if defined(SUM)
typedef Add Fold;
#else
typedef Extreme Fold;
#endif
template <class V> using Sums = Folded<V, Fold>;

template <class Load> DEVICE float4 combined(int count, Load load) {
    float4 result = load(0);
#pragma unroll 8
    for (int i = 1; i < count; i++) result = Fold::of(result, load(i));
    return result;
}

template <class Load> DEVICE auto middle_if(bool exists, int count, Load load) {
    auto all = [=] { return combined(count, load); };
    return Middle<decltype(all)>{exists, all};
}

// Combines the rows that windows cover in eights, from the column `left` on.
KERNEL(128, 8) group_rows(const Planes in, const Planes groups, const Window window, int left) {
    __shared__ int rows[OUTPUTS + SPARE];
    list_rows(rows, OUTPUTS, window.top + OUTPUTS * blockIdx.y, in.height, window.border);
    const int plane = blockIdx.z, x = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
    if (x < groups.width) with_type(in.sample, [&](auto type) {
        const auto* column = in.row<TYPE_OF(type)>(plane, 0) + left + x;
        *(float4*)(groups.row<float>(plane, blockIdx.y) + x) = combined(OUTPUTS, [&](int i) { return load4(below(column, rows[i], in.row_bytes)); });
    });
}
#endif

// A block makes `block_width` columns and 8 rows for each row of threads. `pitch` counts shared vectors.
// `middles` may have no data, or for each eight rows the middles of their windows, from the column `middles_left` on.
KERNEL(256, 3) separable(const Planes in, const Output out, const Window window, const float* row_weights,
                         const float* column_weights, const Planes middles, int middles_left, int block_width, int pitch) {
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
        const auto middle = middle_if(middles.data, 1, [&](int) { return load4(middles.row<float>(plane, top / OUTPUTS + threadIdx.y) + x - middles_left); });
        with_type(in.sample, [&](auto type) {
            const auto* column = in.row<TYPE_OF(type)>(plane, 0) + x;
            sweep(sums, window.height, [&](int i) { return load4(below(column, rows[i], in.row_bytes)); }, middle);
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
            auto load = [&](int j) { return load_anywhere(in, plane, first + source, rows[j], REPLICATE); };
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
    float4* const line = halves + half * pitch + spaced(OUTPUTS * group);
    const bool has_groups = window.width >= GROUPED_WIDTH;
#if !defined(WEIGHTED)
    // Each gap takes the eight columns before it.
    if (has_groups) {
        line[OUTPUTS] = combined(OUTPUTS, [&](int i) { return line[i]; });
        __syncthreads();
    }
#endif
    if (OUTPUTS * group >= count - (window.width - 1)) return;
    Sums<float4> sums(row_weights);
    const auto middle = middle_if(has_groups, window.width / OUTPUTS - 1, [&](int i) { return line[(OUTPUTS + 1) * (i + 1) + OUTPUTS]; });
    sweep(sums, window.width, [&](int i) { return line[spaced(i)]; }, middle);
    float block[4][OUTPUTS];
#pragma unroll
    for (int i = 0; i < OUTPUTS; i++)
        block[0][i] = sums.out[i].x, block[1][i] = sums.out[i].y, block[2][i] = sums.out[i].z, block[3][i] = sums.out[i].w;
    store(out, plane, left + OUTPUTS * group, top + OUTPUTS * threadIdx.y + 4 * half, block);
}
