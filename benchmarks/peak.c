// The most int8 multiply-adds that one core can do: the product instructions alone, on registers.

#include <stdint.h>

#define EACH(step) step(0) step(1) step(2) step(3) step(4) step(5) step(6) step(7) step(8) step(9) step(10) step(11)

#ifdef __AVX512VNNI__
enum { BYTES = 64 };
#define PRODUCT(sum) "vpdpbusd %%zmm14, %%zmm15, %%zmm" #sum ";"
#else
enum { BYTES = 32 };
#define PRODUCT(sum) "vpmaddubsw %%ymm14, %%ymm15, %%ymm" #sum ";"
#endif
#define REGISTER(number) "xmm" #number,

// Returns the number of operations, counting a multiply-add as two.
int64_t spin(int64_t rounds) {
    for (int64_t round = 0; round < rounds; round++) __asm__ volatile(EACH(PRODUCT) : : : EACH(REGISTER) "cc");
    return rounds * 12 * BYTES * 2;
}
