// Op::Correlate for 8-bit samples, exactly, by dot products of four bytes. A thread makes 4 by 8 outputs.
#include "sweep.cuh"

DEVICE u32 dot4(u32 a, u32 b, u32 sum) {
    asm("dp4a.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
    return sum;
}

// A row's next four bytes, as each of the four outputs sees them.
struct Words {
    u32 of[4];
};

struct Moments {
    u32 products[OUTPUTS][4] = {};
    u32 sums[OUTPUTS][4] = {}, squares[OUTPUTS][4] = {};
    const u32* weights;
    u32 recent[OUTPUTS];

    DEVICE void multiply(int index, Words words, int first, int last) {
#pragma unroll
        for (int i = EDGE; i > 0; i--) recent[i] = recent[i - 1];
        if (first == 0) recent[0] = __ldg(weights + index);
#pragma unroll
        for (int i = 4 * first; i < 4 * last + 4; i++)
            products[i / 4][i % 4] = dot4(words.of[i % 4], recent[i / 4], products[i / 4][i % 4]);
    }

    static DEVICE void add(Words words, u32 (&sums)[4], u32 (&squares)[4]) {
#pragma unroll
        for (int i = 0; i < 4; i++) {
            sums[i] = dot4(words.of[i], 0x01010101u, sums[i]);
            squares[i] = dot4(words.of[i], words.of[i], squares[i]);
        }
    }

    // Row `i + 1` of `sums` holds how its window differs from the one above: the head's row `i` leaves it,
    // and the tail's row `i` enters.
    DEVICE void head(const Words (&rows)[EDGE]) {
#pragma unroll
        for (int i = 0; i < EDGE; i++) {
            u32 row_sums[4] = {}, row_squares[4] = {};
            multiply(i, rows[i], 0, i), add(rows[i], row_sums, row_squares);
#pragma unroll
            for (int j = 0; j < 4; j++) {
                sums[0][j] += row_sums[j], squares[0][j] += row_squares[j];
                sums[i + 1][j] -= row_sums[j], squares[i + 1][j] -= row_squares[j];
            }
        }
    }

    DEVICE void first_core(Words words) { core(EDGE, words); }
    DEVICE void core(int index, Words words) { multiply(index, words, 0, EDGE), add(words, sums[0], squares[0]); }

    DEVICE void tail(const Words (&rows)[EDGE]) {
#pragma unroll
        for (int i = 0; i < EDGE; i++) multiply(0, rows[i], i + 1, EDGE), add(rows[i], sums[i + 1], squares[i + 1]);
    }
};

// For each plane, `words` holds the template's sum and then its columns. `window.left` is a multiple of 4.
KERNEL(128, 3) correlate(const Planes in, const Planes out, const Window window, const u32* words) {
    extern __shared__ int rows[];
    const int plane = blockIdx.z, x = 4 * (blockIdx.x * blockDim.x + threadIdx.x), top = blockIdx.y * OUTPUTS;
    list_rows(rows, window.height + EDGE, top + window.top, in.height, REPLICATE);
    if (x >= out.width) return;
    const int columns = (window.width + 3) / 4;
    words += plane * (1 + columns * window.height);

    Moments moments;
    for (int column = 0; column < columns; column++) {
        const u32* const corner = (const u32*)(in.row<u8>(plane, 0) + x + window.left) + column;
        const u32 mask = 0xffffffff >> 8 * max(4 * column + 4 - window.width, 0);
        moments.weights = words + 1 + column * window.height;
        sweep_long<4>(moments, window.height, [&](int row) {
            const u32 *const at = below(corner, rows[row], in.row_bytes), low = __ldg(at), high = __ldg(at + 1);
            auto from = [&](int byte) { return __funnelshift_r(low, high, 8 * byte) & mask; };
            return Words{{from(0), from(1), from(2), from(3)}};
        });
    }

    const long long count = window.width * window.height, own_sum = words[0];
    const float per_tap = 1.0f / count;
    u32 sums[4] = {}, squares[4] = {};
#pragma unroll
    for (int row = 0; row < OUTPUTS; row++) {
        float results[3][4];
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const long long sum = sums[i] += moments.sums[row][i];
            results[0][i] = (count * moments.products[row][i] - sum * own_sum) * per_tap;
            results[1][i] = (count * (squares[i] += moments.squares[row][i]) - sum * sum) * per_tap;
            results[2][i] = (int)(sum - own_sum) * per_tap;
        }
#pragma unroll
        for (int i = 0; i < 3; i++)
            if (top + row < out.height) put(out.row<float>(3 * plane + i, top + row) + x, results[i]);
    }
}
