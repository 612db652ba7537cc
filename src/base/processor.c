#include "base/processor.h"

#if defined(__x86_64__)

#include <cpuid.h>
#include <stdatomic.h>

static bool has_all(unsigned bits, unsigned wanted)
{
    return (bits & wanted) == wanted;
}

static fr_simd ask_for_level(void)
{
    enum { SAVES_YMM = 0x06, SAVES_ZMM = 0xe6 };
    unsigned a, b, c, d, saved;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !has_all(c, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C))
        return FR_SIMD_BASELINE;
    __asm__("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    if (!__get_cpuid_count(7, 0, &a, &b, &c, &d) || !has_all(b, bit_AVX2) ||
        !has_all(saved, SAVES_YMM))
        return FR_SIMD_BASELINE;
    bool has_avx512 = has_all(b, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL);
    return has_avx512 && has_all(saved, SAVES_ZMM) ? FR_SIMD_AVX512 : FR_SIMD_AVX2;
}

/* Asking takes tens of microseconds in a virtual machine. */
fr_simd fr__simd_level(void)
{
    static atomic_int level = -1;
    if (level < 0) level = (int)ask_for_level();
    return (fr_simd)level;
}

static uint64_t read_status(void)
{
    return __builtin_ia32_stmxcsr();
}

static void write_status(uint64_t status)
{
    __builtin_ia32_ldmxcsr((unsigned)status);
}

static bool has_default_modes(uint64_t status)
{
    enum { SSE_FLAGS = 0x3f, SSE_DEFAULT = 0x1f80, X87_DEFAULT = 0x37f };
    uint16_t x87; /* libm raises some exceptions there. */
    __asm__ volatile("fnstcw %0" : "=m"(x87));
    return (status & ~(uint64_t)SSE_FLAGS) == SSE_DEFAULT && x87 == X87_DEFAULT;
}

#else

fr_simd fr__simd_level(void)
{
    return FR_SIMD_BASELINE;
}

static uint64_t read_status(void)
{
    uint64_t status = 0;
#if defined(__aarch64__)
    __asm__ volatile("mrs %0, fpsr" : "=r"(status));
#endif
    return status;
}

static void write_status(uint64_t status)
{
    (void)status;
#if defined(__aarch64__)
    __asm__ volatile("msr fpsr, %0" : : "r"(status));
#endif
}

static bool has_default_modes(uint64_t status)
{
    (void)status;
    uint64_t control = 1; /* Where it cannot be read, assume the worst. */
#if defined(__aarch64__)
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
#endif
    return control == 0;
}

#endif

void fr__float_modes_reset(fr_float_modes *saved)
{
    saved->status = read_status();
    saved->is_replaced = !has_default_modes(saved->status);
    if (!saved->is_replaced) return;
    fegetenv(&saved->environment);
    fesetenv(FE_DFL_ENV);
}

void fr__float_modes_restore(const fr_float_modes *saved)
{
    if (saved->is_replaced)
        fesetenv(&saved->environment);
    else if (read_status() != saved->status)
        write_status(saved->status);
}
