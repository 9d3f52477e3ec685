// A recursive filter down columns. A thread takes one column of one block of rows.
#include "common.cuh"

// See src/plan/recursion.rs.
struct Recursion {
    float pole, constant, slope, own_weight, block_decay;
    int block, neighbours;
};

const int MAX_BLOCK = 64;

struct State {
    float plain = 0, weighted = 0;

    DEVICE void step(float pole, float sample) {
        weighted = pole * (weighted + plain);
        plain = pole * plain + sample;
    }

    DEVICE void skip_block(const Recursion& recursion, float2 summary) {
        weighted = recursion.block_decay * (weighted + recursion.block * plain) + summary.y;
        plain = recursion.block_decay * plain + summary.x;
    }

    DEVICE float output(const Recursion& recursion) const { return recursion.constant * plain + recursion.slope * weighted; }
};

// `window` places the first block of the reach.
DEVICE void load_block(const Planes& in, const Window& window, int x, int top, int count, float* samples) {
    with_type(in.sample, [&](auto type) {
        const auto* column = in.row<TYPE_OF(type)>(blockIdx.z, 0) + x + window.left;
#pragma unroll 4
        for (int i = 0; i < count; i++)
            samples[i] = load1(below(column, inside(window.top + top + i, in.height, window.border), in.row_bytes));
    });
}

// A summary is the downward state and then the upward one. `window` has the summaries' size.
DEVICE float4* summary_at(float4* summaries, const Window& window, int block, int x) {
    return summaries + ((long long)blockIdx.z * window.height + block) * window.width + x;
}

KERNEL(128, 1) summarise(const Planes in, float4* summaries, const Window window, const Recursion recursion) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    if (x >= window.width) return;
    float samples[MAX_BLOCK];
    load_block(in, window, x, blockIdx.y * recursion.block, recursion.block, samples);
    State down, up;
    for (int i = 0; i < recursion.block; i++) {
        down.step(recursion.pole, samples[i]);
        up.step(recursion.pole, samples[recursion.block - 1 - i]);
    }
    *summary_at(summaries, window, blockIdx.y, x) = {down.plain, down.weighted, up.plain, up.weighted};
}

// The output starts `skipped` rows into its first block.
KERNEL(128, 1) recurse(const Planes in, const Output out, float4* summaries, const Window window, const Recursion recursion, int skipped) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, block = blockIdx.y + recursion.neighbours;
    if (x >= window.width) return;
    float samples[MAX_BLOCK], sums[MAX_BLOCK];
    load_block(in, window, x, block * recursion.block, recursion.block, samples);
    State down, up;
#pragma unroll 4
    for (int distance = recursion.neighbours; distance > 0; distance--) {
        down.skip_block(recursion, __ldg((const float2*)summary_at(summaries, window, block - distance, x)));
        up.skip_block(recursion, __ldg((const float2*)summary_at(summaries, window, block + distance, x) + 1));
    }
    for (int i = 0; i < recursion.block; i++) {
        down.step(recursion.pole, samples[i]);
        sums[i] = recursion.own_weight * samples[i] + down.output(recursion);
    }
    for (int i = recursion.block - 1; i >= 0; i--) {
        up.step(recursion.pole, samples[i]);
        int y = blockIdx.y * recursion.block + i - skipped;
        if (y >= 0) store(out, blockIdx.z, x, y, sums[i] + up.output(recursion));
    }
}
