// An encoder's self-attention, in sequences laid end to end.
//
// Each lane holds one query. So keys and values are read where they lie, a number at a time, and
// the softmax needs no sums across a register.

#include <math.h>

#include "simd.h"

enum { ROWS = 4, VECTORS = 2, TILE = VECTORS * LANES };

// out[r] = the sum over i < depth of rows[r][i * step] * tile[i]
static inline void combine(const float *rows[ROWS], int64_t step, const Floats (*tile)[VECTORS], int64_t depth,
                           Floats (*out)[VECTORS]) {
    Floats sums[ROWS][VECTORS] = {0};
    for (int64_t i = 0; i < depth; i++)
        UNROLL for (int r = 0; r < ROWS; r++)
            UNROLL for (int v = 0; v < VECTORS; v++) sums[r][v] += tile[i][v] * rows[r][i * step];
    UNROLL for (int r = 0; r < ROWS; r++)
        UNROLL for (int v = 0; v < VECTORS; v++) out[r][v] = sums[r][v];
}

// `projected` is [tokens][3][heads][width], with the queries already scaled; `out` is [tokens][heads][width].
// Sequence s is the tokens from starts[s] to starts[s + 1]. `width` is a multiple of ROWS.
void attend_within(const float *projected, float *out, const int64_t *starts, int64_t sequences, int64_t heads,
                   int64_t width, int64_t threads) {
    int64_t stride = 3 * heads * width;
#pragma omp parallel for collapse(2) schedule(dynamic) num_threads(threads)
    for (int64_t sequence = 0; sequence < sequences; sequence++)
        for (int64_t head = 0; head < heads; head++) {
            int64_t start = starts[sequence], length = starts[sequence + 1] - start;
            const float *queries = projected + start * stride + head * width;
            const float *keys = queries + heads * width, *values = keys + heads * width, *rows[ROWS];
            Floats tile[width][VECTORS], scores[length + ROWS][VECTORS];
            float(*lanes)[TILE] = (float(*)[TILE])tile;

            for (int64_t first = 0; first < length; first += TILE) {
                int64_t filled = smaller(TILE, length - first);
                for (int q = 0; q < TILE; q++)
                    for (int i = 0; i < width; i++) lanes[i][q] = queries[(first + smaller(q, filled - 1)) * stride + i];
                for (int64_t key = 0; key < length; key += ROWS) {
                    UNROLL for (int r = 0; r < ROWS; r++) rows[r] = keys + smaller(key + r, length - 1) * stride;
                    combine(rows, 1, tile, width, scores + key);
                }

                Floats shares[VECTORS];
                for (int v = 0; v < VECTORS; v++) {
                    Floats peak = splat(-INFINITY), total = splat(0);
                    for (int64_t key = 0; key < length; key++) peak = maximum(peak, scores[key][v]);
                    for (int64_t key = 0; key < length; key++) total += scores[key][v] = exponential(scores[key][v] - peak);
                    shares[v] = 1.0f / total;
                }

                for (int i = 0; i < width; i += ROWS) {
                    UNROLL for (int r = 0; r < ROWS; r++) rows[r] = values + i + r;
                    combine(rows, stride, scores, length, tile + i);
                    UNROLL for (int r = 0; r < ROWS; r++)
                        UNROLL for (int v = 0; v < VECTORS; v++) tile[i + r][v] *= shares[v];
                }
                for (int q = 0; q < filled; q++)
                    for (int i = 0; i < width; i++) out[((start + first + q) * heads + head) * width + i] = lanes[i][q];
            }
        }
}
