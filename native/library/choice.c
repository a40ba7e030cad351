/* Chooses among the library's back ends by what the processor has. */
#include <stdatomic.h>

#include "backends.h"
#include "library.h"
#include "sikem4.h"

#ifdef __x86_64__
#include <cpuid.h>

/* Bits of EBX in leaf 7 of CPUID. */
#define BMI2       bit_BMI2
#define ADX        bit_ADX
#define AVX512F    bit_AVX512F
#define AVX512DQ   bit_AVX512DQ
#define AVX512BW   bit_AVX512BW
#define AVX512VL   bit_AVX512VL
#define AVX512IFMA bit_AVX512IFMA

#define AVX512_STATE 0xE6U /* in XCR0: the XMM, YMM, mask and ZMM registers */

static int system_saves_avx512(void)
{
    unsigned eax, ebx, ecx, edx;

    if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || !(ecx & bit_OSXSAVE)) {
        return 0;
    }
    __asm__ volatile("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0));
    return (eax & AVX512_STATE) == AVX512_STATE;
}

static unsigned features(void)
{
    unsigned eax, ebx, ecx, edx;

    if (!__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx)) {
        return 0;
    }
    return system_saves_avx512() ? ebx : ebx & ~(unsigned)AVX512F;
}
#else
static unsigned features(void)
{
    return 0;
}
#endif

#define NAME(backend, name, needs)  name,
#define NEEDS(backend, name, needs) needs,

size_t sikem4_choice(void)
{
    static const unsigned needs[] = {BACKENDS(NEEDS)}; /* the last is 0 */
    static atomic_size_t remembered;                   /* one more than the index: CPUID is slow in a virtual machine */
    size_t place = atomic_load_explicit(&remembered, memory_order_relaxed);

    if (place == 0) {
        const unsigned lacking = ~features();

        while (needs[place++] & lacking) {
        }
        atomic_store_explicit(&remembered, place, memory_order_relaxed);
    }
    return place - 1;
}

const char *sikem4_backend(void)
{
    static const char *const names[] = {BACKENDS(NAME)};

    return names[sikem4_choice()];
}
