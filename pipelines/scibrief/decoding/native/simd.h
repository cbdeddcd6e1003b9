// Small AVX2 helpers that the kernels share.
#pragma once

#include <immintrin.h>
#include <stdint.h>

#define UNROLL _Pragma("GCC unroll 16")

static inline int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

static inline __m256 splat(float value) { return _mm256_set1_ps(value); }

static inline float largest(__m256 x) {
    x = _mm256_max_ps(x, _mm256_permute2f128_ps(x, x, 1));
    x = _mm256_max_ps(x, _mm256_permute_ps(x, 0x4E));
    return _mm256_max_ps(x, _mm256_permute_ps(x, 0xB1))[0];
}

static inline float total_of(__m256 x) {
    x += _mm256_permute2f128_ps(x, x, 1);
    x += _mm256_permute_ps(x, 0x4E);
    return (x + _mm256_permute_ps(x, 0xB1))[0];
}

// e^x to about four digits. The clamp keeps later products clear of slow subnormal numbers.
static inline __m256 exponential(__m256 x) {
    x = _mm256_min_ps(_mm256_max_ps(x, splat(-50.0f)), splat(50.0f));
    __m256i twos = _mm256_cvtps_epi32(x * 1.44269504f);
    __m256 rest = x - _mm256_cvtepi32_ps(twos) * 0.69314718f;
    __m256 series = 1.0f + rest * (1.0f + rest * (0.5f + rest * (1.0f / 6 + rest * (1.0f / 24))));
    return _mm256_castsi256_ps(_mm256_add_epi32(_mm256_castps_si256(series), _mm256_slli_epi32(twos, 23)));
}
