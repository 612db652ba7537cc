/* The verifier. Each check returns the rule that an instruction breaks, or NULL. */
#include "base/memory.h"
#include "ir/custom.h"
#include "ir/print.h"
#include "ir/verifier.h"

/* What an instruction's result can be used as. Bits, so that a set of roles is a mask. */
enum { ABSENT = 1, SCALAR = 2, VECTOR = 4, MEMORY = 8, CELL = 16, REGION = 32, NO_RESULT = 64 };

static bool is_pow2(uint64_t n)
{
    return n && !(n & (n - 1));
}

static bool is_register_type(fr_dtype type)
{
    return fr__is_dtype(type) && fr__is_kind(type, FR_ON_ALL) && !fr__is_half(type);
}

static bool is_index_type(fr_dtype type)
{
    return type == FR_INT32 || type == FR_INT64;
}

static const fr_instruction *operand(const fr_verifier *v, const fr_instruction *at, int i)
{
    return &v->ir->code[at->in[i]];
}

static unsigned role_of(const fr_instruction *at)
{
    switch (at->op) {
    case FR_OP_NONE: return ABSENT;
    case FR_OP_BUFFER:
    case FR_OP_LOCAL_BUFFER:
    case FR_OP_PRIVATE_BUFFER:
    case FR_OP_TABLE:
    case FR_OP_REFERENT: return MEMORY;
    case FR_OP_VARIABLE: return CELL;
    case FR_OP_IF:
    case FR_OP_BLOCK:
    case FR_OP_REPEAT: return REGION;
    case FR_OP_WRITE:
    case FR_OP_LEAVE:
    case FR_OP_FENCE:
    case FR_OP_STORE:
    case FR_OP_ATOMIC:
    case FR_OP_SET:
    case FR_OP_END:
    case FR_OP_BARRIER: return NO_RESULT;
    default: return at->lanes == 1 ? SCALAR : VECTOR;
    }
}

static unsigned roles_allowed(const fr_instruction *at, int i)
{
    static const uint8_t roles[FR_OP_COUNT][4] = {
        [FR_OP_CAST] = {SCALAR},
        [FR_OP_BITCAST] = {SCALAR},
        [FR_OP_FROM_HALF] = {SCALAR},
        [FR_OP_TO_HALF] = {SCALAR},
        [FR_OP_TO_BFLOAT] = {SCALAR},
        [FR_OP_HALF_FMA] = {SCALAR, SCALAR, SCALAR},
        [FR_OP_BFLOAT_FMA] = {SCALAR, SCALAR, SCALAR},
        [FR_OP_AWAIT] = {MEMORY, SCALAR, SCALAR | ABSENT},
        [FR_OP_LOAD] = {MEMORY, SCALAR, SCALAR | ABSENT},
        [FR_OP_STORE] = {MEMORY, SCALAR, SCALAR | ABSENT, SCALAR | VECTOR},
        [FR_OP_ATOMIC] = {MEMORY, SCALAR, SCALAR | ABSENT, SCALAR},
        [FR_OP_EXTRACT] = {VECTOR},
        [FR_OP_VARIABLE] = {SCALAR},
        [FR_OP_GET] = {CELL},
        [FR_OP_SET] = {CELL, SCALAR},
        [FR_OP_LOOP] = {SCALAR, SCALAR, SCALAR},
        [FR_OP_END] = {SCALAR | REGION},
        [FR_OP_SHUFFLE] = {SCALAR, SCALAR},
        [FR_OP_MATCH] = {SCALAR},
        [FR_OP_POPCOUNT] = {SCALAR},
        [FR_OP_TEAM_REDUCE] = {SCALAR},
        [FR_OP_TEAM_SCAN] = {SCALAR},
        [FR_OP_IF] = {SCALAR},
        [FR_OP_LEAVE] = {REGION},
        [FR_OP_REFERENCE] = {MEMORY},
        [FR_OP_REFERENT] = {SCALAR},
        [FR_OP_READ] = {MEMORY, SCALAR, SCALAR | ABSENT},
        [FR_OP_WRITE] = {MEMORY, SCALAR, SCALAR | ABSENT, SCALAR | VECTOR},
        [FR_OP_MODIFY] = {MEMORY, SCALAR, SCALAR | ABSENT, SCALAR | VECTOR},
        [FR_OP_CALL] = {SCALAR, SCALAR | ABSENT},
    };
    int scalars = at->op == FR_OP_PACK ? at->lanes : fr__ops[at->op].arity;
    if (i < scalars) return SCALAR;
    return roles[at->op][i] ? roles[at->op][i] : ABSENT;
}

