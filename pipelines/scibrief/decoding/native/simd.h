// Vectors as wide as the build allows: AVX-512, or else AVX2.
#pragma once

#include <immintrin.h>
#include <stdint.h>
#include <string.h>

#define UNROLL _Pragma("GCC unroll 16")
#define INLINE static inline __attribute__((always_inline))

#ifdef __AVX512F__
enum { LANES = 16 };
typedef __m512 Floats;
#define INTRINSIC(name) _mm512_##name

static inline float largest(Floats x) { return _mm512_reduce_max_ps(x); }
static inline float total_of(Floats x) { return _mm512_reduce_add_ps(x); }
#else
enum { LANES = 8 };
typedef __m256 Floats;
#define INTRINSIC(name) _mm256_##name

static inline float largest(Floats x) {
    x = _mm256_max_ps(x, _mm256_permute2f128_ps(x, x, 1));
    x = _mm256_max_ps(x, _mm256_permute_ps(x, 0x4E));
    return _mm256_max_ps(x, _mm256_permute_ps(x, 0xB1))[0];
}

static inline float total_of(Floats x) {
    x += _mm256_permute2f128_ps(x, x, 1);
    x += _mm256_permute_ps(x, 0x4E);
    return (x + _mm256_permute_ps(x, 0xB1))[0];
}
#endif

typedef int32_t Integers __attribute__((vector_size(4 * LANES)));
typedef int8_t Bytes __attribute__((vector_size(LANES)));

static inline int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

static inline Floats splat(float value) { return INTRINSIC(set1_ps)(value); }
static inline Floats load(const float *from) { return INTRINSIC(loadu_ps)(from); }
static inline void save(float *to, Floats x) { INTRINSIC(storeu_ps)(to, x); }
static inline Floats maximum(Floats a, Floats b) { return INTRINSIC(max_ps)(a, b); }
static inline Integers rounded(Floats x) { return (Integers)INTRINSIC(cvtps_epi32)(x); }

static inline Floats magnitude(Floats x) { return maximum(x, -x); }

// Each lane of `pairs` holds two 16-bit integers, as `pair` does. Both products are added to the lane's sum.
static inline Integers add_pair_products(Integers sums, Integers pairs, int32_t pair) {
#ifdef __AVX512VNNI__
    __asm__("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(pairs), "v"(_mm512_set1_epi32(pair)));
    return sums;
#else
    return sums + (Integers)_mm256_madd_epi16((__m256i)pairs, _mm256_set1_epi32(pair));
#endif
}

static inline Floats clamp(Floats x, float limit) {
    return INTRINSIC(min_ps)(maximum(x, splat(-limit)), splat(limit));
}

static inline Floats load_bytes(const int8_t *from) {
    __m128i bytes = LANES == 16 ? _mm_loadu_si128((const __m128i *)from) : _mm_loadl_epi64((const __m128i *)from);
    return INTRINSIC(cvtepi32_ps)(INTRINSIC(cvtepi8_epi32)(bytes));
}

static inline void save_bytes(int8_t *to, Integers x) {
    Bytes bytes = __builtin_convertvector(x, Bytes);
    memcpy(to, &bytes, sizeof bytes);
}

static inline int32_t four_bytes(const void *from) {
    int32_t word;
    memcpy(&word, from, 4);
    return word;
}

// e^x to about four digits. The clamp keeps later products clear of slow subnormal numbers.
static inline Floats exponential(Floats x) {
    x = clamp(x, 50.0f);
    Integers twos = rounded(x * 1.44269504f);
    Floats rest = x - __builtin_convertvector(twos, Floats) * 0.69314718f;
    Floats series = 1.0f + rest * (1.0f + rest * (0.5f + rest * (1.0f / 6 + rest * (1.0f / 24))));
    return (Floats)((Integers)series + (twos << 23));
}
