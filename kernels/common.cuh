// Loads, stores and borders for every kernel. The structs match src/cuda/arguments.rs.
//
// Rows start on 64-byte boundaries and are padded to 64 samples, so a group of samples that starts
// inside a row may be loaded or stored whole. A buffer ends with 64 spare bytes.
#pragma once

#define DEVICE __device__ __forceinline__
#define KERNEL(threads, blocks) extern "C" __global__ __launch_bounds__(threads, blocks) void

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;

enum Sample { U8, U16, F32 };
enum Border { REPLICATE, MIRROR, WRAP };

const u32 ALL_LANES = 0xffffffff;

struct Planes {
    char* data;
    long long plane_bytes;
    int row_bytes, width, height, sample;

    template <class T> DEVICE T* row(int plane, int y) const {
        return (T*)(data + plane * plane_bytes + (long long)y * row_bytes);
    }
};

enum BaseUse { UNUSED, ADDED, DIVISOR };

// Stores `base_weight * base + gain * value + offset`, or `gain * value / base`. The base lies over the planes, pixel for pixel.
struct Output {
    Planes planes, base;
    float base_weight, gain, offset;
    BaseUse base_use;
};

// For the output at (x, y), the input from (x + left, y + top) on.
struct Window {
    int width, height, left, top, border;
};

// A place counted from a window's corner, and its weight.
struct Tap {
    int x, y;
    float weight;
};

template <class T> struct Type {
    typedef T Is;
};

// Calls `body(Type<T>())` for the sample's own type.
template <class Body> DEVICE void with_type(int sample, Body body) {
    if (sample == U8) body(Type<u8>());
    else if (sample == U16) body(Type<u16>());
    else body(Type<float>());
}
#define TYPE_OF(tag) typename decltype(tag)::Is

DEVICE int period_of(int length, int border) { return border == WRAP ? length : max(2 * length - 2, 1); }

static __device__ __noinline__ int fold_inside(int position, int length, int border) {
    int period = period_of(length, border);
    int phase = position % period;
    phase += phase < 0 ? period : 0;
    return border == WRAP ? phase : min(phase, period - phase);
}

DEVICE int inside(int position, int length, int border) {
    int clamped = min(max(position, 0), length - 1);
    return clamped == position || border == REPLICATE ? clamped : fold_inside(position, length, border);
}

// An integer placed in the mantissa of 2^23 converts at the full rate, which `cvt` does not.
DEVICE float mantissa_to_float(u32 word, u32 selector) {
    return __uint_as_float(__byte_perm(word, 0x4b000000, selector)) - 8388608.0f;
}

DEVICE float load1(const u8* at) { return mantissa_to_float(__ldg(at), 0x7440); }
DEVICE float load1(const u16* at) { return mantissa_to_float(__ldg(at), 0x7410); }
DEVICE float load1(const float* at) { return __ldg(at); }

// Four samples as they are stored, so that a load can be in flight long before its use.
DEVICE u32 fetch4(const u8* at) { return __ldg((const u32*)at); }
DEVICE uint2 fetch4(const u16* at) { return __ldg((const uint2*)at); }
DEVICE float4 fetch4(const float* at) { return __ldg((const float4*)at); }
template <class T> using Four = decltype(fetch4((const T*)nullptr));

DEVICE float4 widen(u32 word) {
    return {mantissa_to_float(word, 0x7440), mantissa_to_float(word, 0x7441), mantissa_to_float(word, 0x7442),
            mantissa_to_float(word, 0x7443)};
}

DEVICE float4 widen(uint2 words) {
    return {mantissa_to_float(words.x, 0x7410), mantissa_to_float(words.x, 0x7432), mantissa_to_float(words.y, 0x7410),
            mantissa_to_float(words.y, 0x7432)};
}

DEVICE float4 widen(float4 samples) { return samples; }

template <class T> DEVICE float4 load4(const T* at) { return widen(fetch4(at)); }

template <class T> DEVICE T* below(T* top, int rows, int row_bytes) { return (T*)((char*)top + (u64)(u32)rows * (u32)row_bytes); }

// Skips NaN. Modules for minima are compiled with MIN.
DEVICE float extreme(float a, float b) {
#if defined(MIN)
    return fminf(a, b);
#else
    return fmaxf(a, b);
#endif
}

// Any sample, by the border rule. For edges, not for inner loops.
static __device__ __noinline__ float load_anywhere(const Planes planes, int plane, int x, int y, int border) {
    x = inside(x, planes.width, border);
    y = inside(y, planes.height, border);
    if (planes.sample == U8) return planes.row<u8>(plane, y)[x];
    if (planes.sample == U16) return planes.row<u16>(plane, y)[x];
    return planes.row<float>(plane, y)[x];
}

