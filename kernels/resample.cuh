// Resampling by tables of weights. Each module is compiled for one input type, SAMPLE.
#pragma once
#include "common.cuh"

typedef SAMPLE T;

// Each output has a span of inputs, whose start rises with it, and weights in fours: `weights[group * length + output]`.
// Weights of 0 fill out a span, and their samples must be skipped unless they are known to be finite.
struct Axis {
    const int2* spans;
    const float4* weights;
    int length, most_taps;
    // The first output of this launch, and the input that the buffer starts at.
    int first, origin;

    // The start, and the number of groups.
    DEVICE int2 span(int output) const {
        const int2 span = __ldg(spans + (u32)(first + output));
        return {span.x - origin, span.y};
    }
    DEVICE int start(int output) const { return span(output).x; }
    DEVICE float4 group(int output, int index) const { return __ldg(weights + (u32)(index * length + first + output)); }
};

// An integer's bits are a subnormal float, 2^-149 of its value, so it needs no conversion. Two factors restore the scale.
const bool IS_FLOAT = sizeof(T) == 4;
const float FIRST_SCALE = IS_FLOAT ? 1.0f : 0x1p100f, SECOND_SCALE = IS_FLOAT ? 1.0f : 0x1p49f;

DEVICE float unconverted(T sample) { return IS_FLOAT ? (float)sample : __uint_as_float((u32)sample); }

const int CHUNK = 16 / sizeof(T);

DEVICE float unconverted(const uint4& chunk, int index) {
    const u32 word = (&chunk.x)[index * sizeof(T) / 4];
    return __uint_as_float(IS_FLOAT ? word : __byte_perm(word, 0, sizeof(T) == 1 ? 0x4440 + index % 4 : 0x4410 + 0x22 * (index % 2)));
}

DEVICE void add_weighted(float& sum, float sample, float weight) {
    if (!IS_FLOAT || weight != 0) sum += weight * sample;
}
