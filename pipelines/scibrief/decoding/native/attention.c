// Attention of a few queries an article (its beams) over keys and values cached in fp16.
//
// Decoding reads the whole cache at every step, so its size decides the speed. Each article reads
// only its own length, once for all its beams.
//
// keys:   [slots][heads][capacity / TILE][width][TILE], so that scores need no sums across a register
// values: [slots][heads][capacity][width]

#include <math.h>

#include "simd.h"

enum { MOST_QUERIES = 5, VECTORS = 2, TILE = VECTORS * LANES };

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
INLINE void multiply(int queries, const float *left, int64_t left_stride, const uint16_t *right, int64_t right_stride,
                     int64_t depth, const uint16_t *upcoming, Floats sums[][VECTORS]) {
    UNROLL for (int q = 0; q < queries; q++)
        UNROLL for (int v = 0; v < VECTORS; v++) sums[q][v] = splat(0);
    for (int64_t i = 0; i < depth; i++, right += right_stride) {
        UNROLL for (int line = 0; line < TILE; line += 32) __builtin_prefetch(upcoming + i * TILE + line, 0, 2);
        Floats columns[VECTORS];
        UNROLL for (int v = 0; v < VECTORS; v++) columns[v] = load_halves(right + v * LANES);
        UNROLL for (int q = 0; q < queries; q++)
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

// One head of one article, and the first of the rows that attend to it.
typedef struct {
    const uint16_t *keys, *values, *next_keys;
    const float *queries, *mask;
    float *out;
    int64_t length, width, query_stride, out_stride;
} Head;

// `queries` is a constant at each call, so that the sums stay in registers.
INLINE void attend_to_head(int queries, Head head) {
    int64_t length = head.length, width = head.width, padded = (length + TILE - 1) / TILE * TILE;
    float scores[queries][padded], totals[MOST_QUERIES];
    Floats sums[MOST_QUERIES][VECTORS];
    // While the keys are read the values are fetched, and then the next head's keys.
    for (int64_t place = 0; place < padded; place += TILE) {
        const uint16_t *tile = head.keys + place * width;
        multiply(queries, head.queries, head.query_stride, tile, TILE, width, head.values + place * width, sums);
        UNROLL for (int q = 0; q < queries; q++)
            UNROLL for (int v = 0; v < VECTORS; v++) save(scores[q] + place + v * LANES, sums[q][v]);
    }
    for (int q = 0; q < queries; q++) {
        if (head.mask)
            for (int64_t i = 0; i < length; i++) scores[q][i] += head.mask[q * length + i];
        for (int64_t i = length; i < padded; i++) scores[q][i] = -INFINITY;
        totals[q] = soften(scores[q], padded);
    }
    for (int part = 0; part < width; part += TILE) {
        multiply(queries, scores[0], padded, head.values + part, width, length, head.next_keys + part * length, sums);
        UNROLL for (int q = 0; q < queries; q++)
            UNROLL for (int v = 0; v < VECTORS; v++)
                save(head.out + q * head.out_stride + part + v * LANES, sums[q][v] / totals[q]);
    }
}

// `queries` is [articles * count] rows, `stride` apart and already scaled; `out` is [articles * count][heads * width].
// `mask`, if not null, is [articles * count][length] and is added to the scores.
void attend(const uint16_t *keys, const uint16_t *values, const float *queries, const float *mask, float *out,
            const int64_t *slots, const int64_t *lengths, int64_t articles, int64_t count, int64_t stride,
            int64_t heads, int64_t width, int64_t capacity, int64_t threads) {
#pragma omp parallel for collapse(2) num_threads(threads)
    for (int64_t article = 0; article < articles; article++)
        for (int64_t number = 0; number < heads; number++) {
            int64_t base = (slots[article] * heads + number) * capacity * width, length = lengths[slots[article]];
            for (int64_t row = article * count, left = count; left > 0;) {
                Head head = {keys + base, values + base, keys + base + capacity * width,
                             queries + row * stride + number * width, mask ? mask + row * length : NULL,
                             out + (row * heads + number) * width, length, width, stride, heads * width};
                int taken = left >= MOST_QUERIES ? MOST_QUERIES : left >= 2 ? 2 : 1;
                if (taken == MOST_QUERIES) attend_to_head(MOST_QUERIES, head);
                else if (taken == 2) attend_to_head(2, head);
                else attend_to_head(1, head);
                row += taken, left -= taken;
            }
        }
}
