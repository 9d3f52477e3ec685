// Spans of at most TAPS, all inside the input, and at most one new input row for each output row.
//
// A block copies what it reads to shared memory. A thread then walks down four columns, and keeps in
// registers the last TAPS input rows, already resampled along their length.
#include "resample.cuh"

const int COLUMNS = 4;
const int STEP = 4;

// An output row's weights, with the gain, and whether it takes a new input row.
struct alignas(16) Row {
    float weights[TAPS];
    int advances;
};

DEVICE void load_weights(float (&weights)[TAPS], const Axis& axis, int output, float scale) {
    const float4 groups[2] = {axis.group(output, 0), TAPS > 4 && axis.most_taps > 4 ? axis.group(output, 1) : float4{}};
#pragma unroll
    for (int tap = 0; tap < TAPS; tap++) weights[tap] = ((const float*)groups)[tap] * scale;
}

// `pitch` counts the chunks of a shared row.
KERNEL(128, TAPS > 2 ? 5 : 6) enlarge(const Planes in, const Output out, const Axis across, const Axis down, int block_rows, int pitch) {
    extern __shared__ Row rows[];
    uint4* const chunks = (uint4*)(rows + block_rows);
    const int plane = blockIdx.z, left = COLUMNS * blockIdx.x * blockDim.x, x = left + COLUMNS * threadIdx.x, top = blockIdx.y * block_rows;
    const int last_x = out.planes.width - 1, last_y = min(top + block_rows, out.planes.height) - 1;
    const int first = across.start(left) & -CHUNK, end = min(across.start(min(left + COLUMNS * (int)blockDim.x - 1, last_x)) + TAPS, in.width);
    const int first_line = down.start(top), lines = min(down.start(last_y) + TAPS, in.height) - first_line;

    float weights[COLUMNS][TAPS];
    const char* starts[COLUMNS];
#pragma unroll
    for (int i = 0; i < COLUMNS; i++) {
        starts[i] = (const char*)((const T*)chunks + across.start(min(x + i, last_x)) - first);
        load_weights(weights[i], across, min(x + i, last_x), FIRST_SCALE);
    }
    for (int i = threadIdx.x; i < block_rows; i += blockDim.x) {
        const int y = min(top + i, last_y);
        rows[i].advances = i == 0 || down.start(y) > down.start(min(top + i - 1, last_y));
        load_weights(rows[i].weights, down, y, SECOND_SCALE * out.gain);
    }
    const T* const corner = in.row<T>(plane, first_line) + first;
    for (int chunk = threadIdx.x % 32; first + CHUNK * chunk < end; chunk += 32) {
        const int warps = blockDim.x / 32;
#pragma unroll 1
        for (int line = threadIdx.x / 32; line < lines; line += 6 * warps) {
            uint4 fetched[6];
#pragma unroll
            for (int i = 0; i < 6; i++)
                if (line + i * warps < lines) fetched[i] = __ldg(below((const uint4*)corner + chunk, line + i * warps, in.row_bytes));
#pragma unroll
            for (int i = 0; i < 6; i++)
                if (line + i * warps < lines) chunks[(line + i * warps) * pitch + chunk] = fetched[i];
        }
    }
    __syncthreads();
    if (left + COLUMNS * (int)(threadIdx.x & ~31) > last_x) return;

    float recent[TAPS][COLUMNS] = {};
    int next = 0;
    auto advance = [&] {
#pragma unroll
        for (int i = 0; i < COLUMNS; i++) {
            float sum = -0.0f;
#pragma unroll
            for (int tap = 0; tap < TAPS; tap++) {
                if (tap > 0) recent[tap - 1][i] = recent[tap][i];
                add_weighted(sum, unconverted(((const T*)(starts[i] + next))[tap]), weights[i][tap]);
            }
            recent[TAPS - 1][i] = sum;
        }
        next += 16 * pitch;
    };
#pragma unroll
    for (int tap = 1; tap < TAPS; tap++) advance();
#pragma unroll 1
    for (int y = top; y <= last_y; y += STEP) {
        // A vote tells the compiler that all lanes branch alike.
        const u32 advances = __ballot_sync(ALL_LANES, rows[y - top + threadIdx.x % STEP].advances);
        float block[STEP][COLUMNS];
#pragma unroll
        for (int step = 0; step < STEP; step++) {
            if (advances >> step & 1) advance();
            const Row row = rows[y - top + step];
#pragma unroll
            for (int i = 0; i < COLUMNS; i++) {
                block[step][i] = out.offset;
#pragma unroll
                for (int tap = 0; tap < TAPS; tap++) add_weighted(block[step][i], recent[tap][i], row.weights[tap]);
            }
        }
        store_scaled(out, plane, x, y, block);
    }
}
