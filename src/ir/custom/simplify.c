/* Each step makes work for the others, so they take turns until nothing changes. */
#include "base/hash.h"
#include "ir/custom/passes.h"

/* Every round gives a right kernel, so this only bounds the time. */
enum { MAX_ROUNDS = 8 };

static const struct {
    const char *name;
    void (*run)(fr_custom_rewrite *rewrite);
} steps[] = {
    {"forward_values", fr__forward_values},
    {"promote_buffers", fr__promote_buffers},
    {"flatten_branches", fr__flatten_branches},
    {"prune_code", fr__prune_code},
};

static uint64_t fingerprint(const fr_ir *ir)
{
    return fr__hash_bytes(0, ir->code, ir->count * sizeof *ir->code);
}

fr_error *fr__custom_simplify(fr_ir *ir)
{
    for (int round = 0; round < MAX_ROUNDS; round++) {
        uint64_t before = fingerprint(ir);
        for (size_t i = 0; i < FR_COUNT(steps); i++)
            FR_TRY(fr__custom_rewrite(ir, steps[i].name, steps[i].run, NULL));
        if (fingerprint(ir) == before) break;
    }
    return NULL;
}
