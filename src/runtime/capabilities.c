#include "runtime/capabilities.h"

#include "backend/users_kernel.h"
#include "base/memory.h"
#include "base/quota.h"
#include "base/system.h"
#include "ir/custom.h"

#include <inttypes.h>

enum {
    PHONE_GROUP_SIZE = 64,
    PHONE_LOCAL_BYTES = 16 << 10,
    PHONE_ARGUMENTS = 1024 / 8, /* The least that OpenCL 1.2's full profile allows. */
    /* For users' kernels, where local memory is ordinary memory: each thread takes this much. */
    ORDINARY_LOCAL_BYTES = 16 << 20,
    BUFFER_ALIGNMENT = 16,
    MATCH_SUBGROUP_SIZE = 32,
    SPARE_SHARE = 32, /* Of the host's memory, for the system's tables and for code. */
    /* Touching this much takes a hundred times as long as asking what the process holds. */
    WORTH_MEASURING_BYTES = 8 << 20,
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
    can->max_custom_group_size = (uint32_t)fr__lesser(can->max_custom_group_size, PHONE_GROUP_SIZE);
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

/* OpenCL drivers for processors know nothing of containers. */
static void lower_to_host(fr_capabilities *can)
{
    uint64_t bytes = fr__physical_memory();
    if (can->memory_bytes > bytes) can->memory_bytes = bytes;
    if (can->max_allocation_bytes > bytes) can->max_allocation_bytes = bytes;
}

void fr__limit_capabilities(fr_capabilities *can)
{
    if (!can->is_gpu) lower_to_host(can);
    if (!fr__getenv("FERRULE_CAPABILITIES")) return;
    lower_to_phone(can);
    fr__log("lowered the capabilities of %s to a phone's, as FERRULE_CAPABILITIES asks",
            can->description);
}

fr_error *fr__check_host_room(const fr_capabilities *can, uint64_t held, uint64_t wanted)
{
    if (can->is_gpu) return NULL;
    uint64_t all = fr__physical_memory();
    uint64_t resident = wanted >= WORTH_MEASURING_BYTES ? (uint64_t)fr__resident_memory() : 0;
    uint64_t taken = held > resident ? held : resident;
    if (taken + wanted <= all - all / SPARE_SHARE) return NULL;
    return fr__error(FR_ERROR_NO_MEMORY,
                     "the process holds %" PRIu64
                     " bytes, and its machine or control group has %" PRIu64,
                     taken, all);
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
    case FR_OP_ATOMIC:
    case FR_OP_MODIFY: return can->has_atomics64 || element_bytes(at) < 8 ? NULL : "64-bit atomics";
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

static uint64_t buffer_bytes(const fr_ir *ir, fr_op kind)
{
    uint64_t total = 0;
    for (const fr_instruction *at = ir->code + 1; at < ir->code + ir->count; at++) {
        if (at->op != kind) continue;
        uint64_t bytes = fr__buffer_bytes(at) * element_bytes(at);
        total += (bytes + BUFFER_ALIGNMENT - 1) & -(uint64_t)BUFFER_ALIGNMENT;
    }
    return total;
}

/* With the most that its teams may add. */
static uint64_t local_bytes(const fr_ir *ir)
{
    bool has_teams = false;
    for (const fr_instruction *at = ir->code + 1; at < ir->code + ir->count; at++)
        has_teams |= at->op == FR_OP_TEAM_REDUCE || at->op == FR_OP_TEAM_SCAN;
    return buffer_bytes(ir, FR_OP_LOCAL_BUFFER) +
           (has_teams ? (uint64_t)FR_TEAM_BYTES_AN_ITEM * ir->group_size : 0);
}

/* What an item holds while the others of its group take their turns, where they run one after
 * another: its arrays, and the values that outlive a barrier. Compilers also cut at loops. */
static fr_error *count_held_bytes(const fr_ir *ir, uint64_t *bytes)
{
    bool *is_counted = fr__alloc_zeroed(ir->count, sizeof *is_counted);
    if (!is_counted) return fr__no_memory();
    *bytes = buffer_bytes(ir, FR_OP_PRIVATE_BUFFER);
    for (fr_value value = 1, cut = 0; value < ir->count; value++) {
        const fr_instruction *at = &ir->code[value];
        if (at->op == FR_OP_BARRIER || at->op == FR_OP_REPEAT) cut = value;
        for (size_t i = 0; i < FR_COUNT(at->in); i++) {
            if (at->in[i] >= cut || is_counted[at->in[i]]) continue;
            const fr_instruction *held = &ir->code[at->in[i]];
            is_counted[at->in[i]] = true;
            if (held->op != FR_OP_CONSTANT) *bytes += held->lanes * element_bytes(held);
        }
    }
    fr__free(is_counted);
    return NULL;
}

/* A lockstep kernel was written for the device, so that its excess is our own mistake. */
static fr_error *check_limit(const fr_ir *ir, uint64_t needed, const char *what, uint64_t limit)
{
    fr_error *error = fr__check_need(needed, what, limit);
    if (!error || ir->form != FR_IR_LOCKSTEP) return error;
    return fr__error_append(error, FR_ERROR_INTERNAL, "%s", "");
}

static fr_error *check_memory(const fr_capabilities *can, const fr_ir *ir)
{
    uint64_t room = can->local_memory_bytes;
    if (!room && ir->form != FR_IR_LOCKSTEP) room = ORDINARY_LOCAL_BYTES;
    if (room) FR_TRY(check_limit(ir, local_bytes(ir), "bytes of local memory", room));
    if (ir->form != FR_IR_CUSTOM) return NULL;
    if (can->constant_memory_bytes)
        FR_TRY(check_limit(ir, buffer_bytes(ir, FR_OP_TABLE), "bytes of constant memory",
                           can->constant_memory_bytes));
    if (!can->group_stack_bytes) return NULL;
    uint64_t held = 0;
    FR_TRY(count_held_bytes(ir, &held));
    fr_error *error = check_limit(ir, held * ir->group_size, "bytes of private memory in a group",
                                  can->group_stack_bytes);
    if (!error) return NULL;
    return fr__error_append(error, error->status,
                            "; each of its %u work-items has %" PRIu64 ", so use smaller groups",
                            ir->group_size, held);
}

fr_error *fr__check_kernel(const fr_capabilities *can, const fr_ir *ir)
{
    bool is_ours = ir->form == FR_IR_LOCKSTEP;
    FR_TRY(check_limit(ir, ir->group_size, "work-items in a group",
                       is_ours ? can->max_group_size : can->max_custom_group_size));
    uint64_t words =
        ir->members ? (uint64_t)ir->members * fr__member_words(ir) : ir->argument_count;
    FR_TRY(check_limit(ir, words, is_ours ? "arguments" : "8-byte words of arguments",
                       can->max_arguments));
    FR_TRY(check_memory(can, ir));
    for (fr_value value = 1; value < ir->count; value++) {
        const char *feature = missing_feature(can, &ir->code[value]);
        if (feature)
            return fr__error(is_ours ? FR_ERROR_INTERNAL : FR_ERROR_UNSUPPORTED,
                             "the kernel needs %s, which the device lacks", feature);
    }
    return NULL;
}
