// Attention of a few queries an article (its beams) over keys and values cached in fp16.
//
// Decoding reads the whole cache at every step, so its size decides the speed. Each article reads
// only its own length, once for all its beams.
//
// keys:   [slots][heads][capacity / TILE][width][TILE], so that scores need no sums across a register
// values: [slots][heads][capacity][width]

#include <math.h>

#include "simd.h"

enum { QUERIES = 5, VECTORS = 2, TILE = VECTORS * LANES };

// Store `count` entries for each of `articles` slots, from place `start` on.
// Entry i of article a is row a * count + i of `new_keys` and `new_values`, whose rows are `stride` apart.
void store(uint16_t *keys, uint16_t *values, const float *new_keys, const float *new_values,
           const int64_t *slots, int64_t articles, int64_t start, int64_t count, int64_t stride,
           int64_t heads, int64_t width, int64_t capacity) {
    for (int64_t article = 0; article < articles; article++)
        for (int64_t head = 0; head < heads; head++) {
            int64_t base = (slots[article] * heads + head) * capacity * width;
            for (int64_t place = start; place < start + count; place++) {
                int64_t from = (article * count + place - start) * stride + head * width;
                uint16_t key[width], *tile = keys + base + place / TILE * TILE * width;
                for (int i = 0; i < width; i += LANES) {
                    save_halves(key + i, load(new_keys + from + i));
                    save_halves(values + base + place * width + i, load(new_values + from + i));
                }
                for (int i = 0; i < width; i++) tile[i * TILE + place % TILE] = key[i];
            }
        }
}

// sums[q] = the sum over i < depth of left[q * left_stride + i] * (TILE halves at right + i * right_stride)
static inline void multiply(const float *left, int64_t left_stride, const uint16_t *right, int64_t right_stride,
                            int64_t depth, const uint16_t *upcoming, Floats sums[QUERIES][VECTORS]) {
    UNROLL for (int q = 0; q < QUERIES; q++)
        UNROLL for (int v = 0; v < VECTORS; v++) sums[q][v] = splat(0);
    for (int64_t i = 0; i < depth; i++, right += right_stride) {
        UNROLL for (int line = 0; line < TILE; line += 32) __builtin_prefetch(upcoming + i * TILE + line, 0, 2);
        Floats columns[VECTORS];
        UNROLL for (int v = 0; v < VECTORS; v++) columns[v] = load_halves(right + v * LANES);
        UNROLL for (int q = 0; q < QUERIES; q++)
            UNROLL for (int v = 0; v < VECTORS; v++) sums[q][v] += columns[v] * left[q * left_stride + i];
    }
}

// Turn scores into unnormalised weights, in place, and return their sum.
static inline float soften(float *scores, int64_t padded) {
    Floats peak = splat(-INFINITY), total = splat(0);
    for (int64_t i = 0; i < padded; i += LANES) peak = maximum(peak, load(scores + i));
    peak = splat(largest(peak));
    for (int64_t i = 0; i < padded; i += LANES) {
        Floats weights = exponential(load(scores + i) - peak);
        save(scores + i, weights);
        total += weights;
    }
    return total_of(total);
}

// `queries` is [articles * count] rows, `stride` apart and already scaled; `out` is [articles * count][heads * width].
// `mask`, if not null, is [articles * count][length] and is added to the scores.
void attend(const uint16_t *keys, const uint16_t *values, const float *queries, const float *mask, float *out,
            const int64_t *slots, const int64_t *lengths, int64_t articles, int64_t count, int64_t stride,
            int64_t heads, int64_t width, int64_t capacity, int64_t threads) {
#pragma omp parallel for collapse(2) num_threads(threads)
    for (int64_t article = 0; article < articles; article++)
        for (int64_t head = 0; head < heads; head++) {
            int64_t base = (slots[article] * heads + head) * capacity * width;
            int64_t length = lengths[slots[article]], padded = (length + TILE - 1) / TILE * TILE;
            for (int64_t first = 0; first < count; first += QUERIES) {
                int64_t row = article * count + first, filled = smaller(QUERIES, count - first);
                float query[QUERIES][width], scores[QUERIES][padded], totals[QUERIES];
                Floats sums[QUERIES][VECTORS];
                for (int q = 0; q < QUERIES; q++)
                    memcpy(query[q], queries + (row + smaller(q, filled - 1)) * stride + head * width, sizeof query[q]);

                // While the keys are read the values are fetched, and then the next head's keys.
                for (int64_t place = 0; place < padded; place += TILE) {
                    int64_t at = base + place * width;
                    multiply(query[0], width, keys + at, TILE, width, values + at, sums);
                    UNROLL for (int q = 0; q < QUERIES; q++)
                        UNROLL for (int v = 0; v < VECTORS; v++) save(scores[q] + place + v * LANES, sums[q][v]);
                }
                for (int q = 0; q < filled; q++) {
                    if (mask)
                        for (int64_t i = 0; i < length; i++) scores[q][i] += mask[(row + q) * length + i];
                    for (int64_t i = length; i < padded; i++) scores[q][i] = -INFINITY;
                    totals[q] = soften(scores[q], padded);
                }
                for (int part = 0; part < width; part += TILE) {
                    const uint16_t *upcoming = keys + base + capacity * width + part * length;
                    multiply(scores[0], padded, values + base + part, width, length, upcoming, sums);
                    UNROLL for (int q = 0; q < QUERIES; q++)
                        if (q < filled) {
                            float *to = out + ((row + q) * heads + head) * width + part;
                            UNROLL for (int v = 0; v < VECTORS; v++) save(to + v * LANES, sums[q][v] / totals[q]);
                        }
                }
            }
        }
}
