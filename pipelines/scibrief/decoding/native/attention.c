// Attention of a few queries an article (its beams) over keys and values cached in fp16.
//
// Decoding reads the whole cache at every step, so its size decides the speed. Each article reads
// only its own length, once for all its beams.
//
// keys:   [slots][heads][capacity / TILE][WIDTH][TILE], so that scores need no sums across a register
// values: [slots][heads][capacity][WIDTH]

#include <math.h>
#include <string.h>

#include "simd.h"

enum { WIDTH = 64, TILE = 16, QUERIES = 5 };

static inline __m256 load_halves(const uint16_t *halves) {
    return _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)halves));
}

static inline __m128i to_halves(const float *floats) {
    __m256 finite = _mm256_min_ps(_mm256_max_ps(_mm256_loadu_ps(floats), splat(-65504.0f)), splat(65504.0f));
    return _mm256_cvtps_ph(finite, _MM_FROUND_TO_NEAREST_INT);
}

// Store `count` entries for each of `articles` slots, from place `start` on.
// Entry i of article a is row a * count + i of `new_keys` and `new_values`, whose rows are `stride` apart.
void store(uint16_t *keys, uint16_t *values, const float *new_keys, const float *new_values,
           const int64_t *slots, int64_t articles, int64_t start, int64_t count, int64_t stride,
           int64_t heads, int64_t capacity) {
    for (int64_t article = 0; article < articles; article++)
        for (int64_t head = 0; head < heads; head++) {
            int64_t base = (slots[article] * heads + head) * capacity * WIDTH;
            for (int64_t place = start; place < start + count; place++) {
                int64_t from = (article * count + place - start) * stride + head * WIDTH;
                uint16_t key[WIDTH], *tile = keys + base + place / TILE * TILE * WIDTH;
                for (int i = 0; i < WIDTH; i += 8) {
                    _mm_storeu_si128((__m128i *)(key + i), to_halves(new_keys + from + i));
                    _mm_storeu_si128((__m128i *)(values + base + place * WIDTH + i), to_halves(new_values + from + i));
                }
                for (int i = 0; i < WIDTH; i++) tile[i * TILE + place % TILE] = key[i];
            }
        }
}

// sums[q] = the sum over i < depth of left[q * left_stride + i] * (TILE halves at right + i * right_stride)
static inline void multiply(const float *left, int64_t left_stride, const uint16_t *right, int64_t right_stride,
                            int64_t depth, const uint16_t *upcoming, __m256 sums[QUERIES][2]) {
    UNROLL for (int q = 0; q < QUERIES; q++) sums[q][0] = sums[q][1] = _mm256_setzero_ps();
    for (int64_t i = 0; i < depth; i++, right += right_stride) {
        __builtin_prefetch(upcoming + i * TILE, 0, 2);
        __m256 low = load_halves(right), high = load_halves(right + 8);
        UNROLL for (int q = 0; q < QUERIES; q++) {
            sums[q][0] += low * left[q * left_stride + i];
            sums[q][1] += high * left[q * left_stride + i];
        }
    }
}

// Turn scores into unnormalised weights, in place, and return their sum.
static inline float soften(float *scores, int64_t padded) {
    __m256 peak = splat(-INFINITY), total = _mm256_setzero_ps();
    for (int64_t i = 0; i < padded; i += 8) peak = _mm256_max_ps(peak, _mm256_loadu_ps(scores + i));
    peak = splat(largest(peak));
    for (int64_t i = 0; i < padded; i += 8) {
        __m256 weights = exponential(_mm256_loadu_ps(scores + i) - peak);
        _mm256_storeu_ps(scores + i, weights);
        total += weights;
    }
    return total_of(total);
}

// `queries` is [articles * count] rows, `stride` apart and already scaled; `out` is [articles * count][heads * WIDTH].
// `mask`, if not null, is [articles * count][length] and is added to the scores.
void attend(const uint16_t *keys, const uint16_t *values, const float *queries, const float *mask, float *out,
            const int64_t *slots, const int64_t *lengths, int64_t articles, int64_t count, int64_t stride,
            int64_t heads, int64_t capacity, int64_t threads) {
#pragma omp parallel for collapse(2) num_threads(threads)
    for (int64_t article = 0; article < articles; article++)
        for (int64_t head = 0; head < heads; head++) {
            int64_t base = (slots[article] * heads + head) * capacity * WIDTH;
            int64_t length = lengths[slots[article]], padded = (length + TILE - 1) / TILE * TILE;
            for (int64_t first = 0; first < count; first += QUERIES) {
                int64_t row = article * count + first, filled = smaller(QUERIES, count - first);
                float query[QUERIES][WIDTH] = {{0}}, scores[QUERIES][padded], totals[QUERIES];
                __m256 sums[QUERIES][2];
                for (int q = 0; q < filled; q++)
                    memcpy(query[q], queries + (row + q) * stride + head * WIDTH, sizeof query[q]);

                // While the keys are read the values are fetched, and then the next head's keys.
                for (int64_t place = 0; place < padded; place += TILE) {
                    int64_t at = base + place * WIDTH;
                    multiply(query[0], WIDTH, keys + at, TILE, WIDTH, values + at, sums);
                    UNROLL for (int q = 0; q < QUERIES; q++) {
                        _mm256_storeu_ps(scores[q] + place, sums[q][0]);
                        _mm256_storeu_ps(scores[q] + place + 8, sums[q][1]);
                    }
                }
                for (int q = 0; q < filled; q++) {
                    if (mask)
                        for (int64_t i = 0; i < length; i++) scores[q][i] += mask[(row + q) * length + i];
                    for (int64_t i = length; i < padded; i++) scores[q][i] = -INFINITY;
                    totals[q] = soften(scores[q], padded);
                }
                for (int part = 0; part < WIDTH; part += TILE) {
                    const uint16_t *upcoming = keys + base + capacity * WIDTH + part * length;
                    multiply(scores[0], padded, values + base + part, WIDTH, length, upcoming, sums);
                    UNROLL for (int q = 0; q < QUERIES; q++)
                        if (q < filled) {
                            float *to = out + ((row + q) * heads + head) * WIDTH + part;
                            _mm256_storeu_ps(to, sums[q][0] / totals[q]);
                            _mm256_storeu_ps(to + 8, sums[q][1] / totals[q]);
                        }
                }
            }
        }
}