static const char *check_operands(const fr_verifier *v, fr_value value)
{
    const fr_instruction *at = &v->ir->code[value];
    for (int i = 0; i < (int)FR_COUNT(at->in); i++) {
        NEED(at->in[i] < value, "an operand must come earlier");
        unsigned role = role_of(operand(v, at, i)), allowed = roles_allowed(at, i);
        NEED(role != ABSENT || (allowed & ABSENT), "an operand is missing");
        NEED(role == ABSENT || allowed != ABSENT, "there are too many operands");
        NEED(role != MEMORY || allowed == MEMORY, "a buffer is only the target of accesses");
        NEED(role != CELL || allowed == CELL, "only get and set name a variable");
        NEED(role & allowed, "an operand is the wrong kind of thing");
        const fr_verified_value *facts = &v->facts[at->in[i]];
        NEED(!facts->has_ended && !v->facts[facts->region].has_ended,
             "an operand comes from a branch or loop that has ended");
    }
    return NULL;
}

static const char *check_result(const fr_instruction *at)
{
    if (at->op == FR_OP_END || at->op == FR_OP_BARRIER || at->op == FR_OP_LEAVE ||
        at->op == FR_OP_FENCE || role_of(at) == REGION)
        NEED(at->type == 0, "it can have no type");
    else
        NEED(is_register_type(at->type), "the type is not one of the IR's");
    if (at->lanes == 1) return at->op == FR_OP_PACK ? "a vector has 2 or 4 lanes" : NULL;
    NEED(at->op == FR_OP_LOAD || at->op == FR_OP_STORE || at->op == FR_OP_READ ||
             at->op == FR_OP_WRITE || at->op == FR_OP_PACK,
         "only pack and plain accesses have lanes");
    NEED(at->lanes == 2 || at->lanes == 4, "a vector has 2 or 4 lanes");
    NEED(at->type != FR_BOOL, "there are no vectors of bool");
    NEED(at->lanes * fr__dtypes[at->type].size <= 16, "a vector has at most 16 bytes");
    return NULL;
}

static const char *check_same_types(const fr_verifier *v, const fr_instruction *at, int first,
                                    fr_dtype type)
{
    for (int i = first; i < (int)FR_COUNT(at->in); i++)
        NEED(!at->in[i] || operand(v, at, i)->type == type, "the types differ");
    return NULL;
}

static const char *check_arithmetic(const fr_verifier *v, const fr_instruction *at)
{
    int first = at->op == FR_OP_SELECT;
    fr_dtype type = operand(v, at, first)->type;
    NEED(!first || operand(v, at, 0)->type == FR_BOOL, "a predicate must be bool");
    NEED(fr__is_kind(type, fr__ops[at->op].kinds) && (at->op != FR_OP_MULHI || type == FR_UINT32),
         "the operation does not take this type");
    NEED(at->type == (fr__is_comparison(at->op) ? FR_BOOL : type), "the result has the wrong type");
    return check_same_types(v, at, first, type);
}

static const char *check_argument(fr_verifier *v, const fr_instruction *at)
{
    NEED(at->type != FR_BOOL, "an argument cannot be bool");
    NEED(at->bits < v->ir->argument_count, "the argument number is out of range");
    NEED(!v->namer[at->bits], "the argument is named twice");
    v->namer[at->bits] = (fr_value)(at - v->ir->code);
    return NULL;
}

static const char *check_atomic(const fr_verifier *v, const fr_instruction *at)
{
    NEED(operand(v, at, 0)->op == FR_OP_BUFFER ||
             (at->combine == FR_OP_ADD && at->type == FR_UINT32),
         "this atomic is for global memory");
    bool adds = at->combine == FR_OP_ADD && fr__dtypes[at->type].size >= 4;
    bool flags = (at->combine == FR_OP_MAX || at->combine == FR_OP_NONE) && at->type == FR_INT32;
    NEED(adds || flags, "there is no such atomic");
    return NULL;
}

static const char *check_access(const fr_verifier *v, const fr_instruction *at)
{
    const fr_instruction *index = operand(v, at, 1), *stored = operand(v, at, 3);
    NEED(operand(v, at, 0)->type == at->type, "the buffer holds another type");
    NEED(is_index_type(index->type), "an index must be int32 or int64");
    NEED(!at->in[2] || operand(v, at, 2)->type == FR_BOOL, "a predicate must be bool");
    NEED(is_pow2(at->alignment), "the alignment must be a power of two");
    NEED(at->alignment >= at->lanes && at->displacement % at->lanes == 0,
         "a vector must be aligned to its size");
    NEED(!at->in[3] || (stored->type == at->type && stored->lanes == at->lanes),
         "the value written has another type");
    NEED(at->op != FR_OP_AWAIT || (at->type == FR_UINT64 && operand(v, at, 0)->op == FR_OP_BUFFER),
         "only a global uint64 can be awaited");
    return at->op == FR_OP_ATOMIC ? check_atomic(v, at) : NULL;
}

