// The logits of each article's own tokens, straight from an int8 copy of the whole vocabulary.

#include "simd.h"

enum { MOST_STATES = 5, AHEAD = 4 };

// `count` is a constant at each call, so that the sums stay in registers.
INLINE void score_row(int count, const int8_t *row, float scale, const float *states, int64_t width, float *out,
                      int64_t out_stride) {
    Floats sums[MOST_STATES][2] = {0};
    for (int64_t i = 0; i < width; i += 2 * LANES)
        UNROLL for (int v = 0; v < 2; v++) {
            Floats weights = load_bytes(row + i + v * LANES);
            UNROLL for (int s = 0; s < count; s++) sums[s][v] += weights * load(states + s * width + i + v * LANES);
        }
    UNROLL for (int s = 0; s < count; s++) out[s * out_stride] = total_of(sums[s][0] + sums[s][1]) * scale;
}

// out[articles][beams][columns] = states[articles][beams][width] times the rows that tokens[articles][columns]
// names. An article's tokens end at the first 0, and the rest of `out` is left as it is.
void score_tokens(const int8_t *table, const float *scales, const int64_t *tokens, const float *states, float *out,
                  int64_t articles, int64_t beams, int64_t columns, int64_t width, int64_t threads) {
#pragma omp parallel for num_threads(threads)
    for (int64_t article = 0; article < articles; article++) {
        const int64_t *own = tokens + article * columns;
        for (int64_t column = 0; column < columns && own[column]; column++) {
            const int8_t *row = table + own[column] * width;
            const int8_t *upcoming = table + own[smaller(column + AHEAD, columns - 1)] * width;
            for (int64_t i = 0; i < width; i += 64) __builtin_prefetch(upcoming + i);
            for (int64_t beam = article * beams, left = beams; left > 0;) {
                const float *from = states + beam * width;
                float *to = out + beam * columns + column, scale = scales[own[column]];
                int taken = left >= MOST_STATES ? MOST_STATES : left >= 2 ? 2 : 1;
                if (taken == MOST_STATES) score_row(MOST_STATES, row, scale, from, width, to, columns);
                else if (taken == 2) score_row(2, row, scale, from, width, to, columns);
                else score_row(1, row, scale, from, width, to, columns);
                beam += taken, left -= taken;
            }
        }
    }
}
