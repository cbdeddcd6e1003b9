// Attention of a few queries an article (its beams) over keys and values cached in int8.
//
// Decoding reads the whole cache at every step, so its size decides the speed. Each article reads
// only its own length, once for all its beams.
//
// keys:   [slots][heads][capacity / TILE][width][TILE], so that scores need no sums across a register
// values: [slots][heads][capacity][width]
// scales: [slots][heads][2][capacity], one for each key and then one for each value

#include <math.h>

#include "simd.h"

enum { MOST_QUERIES = 5, VECTORS = 2, TILE = VECTORS * LANES };

// Returns the scale.
static inline float quantize(const float *from, int8_t *to, int64_t width) {
    Floats sizes = splat(0);
    for (int i = 0; i < width; i += LANES) sizes = maximum(sizes, magnitude(load(from + i)));
    float scale = largest(sizes) * (1.0f / 127) + 1e-30f;
    for (int i = 0; i < width; i += LANES) save_bytes(to + i, rounded(load(from + i) * (1 / scale)));
    return scale;
}

// Store `count` entries for each of `articles` slots, from place `start` on.
// Entry i of article a is row a * count + i of `new_keys` and `new_values`, whose rows are `stride` apart.
void store(int8_t *keys, int8_t *values, float *scales, const float *new_keys, const float *new_values,
           const int64_t *slots, int64_t articles, int64_t start, int64_t count, int64_t stride,
           int64_t heads, int64_t width, int64_t capacity) {
    for (int64_t article = 0; article < articles; article++)
        for (int64_t head = 0; head < heads; head++) {
            int64_t entries = (slots[article] * heads + head) * capacity, base = entries * width;
            float *key_scales = scales + 2 * entries, *value_scales = key_scales + capacity;
            for (int64_t place = start; place < start + count; place++) {
                int64_t from = (article * count + place - start) * stride + head * width;
                int8_t key[width], *tile = keys + base + place / TILE * TILE * width;
                key_scales[place] = quantize(new_keys + from, key, width);
                value_scales[place] = quantize(new_values + from, values + base + place * width, width);
                for (int i = 0; i < width; i++) tile[i * TILE + place % TILE] = key[i];
            }
        }
}

// sums[q] = the sum over i < depth of left[q * left_stride + i] * (TILE bytes at right + i * right_stride)
INLINE void multiply(int queries, const float *left, int64_t left_stride, const int8_t *right, int64_t right_stride,
                     int64_t depth, const int8_t *upcoming, Floats sums[][VECTORS]) {
    UNROLL for (int q = 0; q < queries; q++)
        UNROLL for (int v = 0; v < VECTORS; v++) sums[q][v] = splat(0);
    for (int64_t i = 0; i < depth; i++, right += right_stride) {
        __builtin_prefetch(upcoming + i * TILE, 0, 2);
        Floats columns[VECTORS];
        UNROLL for (int v = 0; v < VECTORS; v++) columns[v] = load_bytes(right + v * LANES);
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
    const int8_t *keys, *values;
    const float *scales, *queries, *mask;
    float *out;
    int64_t length, capacity, width, query_stride, out_stride;
} Head;

// `queries` is a constant at each call, so that the sums stay in registers.
INLINE void attend_to_head(int queries, Head head) {
    int64_t length = head.length, width = head.width, padded = (length + TILE - 1) / TILE * TILE;
    float scores[queries][padded], totals[MOST_QUERIES];
    Floats sums[MOST_QUERIES][VECTORS];
    const float *value_scales = head.scales + head.capacity, *next_scales = value_scales + head.capacity;
    const int8_t *next_keys = head.keys + head.capacity * width;
    // While the keys are read the values are fetched, and then the next head's keys.
    for (int64_t place = 0; place < padded; place += TILE) {
        const int8_t *tile = head.keys + place * width;
        multiply(queries, head.queries, head.query_stride, tile, TILE, width, head.values + place * width, sums);
        UNROLL for (int v = 0; v < VECTORS; v++) {
            int64_t at = place + v * LANES;
            __builtin_prefetch(value_scales + at);
            __builtin_prefetch(next_scales + at);
            UNROLL for (int q = 0; q < queries; q++) save(scores[q] + at, sums[q][v] * load(head.scales + at));
        }
    }
    for (int q = 0; q < queries; q++) {
        if (head.mask)
            for (int64_t i = 0; i < length; i++) scores[q][i] += head.mask[q * length + i];
        for (int64_t i = length; i < padded; i++) scores[q][i] = -INFINITY;
        totals[q] = soften(scores[q], padded);
        for (int64_t i = 0; i < padded; i += LANES) save(scores[q] + i, load(scores[q] + i) * load(value_scales + i));
    }
    for (int part = 0; part < width; part += TILE) {
        multiply(queries, scores[0], padded, head.values + part, width, length, next_keys + part * length, sums);
        UNROLL for (int q = 0; q < queries; q++)
            UNROLL for (int v = 0; v < VECTORS; v++)
                save(head.out + q * head.out_stride + part + v * LANES, sums[q][v] / totals[q]);
    }
}

// `queries` is [articles * count] rows, `stride` apart and already scaled; `out` is [articles * count][heads * width].
// `mask`, if not null, is [articles * count][length] and is added to the scores.
void attend(const int8_t *keys, const int8_t *values, const float *scales, const float *queries, const float *mask,
            float *out, const int64_t *slots, const int64_t *lengths, int64_t articles, int64_t count, int64_t stride,
            int64_t heads, int64_t width, int64_t capacity, int64_t threads) {
#pragma omp parallel for collapse(2) num_threads(threads)
    for (int64_t article = 0; article < articles; article++)
        for (int64_t number = 0; number < heads; number++) {
            int64_t entries = (slots[article] * heads + number) * capacity, length = lengths[slots[article]];
            for (int64_t row = article * count, left = count; left > 0;) {
                Head head = {
                    .keys = keys + entries * width, .values = values + entries * width, .scales = scales + 2 * entries,
                    .queries = queries + row * stride + number * width, .mask = mask ? mask + row * length : NULL,
                    .out = out + (row * heads + number) * width, .length = length, .capacity = capacity,
                    .width = width, .query_stride = stride, .out_stride = heads * width};
                int taken = left >= MOST_QUERIES ? MOST_QUERIES : left >= 2 ? 2 : 1;
                if (taken == MOST_QUERIES) attend_to_head(MOST_QUERIES, head);
                else if (taken == 2) attend_to_head(2, head);
                else attend_to_head(1, head);
                row += taken, left -= taken;
            }
        }
}
