// An encoder's self-attention, in sequences laid end to end.
//
// Each lane holds one query, so the softmax needs no sums across a register. The products are of 16-bit
// integers, two to a lane, which is twice the rate of floats.

#include <math.h>

#include "simd.h"

enum { ROWS = LANES / 2, VECTORS = 2, TILE = VECTORS * LANES };

// No sum can overflow: 512 * LEVELS^2 < 2^31, and the weights of a query add up to about SHARES.
static const float LEVELS = 2047, SHARES = 32767;

// out[r] = the sum over i < depth of the pair at pairs[r * row_step + i * step] times those of tile[i]
static inline void combine(const int32_t *pairs, int64_t row_step, int64_t step, const Integers (*tile)[VECTORS],
                           int64_t depth, Floats (*out)[VECTORS]) {
    Integers sums[ROWS][VECTORS] = {0};
    for (int64_t i = 0; i < depth; i++)
        UNROLL for (int r = 0; r < ROWS; r++)
            UNROLL for (int v = 0; v < VECTORS; v++)
                sums[r][v] = add_pair_products(sums[r][v], tile[i][v], pairs[r * row_step + i * step]);
    UNROLL for (int r = 0; r < ROWS; r++)
        UNROLL for (int v = 0; v < VECTORS; v++) out[r][v] = __builtin_convertvector(sums[r][v], Floats);
}

static inline Integers paired(Floats low, Floats high) { return (rounded(low) & 0xFFFF) | rounded(high) << 16; }

static inline float scale_of(const float *rows, int64_t length, int64_t stride, int64_t width) {
    Floats sizes = splat(0);
    for (int64_t row = 0; row < length; row++)
        for (int i = 0; i < width; i += LANES) sizes = maximum(sizes, magnitude(load(rows + row * stride + i)));
    return largest(sizes) / LEVELS + 1e-30f;
}

// Pairs of neighbours in a row. Rows past `length` repeat the last.
static inline void pair_within(const float *rows, int64_t length, int64_t stride, int64_t width, float scale,
                               int64_t count, int32_t *to) {
    typedef int16_t Shorts __attribute__((vector_size(2 * LANES)));
    for (int64_t row = 0; row < count; row++)
        for (int i = 0; i < width; i += LANES) {
            Floats x = load(rows + smaller(row, length - 1) * stride + i);
            Shorts shorts = __builtin_convertvector(rounded(x * (1 / scale)), Shorts);
            memcpy(to + (row * width + i) / 2, &shorts, sizeof shorts);
        }
}

// Pairs of a number and the one in the next row.
static inline void pair_across(const float *rows, int64_t length, int64_t stride, int64_t width, float scale,
                               int32_t *to) {
    for (int64_t row = 0; row < length; row += 2)
        for (int i = 0; i < width; i += LANES) {
            Floats low = load(rows + row * stride + i), high = load(rows + smaller(row + 1, length - 1) * stride + i);
            Integers pairs = paired(low * (1 / scale), high * (1 / scale));
            memcpy(to + row / 2 * width + i, &pairs, sizeof pairs);
        }
}

// Turn scores * scale into pairs of weights. `scores` needs a spare row.
static inline void soften(Floats (*scores)[VECTORS], int64_t length, float scale, Integers (*weights)[VECTORS]) {
    Floats peaks[VECTORS], totals[VECTORS];
    UNROLL for (int v = 0; v < VECTORS; v++) peaks[v] = splat(-INFINITY), totals[v] = scores[length][v] = splat(0);
    for (int64_t key = 0; key < length; key++)
        UNROLL for (int v = 0; v < VECTORS; v++) peaks[v] = maximum(peaks[v], scores[key][v]);
    for (int64_t key = 0; key < length; key++)
        UNROLL for (int v = 0; v < VECTORS; v++)
            totals[v] += scores[key][v] = exponential((scores[key][v] - peaks[v]) * scale);
    UNROLL for (int v = 0; v < VECTORS; v++) totals[v] = SHARES / totals[v];
    for (int64_t key = 0; key < length; key += 2)
        UNROLL for (int v = 0; v < VECTORS; v++)
            weights[key / 2][v] = paired(scores[key][v] * totals[v], scores[key + 1][v] * totals[v]);
}

// `projected` is [tokens][3][heads][width], with the queries already scaled; `out` is [tokens][heads][width].
// Sequence s is the tokens from starts[s] to starts[s + 1]. `width` is a multiple of LANES, and at most 512.
void attend_within(const float *projected, float *out, const int64_t *starts, int64_t sequences, int64_t heads,
                   int64_t width, int64_t threads) {
    int64_t stride = 3 * heads * width, half = width / 2;
#pragma omp parallel for collapse(2) schedule(dynamic) num_threads(threads)
    for (int64_t sequence = 0; sequence < sequences; sequence++)
        for (int64_t head = 0; head < heads; head++) {
            int64_t start = starts[sequence], length = starts[sequence + 1] - start, couples = (length + 1) / 2;
            const float *queries = projected + start * stride + head * width;
            const float *keys = queries + heads * width, *values = keys + heads * width;
            int32_t key_pairs[length + ROWS][half], value_pairs[couples][width], query_pairs[TILE][half];
            float key_scale = scale_of(keys, length, stride, width), value_scale = scale_of(values, length, stride, width);
            pair_within(keys, length, stride, width, key_scale, length + ROWS, key_pairs[0]);
            pair_across(values, length, stride, width, value_scale, value_pairs[0]);

            Integers tile[half][VECTORS], weights[couples][VECTORS];
            Floats scores[length + ROWS][VECTORS], mixed[width][VECTORS];
            for (int64_t first = 0; first < length; first += TILE) {
                int64_t filled = smaller(TILE, length - first);
                float query_scale = scale_of(queries + first * stride, filled, stride, width);
                pair_within(queries + first * stride, filled, stride, width, query_scale, TILE, query_pairs[0]);
                for (int q = 0; q < TILE; q++)
                    for (int i = 0; i < half; i++) tile[i][q / LANES][q % LANES] = query_pairs[q][i];

                for (int64_t key = 0; key < length; key += ROWS) combine(key_pairs[key], half, 1, tile, half, scores + key);
                soften(scores, length, query_scale * key_scale, weights);
                for (int i = 0; i < width; i += ROWS) combine(value_pairs[0] + i, 1, width, weights, couples, mixed + i);

                for (int q = 0; q < filled; q++) {
                    float *to = out + ((start + first + q) * heads + head) * width;
                    for (int i = 0; i < width; i++) to[i] = mixed[i][q / LANES][q % LANES] * (value_scale / SHARES);
                }
            }
        }
}