static const char *check_loop(const fr_verifier *v, const fr_instruction *at)
{
    const fr_instruction *step = operand(v, at, 2);
    NEED(is_index_type(at->type), "a counter must be int32 or int64");
    NEED(step->op != FR_OP_CONSTANT ||
             (step->bits > 0 && step->bits <= fr__identity_bits(FR_OP_MIN, at->type)),
         "the step must be positive");
    return check_same_types(v, at, 0, at->type);
}

static const char *check_team(const fr_verifier *v, const fr_instruction *at)
{
    fr_op op = at->combine;
    bool scans = op == FR_OP_ADD || op == FR_OP_MUL;
    bool reduces = op == FR_OP_MIN || op == FR_OP_MAX || op == FR_OP_AND || op == FR_OP_OR;
    NEED(scans || (reduces && at->op == FR_OP_TEAM_REDUCE), "a team cannot combine in this way");
    NEED(fr__is_kind(at->type, fr__ops[op].kinds), "the operation does not take this type");
    NEED(is_pow2(at->team_size) && is_pow2(at->team_stride),
         "a team's size and stride must be powers of two");
    uint64_t span = (uint64_t)at->team_size * at->team_stride;
    NEED(span <= v->ir->group_size, "the team is larger than the group");
    NEED(at->team_stride == 1 || at->op == FR_OP_TEAM_REDUCE, "a scan's stride must be 1");
    NEED(at->team_stride == 1 || span == v->ir->group_size, "a strided team must span the group");
    return check_same_types(v, at, 0, at->type);
}

static const char *check_meaning(fr_verifier *v, const fr_instruction *at)
{
    fr_dtype type = at->type, from = operand(v, at, 0)->type;
    switch (at->op) {
    case FR_OP_BITCAST:
        NEED(type != FR_BOOL && from != FR_BOOL, "a bool has no bits to cast");
        NEED(fr__dtypes[type].size == fr__dtypes[from].size, "the sizes differ");
        return NULL;
    case FR_OP_FROM_HALF:
        return from == FR_UINT16 && type == FR_FLOAT32 ? NULL : "it turns uint16 into float32";
    case FR_OP_TO_HALF:
    case FR_OP_TO_BFLOAT:
        return from == FR_FLOAT32 && type == FR_UINT16 ? NULL : "it turns float32 into uint16";
    case FR_OP_HALF_FMA:
    case FR_OP_BFLOAT_FMA:
        NEED(type == FR_UINT16, "it works on uint16");
        return check_same_types(v, at, 0, type);
    case FR_OP_CONSTANT:
        return at->bits <= fr__integer_bits(type, -1) ? NULL : "the bits do not fit the type";
    case FR_OP_PARAMETER:
    case FR_OP_BUFFER: return check_argument(v, at);
    case FR_OP_GROUP_ID:
    case FR_OP_LOCAL_ID: return type == FR_INT32 ? NULL : "an id is int32";
    case FR_OP_LOCAL_BUFFER:
        NEED(type != FR_BOOL, "a buffer cannot hold bool");
        if (v->ir->form != FR_IR_LOCKSTEP) return NULL;
        return at->bits > 0 && at->bits <= INT32_MAX ? NULL : "the length is out of range";
    case FR_OP_LOAD:
    case FR_OP_STORE:
    case FR_OP_AWAIT:
    case FR_OP_ATOMIC: return check_access(v, at);
    case FR_OP_EXTRACT:
        NEED(at->bits < operand(v, at, 0)->lanes, "the lane is out of range");
        return check_same_types(v, at, 0, type);
    case FR_OP_PACK:
    case FR_OP_VARIABLE:
    case FR_OP_GET:
    case FR_OP_SET: return check_same_types(v, at, 0, type);
    case FR_OP_LOOP: return check_loop(v, at);
    case FR_OP_END:
        return at->in[0] == v->region ? NULL : "it must end the innermost open loop or branch";
    case FR_OP_SHUFFLE:
        NEED(fr__dtypes[type].size >= 4 && from == type, "it moves one 32- or 64-bit type");
        return operand(v, at, 1)->type == FR_INT32 ? NULL : "a position must be int32";
    case FR_OP_MATCH:
    case FR_OP_POPCOUNT: return from == FR_UINT32 && type == from ? NULL : "it works on uint32";
    case FR_OP_TEAM_REDUCE:
    case FR_OP_TEAM_SCAN: return check_team(v, at);
    default: return fr__is_arithmetic(at->op) ? check_arithmetic(v, at) : NULL;
    }
}

