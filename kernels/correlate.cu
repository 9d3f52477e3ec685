// Two-dimensional weighted sums. A thread makes eight outputs of one column, a column of taps at a time.
// Weights are stored column by column.
#include "sweep.cuh"

KERNEL(256, 1) convolve(const Planes in, const Output out, const Window window, const float* weights) {
    extern __shared__ int rows[];
    const int x = blockIdx.x * blockDim.x + threadIdx.x, top = blockIdx.y * OUTPUTS;
    list_rows(rows, window.height + EDGE, top + window.top, in.height, window.border);
    if (x >= out.planes.width) return;
    Weighted<float> sums(weights);
    with_type(in.sample, [&](auto type) {
        for (int i = 0; i < window.width; i++, sums.weights += window.height) {
            const auto* column = in.row<TYPE_OF(type)>(blockIdx.z, 0) + inside(x + window.left + i, in.width, window.border);
            sweep(sums, window.height, [&](int j) { return load1(below(column, rows[j], in.row_bytes)); });
        }
    });
    store(out, blockIdx.z, x, top, (float(&)[OUTPUTS][1])sums.out);
}

KERNEL(256, 1) convolve_sparse(const Planes in, const Output out, const Window window, const Tap* taps, int count) {
    extern __shared__ int rows[];
    const int x = blockIdx.x * blockDim.x + threadIdx.x, top = blockIdx.y * OUTPUTS;
    list_rows(rows, window.height + EDGE, top + window.top, in.height, window.border);
    if (x >= out.planes.width) return;
    float sums[OUTPUTS][1] = {};
    with_type(in.sample, [&](auto type) {
        for (int i = 0; i < count; i++) {
            const Tap tap = taps[i];
            const auto* column = in.row<TYPE_OF(type)>(blockIdx.z, 0) + inside(x + window.left + tap.x, in.width, window.border);
#pragma unroll
            for (int j = 0; j < OUTPUTS; j++) sums[j][0] += tap.weight * load1(below(column, rows[tap.y + j], in.row_bytes));
        }
    });
    store(out, blockIdx.z, x, top, sums);
}

// A column's products with the template, and its sum and sum of squares.
struct Moments {
    Weighted<float> products;
    Folded<float2, Add> powers;

    DEVICE Moments(const float* weights) : products(weights) {}
    static DEVICE float2 raised(float sample) { return {sample, sample * sample}; }

    DEVICE void head(const float (&samples)[EDGE]) {
        float2 pairs[EDGE];
#pragma unroll
        for (int i = 0; i < EDGE; i++) pairs[i] = raised(samples[i]);
        products.head(samples), powers.head(pairs);
    }

    DEVICE void first_core(float sample) { products.core(EDGE, sample), powers.first_core(raised(sample)); }
    DEVICE void core(int index, float sample) { products.core(index, sample), powers.core(index, raised(sample)); }

    DEVICE void tail(const float (&samples)[EDGE]) {
        float2 pairs[EDGE];
#pragma unroll
        for (int i = 0; i < EDGE; i++) pairs[i] = raised(samples[i]);
        products.tail(samples), powers.tail(pairs);
    }
};

DEVICE float middle_of(float a, float b, float c) { return fmaxf(fminf(a, b), fminf(fmaxf(a, b), c)); }

// See Op::Correlate. Samples are measured from a typical one in the window itself, so that sums of
// floats do not cancel and a flat window gives exactly 0. `means` holds each as a sum of two floats.
KERNEL(256, 1) correlate(const Planes in, const Planes out, const Window window, const float* weights, const float2* means) {
    extern __shared__ int rows[];
    const int plane = blockIdx.z, x = blockIdx.x * blockDim.x + threadIdx.x, top = blockIdx.y * OUTPUTS;
    list_rows(rows, window.height + EDGE, top + window.top, in.height, REPLICATE);
    if (x >= out.width) return;
    const float count = (float)window.width * window.height;
    weights += (long long)plane * window.width * window.height;

    auto finish = [&](int row, float level, float product, float2 powers) {
        if (top + row >= out.height) return;
        float mean = powers.x / count, variance = powers.y - powers.x * mean;
        out.row<float>(3 * plane, top + row)[x] = product;
        out.row<float>(3 * plane + 1, top + row)[x] = variance < 0 ? 0 : variance;
        out.row<float>(3 * plane + 2, top + row)[x] = (level - means[plane].x) + (mean - means[plane].y);
    };
    with_type(in.sample, [&](auto type) {
        const auto* corner = in.row<TYPE_OF(type)>(plane, 0) + x + window.left;
        auto sample = [&](int i, int j) { return load1(below(corner + i, rows[j], in.row_bytes)); };
        auto typical = [&](int first, int last) {
            return middle_of(sample(0, first), sample(window.width / 2, (first + last) / 2), sample(window.width - 1, last));
        };
        if (window.height < OUTPUTS) {
#pragma unroll 1
            for (int row = 0; row < OUTPUTS; row++) {
                float level = typical(row, row + window.height - 1), product = 0;
                float2 powers = {};
                for (int i = 0; i < window.width; i++)
#pragma unroll 1
                    for (int j = 0; j < window.height; j++) {
                        float value = sample(i, row + j) - level;
                        product += value * weights[i * window.height + j];
                        powers = powers + Moments::raised(value);
                    }
                finish(row, level, product, powers);
            }
            return;
        }
        float level = typical(EDGE, window.height - 1), products[OUTPUTS] = {};
        float2 powers[OUTPUTS] = {};
        for (int i = 0; i < window.width; i++) {
            Moments column(weights + (long long)i * window.height);
            sweep_long(column, window.height, [&](int j) { return sample(i, j) - level; });
#pragma unroll
            for (int row = 0; row < OUTPUTS; row++) products[row] += column.products.out[row], powers[row] = powers[row] + column.powers.out[row];
        }
#pragma unroll
        for (int row = 0; row < OUTPUTS; row++) finish(row, level, products[row], powers[row]);
    });
}
