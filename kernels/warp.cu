// Cubic samples at transformed positions.
#include "common.cuh"

// From a pixel of the output to the input, where whole numbers are the centres of samples.
// Floats would be a thousandth of a pixel off in a large image.
struct Transform {
    double rows[3][3];
};

struct Span {
    int at[4];
    float weights[4];

    DEVICE Span(double place, int length) {
        place = fmin(fmax(place, -1e9), 1e9);
        const double whole = floor(place);
        const float t = place - whole, u = 1 - t;
        weights[0] = -0.5f * t * u * u, weights[1] = (1.5f * t - 2.5f) * t * t + 1;
        weights[2] = (1.5f * u - 2.5f) * u * u + 1, weights[3] = -0.5f * u * t * t;
#pragma unroll
        for (int i = 0; i < 4; i++) at[i] = inside((int)whole - 1 + i, length, REPLICATE);
    }
};

// Two of Newton's steps from a float. A division of doubles would be a call, which slows the whole kernel.
DEVICE double reciprocal(double value) {
    double guess = __fdividef(1, value);
    guess = fma(guess, fma(-value, guess, 1.0), guess);
    return fma(guess, fma(-value, guess, 1.0), guess);
}

KERNEL(256, 3) warp(const Planes in, const Output out, const Transform transform, int planes) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= out.planes.width || y >= out.planes.height) return;
    auto row = [&](int i) { return transform.rows[i][0] * x + transform.rows[i][1] * y + transform.rows[i][2]; };
    const double scale = reciprocal(row(2));
    const Span across(row(0) * scale, in.width), down(row(1) * scale, in.height);
    with_type(in.sample, [&](auto type) {
        for (int plane = 0; plane < planes; plane++) {
            float sum = 0;
#pragma unroll
            for (int j = 0; j < 4; j++) {
                const auto* line = in.row<TYPE_OF(type)>(plane, down.at[j]);
                float along = 0;
#pragma unroll
                for (int i = 0; i < 4; i++) along += across.weights[i] * load1(line + across.at[i]);
                sum += down.weights[j] * along;
            }
            store(out, plane, x, y, sum);
        }
    });
}
