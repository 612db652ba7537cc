/* What the processor can do, and the modes of its floating-point unit. */
#ifndef FR_BASE_PROCESSOR_H
#define FR_BASE_PROCESSOR_H

#include <fenv.h>
#include <stdbool.h>
#include <stdint.h>

/* Each level includes those before it. */
typedef enum {
    FR_SIMD_BASELINE, /* SSE2 on x86-64, NEON on AArch64. */
    FR_SIMD_AVX2,     /* With FMA and F16C. */
    FR_SIMD_AVX512,   /* F, BW, DQ and VL. */
} fr_simd;

/* Function attributes that allow each level's instructions. */
#define FR_TARGET_AVX2 __attribute__((target("avx2,fma,f16c")))
#define FR_TARGET_AVX512 __attribute__((target("avx2,fma,f16c,avx512f,avx512bw,avx512dq,avx512vl")))

/* The highest level that both the processor and the system support. */
fr_simd fr__simd_level(void);

typedef struct {
    bool is_replaced; /* Then `environment` is the host's; otherwise only `status` is saved. */
    uint64_t status;
    fenv_t environment;
} fr_float_modes;

/* Gives this thread IEEE 754's defaults: round to nearest, keep subnormals, never trap. Restoring
 * also puts back the exception flags. Both take nanoseconds if the modes were the defaults. */
void fr__float_modes_reset(fr_float_modes *saved);
void fr__float_modes_restore(const fr_float_modes *saved);

/* Tells the processor that this thread is spinning. */
static inline void fr__relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

#endif
