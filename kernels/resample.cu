// Resampling by tables of weights: down the columns into shared memory, then along its rows.
#include "sweep.cuh"

// For each output: its first tap, its number of taps, and the ends of a span that rises with the output.
// Weight `t` of output `i` is `weights[t * length + i]`.
struct Axis {
    const int4* taps;
    const float* weights;
    int length;
    // The first output of this launch, and the input that the buffer starts at.
    int first, origin, border;
};

KERNEL(256, 4) resample(const Planes in, const Output out, const Axis across, const Axis down, int block_width, int pitch) {
    extern __shared__ float4 halves[];
    const int plane = blockIdx.z, left = blockIdx.x * block_width, top = blockIdx.y * OUTPUTS;
    const int count = min(block_width, out.planes.width - left);
    const int first = (__ldg(across.taps + across.first + left).z - across.origin) & ~3;
    const int end = __ldg(across.taps + across.first + left + count - 1).w - across.origin;

    // Neighbouring lanes take the four rows of one shared vector.
    const int half = threadIdx.x / 128, row = 4 * half + threadIdx.x % 4;
    const int y = down.first + min(top + row, out.planes.height - 1);
    const int4 taps = __ldg(down.taps + y);
    const int start = taps.x - down.origin;
    const bool is_between_edges = start >= 0 && start + taps.y <= in.height;
    for (int x = first + (threadIdx.x % 128 & ~3); x < end; x += 128) {
        float4 sum = {};
        const float* weight = down.weights + y;
        const bool is_inside = x >= 0 && x + 4 <= in.width;
        with_type(in.sample, [&](auto type) {
            const auto* column = in.row<TYPE_OF(type)>(plane, 0);
            if (is_inside && is_between_edges) {
                column = below(column + x, start, in.row_bytes);
#pragma unroll 4
                for (int i = 0; i < taps.y; i++, weight += down.length, column = below(column, 1, in.row_bytes))
                    sum = load4(column) * __ldg(weight) + sum;
                return;
            }
            int at[4];
#pragma unroll
            for (int i = 0; i < 4; i++) at[i] = inside(x + i, in.width, across.border);
#pragma unroll 2
            for (int i = 0; i < taps.y; i++, weight += down.length) {
                const auto* line = below(column, inside(start + i, in.height, down.border), in.row_bytes);
                sum = float4{load1(line + at[0]), load1(line + at[1]), load1(line + at[2]), load1(line + at[3])} * __ldg(weight) + sum;
            }
        });
        float* slot = (float*)(halves + half * pitch + spaced(x - first)) + row % 4;
        slot[0] = sum.x, slot[4] = sum.y, slot[8] = sum.z, slot[12] = sum.w;
    }
    __syncthreads();

    for (int i = threadIdx.x; i < count; i += blockDim.x) {
        const int x = across.first + left + i;
        const int4 taps = __ldg(across.taps + x);
        const float* weight = across.weights + x;
        float4 upper = {}, lower = {};
#pragma unroll 2
        for (int column = taps.x - across.origin - first, last = column + taps.y; column < last; column++, weight += across.length) {
            upper = halves[spaced(column)] * __ldg(weight) + upper;
            lower = halves[spaced(column) + pitch] * __ldg(weight) + lower;
        }
        float block[OUTPUTS][1] = {{upper.x}, {upper.y}, {upper.z}, {upper.w}, {lower.x}, {lower.y}, {lower.z}, {lower.w}};
        store(out, plane, left + i, top, block);
    }
}