// Rounds to nearest and saturates. NaN becomes 0.
DEVICE u32 to_code(Type<u8>, float value) {
    u32 code;
    asm("cvt.rni.sat.u8.f32 %0, %1;" : "=r"(code) : "f"(value));
    return code;
}

DEVICE u32 to_code(Type<u16>, float value) {
    u32 code;
    asm("cvt.rni.sat.u16.f32 %0, %1;" : "=r"(code) : "f"(value));
    return code;
}

template <class T> DEVICE u32 code_pair(float low, float high, u32 selector) {
    return __byte_perm(to_code(Type<T>(), low), to_code(Type<T>(), high), selector);
}

template <int N> DEVICE void put(u8* at, const float (&v)[N]) {
    auto word = [&](int i) { return __byte_perm(code_pair<u8>(v[i], v[i + 1], 0x40), code_pair<u8>(v[i + 2], v[i + 3], 0x40), 0x5410); };
    if constexpr (N == 1) *at = to_code(Type<u8>(), v[0]);
    else if constexpr (N == 4) *(u32*)at = word(0);
    else *(uint2*)at = {word(0), word(4)};
}

template <int N> DEVICE void put(u16* at, const float (&v)[N]) {
    auto word = [&](int i) { return code_pair<u16>(v[i], v[i + 1], 0x5410); };
    if constexpr (N == 1) *at = to_code(Type<u16>(), v[0]);
    else if constexpr (N == 4) *(uint2*)at = {word(0), word(2)};
    else *(uint4*)at = {word(0), word(2), word(4), word(6)};
}

template <int N> DEVICE void put(float* at, const float (&v)[N]) {
    if constexpr (N == 1) *at = v[0];
#pragma unroll
    for (int i = 0; i < N / 4; i++) ((float4*)at)[i] = {v[4 * i], v[4 * i + 1], v[4 * i + 2], v[4 * i + 3]};
}

template <class T, int N> DEVICE void add_scaled(float (&v)[N], const T* at, float weight) {
    if constexpr (N == 1) v[0] += weight * load1(at);
#pragma unroll
    for (int i = 0; i + 4 <= N; i += 4) {
        float4 base = load4(at + i);
        v[i] += weight * base.x, v[i + 1] += weight * base.y, v[i + 2] += weight * base.z, v[i + 3] += weight * base.w;
    }
}

// Applies the base to a block that has its gain and offset, and stores it, less any rows below the output.
template <int ROWS, int COLUMNS>
DEVICE void store_scaled(const Output& out, int plane, int x, int y, float (&values)[ROWS][COLUMNS]) {
    int rows = out.planes.height - y;
    if (x >= out.planes.width || rows <= 0) return;
    if (out.base_use == DIVISOR) {
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            float divisors[COLUMNS] = {};
            add_scaled(divisors, out.base.row<float>(0, y + min(row, rows - 1)) + x, 1);
#pragma unroll
            for (int i = 0; i < COLUMNS; i++) values[row][i] = divisors[i] == 0 ? 0 : __fdividef(values[row][i], divisors[i]);
        }
    } else if (out.base_use == ADDED) with_type(out.base.sample, [&](auto type) {
        const auto* first = out.base.row<TYPE_OF(type)>(plane, y) + x;
#pragma unroll
        for (int row = 0; row < ROWS; row++)
            add_scaled(values[row], below(first, min(row, rows - 1), out.base.row_bytes), out.base_weight);
    });
    with_type(out.planes.sample, [&](auto type) {
        auto* first = out.planes.row<TYPE_OF(type)>(plane, y) + x;
#pragma unroll
        for (int row = 0; row < ROWS; row++)
            if (row < rows) put(row ? below(first, row, out.planes.row_bytes) : first, values[row]);
    });
}

// Finishes and stores a block that is 1, 4 or 8 samples wide.
template <int ROWS, int COLUMNS>
DEVICE void store(const Output& out, int plane, int x, int y, float (&values)[ROWS][COLUMNS]) {
#pragma unroll
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        float& value = values[i / COLUMNS][i % COLUMNS];
        value = value * out.gain + out.offset;
    }
    store_scaled(out, plane, x, y, values);
}

DEVICE void store(const Output& out, int plane, int x, int y, float value) {
    float block[1][1] = {{value}};
    store(out, plane, x, y, block);
}

// Floats as unsigned integers in the same order, with NaN last.
DEVICE u32 float_to_key(float value) {
    u32 bits = __float_as_uint(value);
    return value != value ? 0xffffffff : bits ^ ((u32)((int)bits >> 31) | 0x80000000);
}

DEVICE float key_to_float(u32 key) { return __uint_as_float(key ^ ((u32)((int)~key >> 31) | 0x80000000)); }

// In shared memory, one gap every eight columns keeps strides of 4 and 8 on separate banks.
DEVICE int spaced(int column) { return column + (column >> 3); }
