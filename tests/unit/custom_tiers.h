/* Running a custom kernel on both of the CPU's tiers. */
#ifndef FR_TESTS_UNIT_CUSTOM_TIERS_H
#define FR_TESTS_UNIT_CUSTOM_TIERS_H

#include "backend/backend.h"
#include "backend/cpu/compiler.h"
#include "backend/cpu/cpu.h"
#include "backend/cpu/tier.h"
#include "ir/custom.h"
#include "support/test.h"

#include <inttypes.h>
#include <stdlib.h>

/* Each kernel costs a build, so the default level takes a sample. */
static inline bool is_full(void)
{
    const char *level = getenv("FERRULE_TEST_LEVEL");
    return level && strcmp(level, "full") == 0;
}

static inline bool has_compiler(void)
{
    if (!fr__has_compiler()) test_skip("there is no C compiler");
    return fr__has_compiler();
}

static inline uint64_t word_for(const void *pointer)
{
    return (uintptr_t)pointer;
}

static inline bool works(fr_error *error)
{
    bool passed = CHECK_THAT(!error, "%s", error ? error->message : "");
    fr__error_release(error);
    return passed;
}

static inline int best_level(void)
{
    return (int)fr__simd_level();
}

static inline void *load_at_level(const fr_ir *ir, int level)
{
    void *kernel = NULL;
    works(fr__cpu_backend.load(fr__cpu_context((fr_simd)level), ir, NULL, &kernel));
    return kernel;
}

static inline fr_value global_buffer(fr_ir_builder *b, uint64_t word)
{
    return fr__ir_add(b, (fr_instruction){FR_OP_BUFFER, FR_UINT8, .bits = word});
}

/* Element `index` of an array of `size`-byte elements that begins at `start`. It is not checked. */
static inline fr_byte_address place(fr_ir_builder *b, fr_value buffer, int64_t start,
                                    fr_value index, int64_t size)
{
    fr_value offset = fr__ir_with(b, FR_OP_MUL, fr__ir_cast(b, FR_INT64, index), size);
    return (fr_byte_address){buffer, .offset = fr__ir_with(b, FR_OP_ADD, offset, start)};
}

enum { INTERPRETED, COMPILED, TIERS };

/* Fills in the words of the report. */
static inline fr_report launch_on(int tier, void *kernel, uint32_t groups, uint64_t *words)
{
    fr_report report = {0};
    words[FR_WORD_REPORT] = word_for(&report);
    words[FR_WORD_REPORT + 1] = sizeof report;
    fr__set_tier_policy(tier == COMPILED ? FR_TIER_ALWAYS : FR_TIER_NEVER);
    works(fr__cpu_backend.launch(NULL, kernel, groups, words));
    words[FR_WORD_REPORT] = 0;
    return report;
}

/* Unloads a kernel, which must have been given code since `loaded` were counted. */
static inline void unload_compiled(void *kernel, uint64_t loaded)
{
    CHECK_THAT(fr__count_tiers().loaded == loaded + 1, "the kernel was not compiled");
    fr__cpu_backend.unload(NULL, kernel);
}

static inline bool reports_agree(const fr_report r[TIERS])
{
    return CHECK_THAT(!memcmp(&r[0], &r[1], sizeof *r),
                      "mishap, site, item and offset are %u %u %u %" PRId64
                      " interpreted, and %u %u %u %" PRId64 " compiled",
                      r[0].mishap, r[0].site, r[0].item, r[0].offset, r[1].mishap, r[1].site,
                      r[1].item, r[1].offset);
}

#endif
