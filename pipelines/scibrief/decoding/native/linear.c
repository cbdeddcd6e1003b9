// An int8 linear layer, with quantization, bias, activation and residual in one pass.
//
// Every block of 64 inputs in a row has a scale of its own. So no row depends on another, and the few
// huge values in a Transformer's states cost precision only in their own block.

#include <stdlib.h>

#ifdef __AVX512VNNI__
#include "int8_vnni.h"
#else
#include "int8_avx2.h"
#endif

enum { COLUMNS = VECTORS * LANES };
enum { NO_ACTIVATION, GELU, RELU };

int panel_columns(void) { return COLUMNS; }

static inline Floats activate(Floats x, int activation) {
    if (activation == RELU) return maximum(x, splat(0));
    // GELU's tanh form, within 5e-4 of the exact one: far less than int8's own rounding.
    if (activation == GELU) return x / (1.0f + exponential(x * (-1.5957691f - 0.0713548f * x * x)));
    return x;
}

// out[rows][outputs] = activation(x[rows][inputs] * weights + bias) + residual. Returns 0 if out of memory.
// `weights` is [outputs / COLUMNS][inputs / 4][COLUMNS][4]; `residual` may be null.
int linear(const float *x, const uint8_t *weights, const float *weight_scales, const float *bias,
           const float *residual, float *out, int64_t rows, int64_t inputs, int64_t outputs,
           int64_t activation, int64_t threads) {
    int64_t count = inputs / BLOCK, tiles = (rows + ROWS - 1) / ROWS, panel_bytes = COLUMNS * inputs;
    // Rows go in equal chunks that stay in the second-level cache while the weights stream past.
    int64_t chunks = 1 + tiles * count * sizeof(Block) / L2_BUDGET, chunk = (tiles + chunks - 1) / chunks;
    Block *blocks = calloc(chunk * count + 1, sizeof(Block));
    if (!blocks) return 0;
#pragma omp parallel num_threads(threads)
    for (int64_t first = 0; first < rows; first += chunk * ROWS) {
        int64_t height = smaller(rows - first, chunk * ROWS);
#pragma omp for
        for (int64_t row = 0; row < height; row++)
            for (int64_t i = 0; i < count; i++)
                quantize(x + (first + row) * inputs + i * BLOCK, blocks + row / ROWS * count + i, row % ROWS);
#pragma omp for
        for (int64_t column = 0; column < outputs; column += COLUMNS) {
            const uint8_t *panel = weights + column * inputs;
            for (int64_t tile = 0; tile * ROWS < height; tile++) {
                int64_t at = (first + tile * ROWS) * outputs + column;
                int64_t filled = smaller(ROWS, height - tile * ROWS);
                for (int row = 0; row < filled; row++)
                    for (int i = 0; i < COLUMNS; i += 16) {
                        __builtin_prefetch(out + at + row * outputs + i, 1);
                        if (residual) __builtin_prefetch(residual + at + row * outputs + i);
                    }
                Floats sums[ROWS][VECTORS];
                // Each of the first tiles fetches a part of the next panel, or all of it where tiles are few.
                const char *next = (const char *)panel + panel_bytes;
                int64_t part = smaller(tile, FETCHING_TILES - 1) * panel_bytes / FETCHING_TILES;
                if (tiles < FETCHING_TILES) multiply(blocks + tile * count, count, panel, next, 1, sums);
                else multiply(blocks + tile * count, count, panel, next + part, FETCHING_TILES, sums);
                for (int row = 0; row < filled; row++, at += outputs)
                    UNROLL for (int i = 0; i < COLUMNS; i += LANES) {
                        Floats y = sums[row][i / LANES] * load(weight_scales + column + i) + load(bias + column + i);
                        y = activate(y, activation);
                        if (residual) y += load(residual + at + i);
                        save(out + at + i, y);
                    }
            }
        }
    }
    free(blocks);
    return 1;
}
