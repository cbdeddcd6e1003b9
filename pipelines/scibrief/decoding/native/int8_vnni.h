// The inner loops of linear.c for processors with AVX-512's int8 dot product (VNNI).
//
// Weights are stored plus 128, as the instruction needs one unsigned side. That cancels, because
// each sum starts at minus the offset's total.
#pragma once

#include "simd.h"

// A tile's 12 integer dots and 12 float sums all fit in registers. A larger tile spills, and is a fifth slower.
enum { BLOCK = 64, STEPS = BLOCK / 4, ROWS = 6, VECTORS = 2, L2_BUDGET = 450 * 1024, FETCHING_TILES = 4 };

// One block of quantized inputs, for ROWS rows.
typedef struct {
    int8_t values[ROWS][BLOCK];
    int32_t starts[ROWS];
    float scales[ROWS];
} Block;

static inline void quantize(const float *inputs, Block *block, int row) {
    Floats x[BLOCK / LANES], sizes = splat(0);
    UNROLL for (int i = 0; i < BLOCK / LANES; i++) {
        x[i] = load(inputs + i * LANES);
        sizes = maximum(sizes, _mm512_abs_ps(x[i]));
    }
    float scale = largest(sizes) * (1.0f / 127) + 1e-30f;
    Integers total = {0};
    UNROLL for (int i = 0; i < BLOCK / LANES; i++) {
        Integers q = rounded(x[i] * (1 / scale));
        total += q;
        save_bytes(block->values[row] + i * LANES, q);
    }
    block->starts[row] = -128u * _mm512_reduce_add_epi32((__m512i)total);
    block->scales[row] = scale;
}

// out = the rows of `blocks` times one panel of weights. Meanwhile it fetches one of `parts` parts of a panel.
INLINE void multiply(const Block *blocks, int count, const uint8_t *weights, const char *upcoming, int parts,
                     Floats out[ROWS][VECTORS]) {
    Floats sums[ROWS][VECTORS];
    UNROLL for (int row = 0; row < ROWS; row++)
        UNROLL for (int v = 0; v < VECTORS; v++) sums[row][v] = splat(0);
    for (const Block *block = blocks; block < blocks + count; block++) {
        __m512i dots[ROWS][VECTORS];
        UNROLL for (int row = 0; row < ROWS; row++)
            UNROLL for (int v = 0; v < VECTORS; v++) dots[row][v] = _mm512_set1_epi32(block->starts[row]);
        UNROLL for (int step = 0; step < STEPS; step++, weights += 64 * VECTORS) {
            UNROLL for (int v = 0; v < VECTORS; v++)
                if ((step * VECTORS + v) % parts == 0) __builtin_prefetch(upcoming, 0, 2), upcoming += 64;
            __m512i columns[VECTORS];
            UNROLL for (int v = 0; v < VECTORS; v++) columns[v] = _mm512_loadu_si512(weights + 64 * v);
            UNROLL for (int row = 0; row < ROWS; row++) {
                __m512i four = _mm512_set1_epi32(four_bytes(block->values[row] + 4 * step));
                // Given the intrinsic, GCC copies every sum to another register and back.
                UNROLL for (int v = 0; v < VECTORS; v++)
                    __asm__ volatile("vpdpbusd %2, %1, %0" : "+v"(dots[row][v]) : "v"(columns[v]), "v"(four));
            }
        }
        UNROLL for (int row = 0; row < ROWS; row++)
            UNROLL for (int v = 0; v < VECTORS; v++)
                sums[row][v] += _mm512_cvtepi32_ps(dots[row][v]) * block->scales[row];
    }
    UNROLL for (int row = 0; row < ROWS; row++)
        UNROLL for (int v = 0; v < VECTORS; v++) out[row][v] = sums[row][v];
}