static bool form_has(fr_ir_form form, fr_op op)
{
    if (form == FR_IR_NATIVE)
        return op == FR_OP_BUFFER || op == FR_OP_PARAMETER || op == FR_OP_LOCAL_BUFFER;
    switch (op) {
#define FR_ROW(name, text) case FR_OP_##name:
        FR_CUSTOM_OPS(FR_ROW)
#undef FR_ROW
        return form == FR_IR_CUSTOM;
    case FR_OP_TO_BFLOAT:
    case FR_OP_HALF_FMA:
    case FR_OP_BFLOAT_FMA:
    case FR_OP_LOOP:
    case FR_OP_MATCH:
    case FR_OP_TEAM_REDUCE:
    case FR_OP_TEAM_SCAN: return form == FR_IR_LOCKSTEP;
    default: return form == FR_IR_LOCKSTEP || !fr__is_access(op);
    }
}

static const char *check_instruction(fr_verifier *v, fr_value value)
{
    const fr_instruction *at = &v->ir->code[value];
    NEED(at->op > FR_OP_NONE && at->op < FR_OP_COUNT, "there is no such operation");
    NEED(form_has(v->ir->form, at->op), "this form of kernel has no such operation");
    const char *broken = check_result(at);
    if (!broken) broken = check_operands(v, value);
    if (!broken) broken = check_meaning(v, at);
    if (!broken && v->ir->form != FR_IR_LOCKSTEP) broken = fr__check_custom_instruction(v, at);
    if (broken) return broken;

    v->facts[value].region = v->region;
    if (fr__opens_region(at->op)) v->region = value;
    if (at->op == FR_OP_END) {
        v->facts[v->region].has_ended = true;
        v->region = v->facts[v->region].region;
    }
    return NULL;
}

/* Returns whether a variable was newly found to vary, which its earlier reads have yet to learn. */
static bool spread_variation(fr_verifier *v)
{
    bool again = false;
    for (fr_value value = 1; value < v->ir->count; value++) {
        const fr_instruction *at = &v->ir->code[value];
        bool varies = at->op == FR_OP_LOCAL_ID || at->op == FR_OP_SHUFFLE ||
                      at->op == FR_OP_TEAM_REDUCE || at->op == FR_OP_TEAM_SCAN;
        for (size_t i = 0; i < FR_COUNT(at->in); i++)
            varies |= v->facts[at->in[i]].varies;
        v->facts[value].varies |= varies;
        if (at->op == FR_OP_SET && varies && !v->facts[at->in[0]].varies) {
            v->facts[at->in[0]].varies = true;
            again = true;
        }
    }
    return again;
}

static fr_error *breach(const fr_ir *ir, fr_value value, const char *rule)
{
    fr_text line = {0};
    fr__ir_print_instruction(ir, value, &line);
    fr_error *error =
        fr__error(FR_ERROR_INTERNAL, "invalid kernel IR at `%s`: %s", fr__text_string(&line), rule);
    fr__text_free(&line);
    return error;
}

static fr_error *check_code(fr_verifier *v)
{
    const fr_ir *ir = v->ir;
    for (fr_value value = 1; value < ir->count; value++) {
        const char *broken = check_instruction(v, value);
        if (broken) return breach(ir, value, broken);
    }
    if (v->region) return breach(ir, v->region, "it never ends");
    if (ir->form != FR_IR_LOCKSTEP) return NULL;

    while (spread_variation(v)) {
    }
    for (fr_value value = 1; value < ir->count; value++)
        if (ir->code[value].op == FR_OP_LOOP && v->facts[value].varies)
            return breach(ir, value, "a loop's bounds must be the same for a whole group");
    return NULL;
}

static const char *check_kernel(const fr_ir *ir)
{
    NEED(ir->code && ir->count > 0, "there is no code");
    const fr_instruction *first = ir->code;
    NEED(first->op == FR_OP_NONE && first->type == 0, "instruction 0 must be empty");
    NEED(ir->argument_count <= FR_MAX_ARGUMENTS, "there are too many arguments");
    if (ir->form == FR_IR_CUSTOM || ir->form == FR_IR_NATIVE) return fr__check_custom_kernel(ir);
    NEED(ir->form == FR_IR_LOCKSTEP, "there is no such form");
    NEED(is_pow2(ir->group_size), "the group's size must be a power of two");
    NEED((uint64_t)ir->members * fr__member_words(ir) <= FR_MAX_ARGUMENTS,
         "there are too many members");
    return NULL;
}

fr_error *fr__ir_verify(const fr_ir *ir)
{
    const char *broken = check_kernel(ir);
    if (broken)
        return fr__error(FR_ERROR_INTERNAL, "invalid kernel IR (groups of %u, %u arguments): %s",
                         ir->group_size, ir->argument_count, broken);
    fr_verifier v = {.ir = ir, .facts = fr__alloc_zeroed(ir->count, sizeof *v.facts)};
    if (!v.facts) return fr__no_memory();
    fr_error *error = check_code(&v);
    fr__free(v.facts);
    return error;
}
