#include "runtime/capabilities.h"

#include "base/system.h"

#include <inttypes.h>

enum {
    PHONE_GROUP_SIZE = 64,
    PHONE_LOCAL_BYTES = 16 << 10,
    PHONE_ARGUMENTS = 1024 / 8, /* The least that OpenCL 1.2's full profile allows. */
    LOCAL_ALIGNMENT = 16,
    MATCH_SUBGROUP_SIZE = 32,
};

/* The disk cache needs no telling: its key has the source, which shows all that these change. */
static void lower_to_phone(fr_capabilities *can)
{
    can->has_float64 = false;
    can->has_atomics64 = false;
    can->has_narrow_floats = false;
    can->starts_groups_in_order = false;
    can->subgroup_size = 0;
    can->max_group_size = (uint32_t)fr__lesser(can->max_group_size, PHONE_GROUP_SIZE);
    can->max_arguments = (uint32_t)fr__lesser(can->max_arguments, PHONE_ARGUMENTS);
    if (fr__has_local_room(can, PHONE_LOCAL_BYTES)) can->local_memory_bytes = PHONE_LOCAL_BYTES;
}

fr_error *fr__check_capability_switch(void)
{
    const char *name = fr__getenv("FERRULE_CAPABILITIES");
    if (!name || strcmp(name, "phone") == 0) return NULL;
    return fr__error(FR_ERROR_ARGUMENT,
                     "FERRULE_CAPABILITIES is \"%.64s\"; set it to phone, or unset it", name);
}

void fr__limit_capabilities(fr_capabilities *can)
{
    if (!fr__getenv("FERRULE_CAPABILITIES")) return;
    lower_to_phone(can);
    fr__log("lowered the capabilities of %s to a phone's, as FERRULE_CAPABILITIES asks",
            can->description);
}

static uint64_t element_bytes(const fr_instruction *at)
{
    return at->type < FR_DTYPE_COUNT ? fr__dtypes[at->type].size : 0;
}

/* What the instruction needs and the device lacks, or NULL. */
static const char *missing_feature(const fr_capabilities *can, const fr_instruction *at)
{
    if (at->type == FR_FLOAT64 && !can->has_float64) return "float64";
    switch (at->op) {
    case FR_OP_SHUFFLE: return can->subgroup_size ? NULL : "subgroups";
    case FR_OP_MATCH: return can->subgroup_size == MATCH_SUBGROUP_SIZE ? NULL : "subgroups of 32";
    case FR_OP_ATOMIC: return can->has_atomics64 || element_bytes(at) < 8 ? NULL : "64-bit atomics";
    case FR_OP_AWAIT:
        if (!can->starts_groups_in_order) return "groups that start in order";
        return can->has_atomics64 ? NULL : "64-bit atomics";
    default: break;
    }
    bool is_narrow = at->op == FR_OP_TO_BFLOAT || at->op == FR_OP_HALF_FMA ||
                     at->op == FR_OP_BFLOAT_FMA || at->combine == FR_OP_TO_HALF ||
                     at->combine == FR_OP_TO_BFLOAT;
    return is_narrow && !can->has_narrow_floats ? "half-precision instructions" : NULL;
}

/* With the most that its teams may add. */
static uint64_t local_bytes(const fr_ir *ir)
{
    uint64_t bytes = 0;
    bool has_teams = false;
    for (const fr_instruction *at = ir->code + 1; at < ir->code + ir->count; at++) {
        has_teams |= at->op == FR_OP_TEAM_REDUCE || at->op == FR_OP_TEAM_SCAN;
        if (at->op != FR_OP_LOCAL_BUFFER) continue;
        bytes += (at->bits * element_bytes(at) + LOCAL_ALIGNMENT - 1) & -(uint64_t)LOCAL_ALIGNMENT;
    }
    return bytes + (has_teams ? (uint64_t)FR_TEAM_BYTES_AN_ITEM * ir->group_size : 0);
}

static fr_error *refuse(uint64_t needed, const char *what, uint64_t limit)
{
    return fr__error(FR_ERROR_INTERNAL,
                     "a kernel needs %" PRIu64 " %s, and the device's limit is %" PRIu64, needed,
                     what, limit);
}

fr_error *fr__check_kernel(const fr_capabilities *can, const fr_ir *ir)
{
    if (ir->group_size > can->max_group_size)
        return refuse(ir->group_size, "work-items in a group", can->max_group_size);
    uint64_t words =
        ir->members ? (uint64_t)ir->members * fr__member_words(ir) : ir->argument_count;
    if (words > can->max_arguments) return refuse(words, "arguments", can->max_arguments);
    uint64_t bytes = local_bytes(ir);
    if (!fr__has_local_room(can, bytes))
        return refuse(bytes, "bytes of local memory", can->local_memory_bytes);
    for (fr_value value = 1; value < ir->count; value++) {
        const char *feature = missing_feature(can, &ir->code[value]);
        if (feature)
            return fr__error(FR_ERROR_INTERNAL, "a kernel needs %s, which the device lacks",
                             feature);
    }
    return NULL;
}
