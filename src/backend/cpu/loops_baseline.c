#define TARGET
#define VECTOR_BYTES 16
#define TABLE fr__baseline_loops
#if defined(__x86_64__)
#define TABLE_NAME "SSE2"
#define ISA FR_ISA_PORTABLE
#elif defined(__aarch64__)
#define TABLE_NAME "NEON"
#define ISA FR_ISA_NEON
#else
#define TABLE_NAME "portable C"
#define ISA FR_ISA_PORTABLE
#endif
#include "backend/cpu/loop_bodies.h"
