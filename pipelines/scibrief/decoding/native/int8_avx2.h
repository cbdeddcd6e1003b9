// The inner loops of linear.c for processors with AVX2 but no int8 dot product.
//
// The usual AVX2 recipe widens every pair of products to 32 bits, which takes a second multiply.
// Here products are summed in 16 bits for a whole block of inputs and widened once, so the
// multiplier does twice the useful work. The sums cannot overflow: a 16-bit lane adds 32 products,
// and both factors are scaled so that the product of their Euclidean norms fits (Cauchy-Schwarz).
// Weights are stored plus 128, as the instruction needs one unsigned side. That offset may wrap a
// lane around; it cancels, because each lane starts at minus the offset's total.
#pragma once

#include "simd.h"

enum { BLOCK = 64, STEPS = BLOCK / 4, ROWS = 5, VECTORS = 2, L2_BUDGET = 200 * 1024, FETCHING_TILES = 8 };

// With rounding (at most 2.83), a lane's norm stays under 163, and 163 * 200 < 2^15.
// 200 is the weights' limit, in linear.py.
static const float LANE_NORM = 160.0f;
// With rounding, neighbours sum to at most 128, so that 255 * (|a| + |b|) does not saturate.
static const float PAIR_SUM = 127.0f;

// One block of quantized inputs, for ROWS rows.
typedef struct {
    int8_t values[ROWS][BLOCK];
    int32_t lane_starts[ROWS];  // two 16-bit lanes each
    float scales[ROWS];
} Block;

static inline void quantize(const float *inputs, Block *block, int row) {
    __m256 x[BLOCK / 8], pair_sums = _mm256_setzero_ps(), squares = _mm256_setzero_ps();
    for (int i = 0; i < BLOCK / 8; i++) {
        x[i] = _mm256_loadu_ps(inputs + 8 * i);
        __m256 size = _mm256_andnot_ps(splat(-0.0f), x[i]);
        pair_sums = _mm256_max_ps(pair_sums, size + _mm256_permute_ps(size, 0xB1));
        squares += x[i] * x[i];
    }
    // Of every four inputs, the first two go to one lane and the last two to the other.
    squares += _mm256_permute2f128_ps(squares, squares, 1);
    squares += _mm256_permute_ps(squares, 0xB1);
    __m256 needed = _mm256_max_ps(_mm256_sqrt_ps(squares) * (1 / LANE_NORM), pair_sums * (1 / PAIR_SUM));
    float scale = largest(needed) + 1e-30f;

    __m256i q[BLOCK / 8], total = _mm256_setzero_si256();
    for (int i = 0; i < BLOCK / 8; i++) {
        q[i] = _mm256_cvtps_epi32(x[i] * (1 / scale));
        total = _mm256_add_epi32(total, q[i]);
    }
    for (int i = 0; i < BLOCK / 8; i += 4) {
        __m256i bytes = _mm256_packs_epi16(_mm256_packs_epi32(q[i], q[i + 1]), _mm256_packs_epi32(q[i + 2], q[i + 3]));
        bytes = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
        _mm256_storeu_si256((__m256i *)(block->values[row] + 8 * i), bytes);
    }
    __m128i sums = _mm_add_epi32(_mm256_castsi256_si128(total), _mm256_extracti128_si256(total, 1));
    sums = _mm_hadd_epi32(sums, sums);
    block->lane_starts[row] = _mm_cvtsi128_si32(_mm_mullo_epi16(_mm_packs_epi32(sums, sums), _mm_set1_epi16(-128)));
    block->scales[row] = scale;
}

static inline void multiply_pairs(__m256i left, __m256i right, const int8_t *four, __m256i products[2]) {
    __asm__ volatile("vpbroadcastd %4, %1; vpmaddubsw %1, %2, %0; vpmaddubsw %1, %3, %1"
                     : "=&x"(products[0]), "=&x"(products[1])
                     : "x"(left), "x"(right), "m"(*(const int8_t(*)[4])four));
}

static inline void accumulate(__m256i lanes[2], const __m256i products[2]) {
    __asm__ volatile("vpaddw %1, %0, %0" : "+x"(lanes[0]) : "x"(products[0]));
    __asm__ volatile("vpaddw %1, %0, %0" : "+x"(lanes[1]) : "x"(products[1]));
}

// sums = the rows of `blocks` times one panel of weights. Meanwhile it fetches one of `parts` parts of a panel.
INLINE void multiply(const Block *blocks, int count, const uint8_t *weights, const char *upcoming, int parts,
                     Floats sums[ROWS][VECTORS]) {
    const __m256i *panel = (const __m256i *)weights;
    memset(sums, 0, sizeof(Floats) * ROWS * VECTORS);
    for (const Block *block = blocks; block < blocks + count; block++) {
        UNROLL for (int line = 0; line < STEPS / parts; line++, upcoming += 64) __builtin_prefetch(upcoming, 0, 2);
        __m256i lanes[ROWS][2];
        UNROLL for (int row = 0; row < ROWS; row++)
            lanes[row][0] = lanes[row][1] = _mm256_set1_epi32(block->lane_starts[row]);
        // Each row's products are added one row late, so that no addition waits in the scheduler for
        // its product. That is a quarter faster, and only assembly holds the compiler to the order.
        __m256i late[2];
        UNROLL for (int step = 0; step < STEPS; step++, panel += 2) {
            __m256i left = _mm256_loadu_si256(panel), right = _mm256_loadu_si256(panel + 1);
            UNROLL for (int row = 0; row < ROWS; row++) {
                __m256i products[2];
                multiply_pairs(left, right, block->values[row] + 4 * step, products);
                if (step || row) accumulate(lanes[(row + ROWS - 1) % ROWS], late);
                late[0] = products[0], late[1] = products[1];
            }
        }
        accumulate(lanes[ROWS - 1], late);
        UNROLL for (int row = 0; row < ROWS; row++)
            UNROLL for (int half = 0; half < 2; half++) {
                __m256i wide = _mm256_madd_epi16(lanes[row][half], _mm256_set1_epi16(1));
                sums[row][half] += _mm256_cvtepi32_ps(wide) * block->scales[row];
            }
        __asm__("" : : "r"(sums) : "memory");  // the sums stay in memory, and the registers with the lanes
    }
}
