/* Linked into a program, this has the CPU compile each kernel before its first launch. */
#include "backend/cpu/tier.h"

__attribute__((constructor)) static void compile_always(void)
{
    fr__set_tier_policy(FR_TIER_ALWAYS);
}
