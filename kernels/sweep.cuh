// Slides a window of any length over a line of samples, for eight outputs that stay in registers.
// Each sample is loaded once, and touches only the outputs whose windows hold it.
#pragma once
#include "common.cuh"

const int OUTPUTS = 8;
const int EDGE = OUTPUTS - 1;
// A sweep may load this many samples past its last window, and ignores them.
const int SPARE = 3;

DEVICE float4 operator*(float4 a, float b) { return {a.x * b, a.y * b, a.z * b, a.w * b}; }
DEVICE float4 operator+(float4 a, float4 b) { return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w}; }
DEVICE float2 operator+(float2 a, float2 b) { return {a.x + b.x, a.y + b.y}; }

struct Add {
    template <class V> static DEVICE V of(V a, V b) { return a + b; }
};

struct Extreme {
    static DEVICE float of(float a, float b) { return extreme(a, b); }
    static DEVICE float4 of(float4 a, float4 b) { return {of(a.x, b.x), of(a.y, b.y), of(a.z, b.z), of(a.w, b.w)}; }
};

// Adds weighted sums to what `out` already holds.
template <class V> struct Weighted {
    V out[OUTPUTS] = {};
    const float* weights;
    float recent[OUTPUTS];

    DEVICE Weighted(const float* weights) : weights(weights) {}

    DEVICE void tap(int index, const V* samples) {
        float weight = __ldg(weights + index);
#pragma unroll
        for (int i = 0; i < OUTPUTS; i++) out[i] = samples[i] * weight + out[i];
    }

    DEVICE void take(int index, V sample, int first, int last) {
#pragma unroll
        for (int i = EDGE; i > 0; i--) recent[i] = recent[i - 1];
        if (first == 0) recent[0] = __ldg(weights + index);
#pragma unroll
        for (int i = first; i <= last; i++) out[i] = sample * recent[i] + out[i];
    }

    DEVICE void head(const V (&samples)[EDGE]) {
#pragma unroll
        for (int i = 0; i < EDGE; i++) take(i, samples[i], 0, i);
    }

    DEVICE void core(int index, V sample) { take(index, sample, 0, EDGE); }

    DEVICE void tail(const V (&samples)[EDGE]) {
#pragma unroll
        for (int i = 0; i < EDGE; i++) take(0, samples[i], i + 1, EDGE);
    }
};

// Combines without weights, so the part that all eight windows share is combined once.
template <class V, class Op> struct Folded {
    V out[OUTPUTS];

    DEVICE Folded(const float* = nullptr) {}

    DEVICE void tap(int index, const V* samples) {
#pragma unroll
        for (int i = 0; i < OUTPUTS; i++) out[i] = index == 0 ? samples[i] : Op::of(out[i], samples[i]);
    }

    DEVICE void head(const V (&samples)[EDGE]) {
        out[EDGE - 1] = samples[EDGE - 1];
#pragma unroll
        for (int i = EDGE - 2; i >= 0; i--) out[i] = Op::of(samples[i], out[i + 1]);
    }

    DEVICE void first_core(V sample) { out[EDGE] = sample; }
    DEVICE void core(int, V sample) { out[EDGE] = Op::of(out[EDGE], sample); }

    DEVICE void tail(const V (&samples)[EDGE]) {
#pragma unroll
        for (int i = 0; i < EDGE; i++) {
            out[i] = Op::of(out[i], out[EDGE]);
            out[EDGE] = Op::of(out[EDGE], samples[i]);
        }
    }
};

template <class V> DEVICE void first_core(Weighted<V>& sums, V sample) { sums.core(EDGE, sample); }
template <class Sums, class V> DEVICE void first_core(Sums& sums, V sample) { sums.first_core(sample); }

// Stands where the middle of a window has not been combined beforehand.
struct NoMiddle {
    template <class Sums> DEVICE int add_to(Sums&, int) const { return 1; }
};

// `combined()` gives a window's samples from the ninth to its last whole eight, which a sweep then need not load.
template <class Combined> struct Middle {
    bool exists;
    Combined combined;

    // Gives the next eight to take.
    template <class Sums> DEVICE int add_to(Sums& sums, int eights) const {
        if (!exists) return 1;
        sums.core(0, combined());
        return eights;
    }
};

// For a `length` of at least OUTPUTS.
template <int BATCH = 8, class Sums, class Load, class Shortcut = NoMiddle>
DEVICE void sweep_long(Sums& sums, int length, Load load, Shortcut middle = {}) {
    decltype(load(0)) edge[EDGE];
#pragma unroll
    for (int i = 0; i < EDGE; i++) edge[i] = load(i);
    auto first = load(EDGE);
    sums.head(edge);
    first_core(sums, first);
        int batch = middle.add_to(sums, length / OUTPUTS) * OUTPUTS / BATCH;
#pragma unroll 1
    for (; batch < length / BATCH; batch++) {
#pragma unroll
        for (int i = 0; i < BATCH; i++) sums.core(BATCH * batch + i, load(BATCH * batch + i));
    }
    if (BATCH > 4 && (length & 4)) {
#pragma unroll
        for (int i = 0; i < 4; i++) sums.core(BATCH * batch + i, load(BATCH * batch + i));
    }
#pragma unroll 1
    for (int i = length & ~(BATCH > 4 ? 3 : BATCH - 1); i < length; i++) sums.core(i, load(i));
#pragma unroll
    for (int i = 0; i < EDGE; i++) edge[i] = load(length + i);
    sums.tail(edge);
}

// Loads as many samples as a `length` of MOST would.
template <int MOST, class Sums, class Load> DEVICE void sweep_short(Sums& sums, int length, Load load) {
    decltype(load(0)) samples[MOST + EDGE];
#pragma unroll
    for (int i = 0; i < MOST + EDGE; i++) samples[i] = load(i);
    sums.tap(0, samples);
#pragma unroll
    for (int i = 1; i < MOST; i++)
        if (i < length) sums.tap(i, samples + i);
}

template <class Sums, class Load, class Shortcut = NoMiddle> DEVICE void sweep(Sums& sums, int length, Load load, Shortcut middle = {}) {
    if (length <= 3) sweep_short<3>(sums, length, load);
    else if (length < OUTPUTS) sweep_short<EDGE>(sums, length, load);
    else sweep_long(sums, length, load, middle);
}

// Lists the input row of each row that a block's windows cover, so that inner loops need no border rule.
DEVICE void list_rows(int* rows, int count, int first, int height, int border) {
    for (int i = threadIdx.y * blockDim.x + threadIdx.x; i < count + SPARE; i += blockDim.x * blockDim.y)
        rows[i] = inside(first + i, height, border);
    __syncthreads();
}
