/* The verifier's rules for custom and native kernels. */
#include "ir/custom.h"
#include "ir/verifier.h"

const char *fr__check_custom_kernel(const fr_ir *ir)
{
    uint64_t items = 1;
    for (int dimension = 0; dimension < 3; dimension++) {
        items *= ir->group_shape[dimension];
        NEED(items > 0 && items <= FR_MAX_GROUP_ITEMS, "the group's shape is out of range");
    }
    NEED(items == ir->group_size, "the group's size must be the product of its shape");
    NEED(ir->argument_count >= FR_FIXED_WORDS, "the fixed arguments are missing");
    NEED(ir->members == 0, "only lockstep kernels have members");
    if (ir->form != FR_IR_NATIVE) return NULL;
    const char *name = fr__text_string(&ir->data);
    return *name && memchr(name, 0, ir->data.length) ? NULL : "the entry point has no name";
}

/* The argument after a BUFFER is its length, whichever of the two is met first. */
static const char *check_length(const fr_verifier *v, uint64_t word)
{
    const fr_instruction *code = v->ir->code;
    if (code[v->namer[word]].op != FR_OP_BUFFER) return NULL;
    NEED(word + 1 < v->ir->argument_count, "the buffer has no length");
    const fr_instruction *length = &code[v->namer[word + 1]];
    NEED(length == code || (length->op == FR_OP_PARAMETER && length->type == FR_INT64),
         "a buffer's length is an int64");
    return NULL;
}

static const char *check_parameter(const fr_verifier *v, const fr_instruction *at)
{
    NEED(!at->alignment || (v->ir->form == FR_IR_NATIVE && at->type == FR_UINT8),
         "only a native kernel's uint8 parameter has a size");
    NEED(at->bits + (uint64_t)fr__ceil_div(at->alignment, 8) <= v->ir->argument_count,
         "the argument number is out of range");
    return at->bits ? check_length(v, at->bits - 1) : NULL;
}

static const char *check_buffer(const fr_verifier *v, const fr_instruction *at)
{
    NEED(at->type == FR_UINT8, "a buffer holds uint8");
    if (at->op == FR_OP_REFERENT)
        return v->ir->code[at->in[0]].type == FR_INT32 ? NULL : "a reference is int32";
    NEED(!v->region, "a buffer stands outside all regions");
    if (at->op == FR_OP_BUFFER) {
        const char *broken = at->bits ? check_length(v, at->bits - 1) : NULL;
        return broken ? broken : check_length(v, at->bits);
    }
    NEED(fr__buffer_bytes(at) <= INT32_MAX, "the length is out of range");
    NEED(at->op != FR_OP_TABLE || (uint64_t)at->table_start + at->table_bytes <= v->ir->data.length,
         "the table lies outside the kernel's data");
    return NULL;
}

static bool is_atomic(fr_op combine, fr_dtype type)
{
    switch (combine) {
    case FR_OP_ADD: return fr__dtypes[type].size >= 4;
    case FR_OP_MIN:
    case FR_OP_MAX:
    case FR_OP_AND:
    case FR_OP_OR:
    case FR_OP_XOR:
    case FR_OP_NONE:
    case FR_OP_EQ: return fr__dtypes[type].size >= 4 && fr__is_kind(type, FR_KIND_INTEGER);
    default: return false;
    }
}

static const char *check_access(const fr_instruction *code, const fr_instruction *at)
{
    const fr_instruction *buffer = &code[at->in[0]], *written = &code[at->in[3]];
    NEED(at->type != FR_BOOL, "a bool is never in memory");
    NEED(code[at->in[1]].type == FR_INT64, "an offset must be int64");
    NEED(!at->in[2] || code[at->in[2]].type == FR_BOOL, "a predicate must be bool");
    NEED(at->alignment == (uint32_t)at->lanes * fr__dtypes[at->type].size,
         "the alignment must be the whole size");
    if (at->op == FR_OP_READ) return NULL;

    bool compares = at->op == FR_OP_MODIFY && at->combine == FR_OP_EQ;
    /* One that still has a site is for the front end to refuse. */
    NEED(buffer->op != FR_OP_TABLE || at->site, "a table is never written");
    NEED(!compares || written->op == FR_OP_PACK, "what is expected and its replacement are packed");
    NEED(written->type == at->type && written->lanes == (compares ? 2 : at->lanes),
         "the value written has another type");
    if (at->op == FR_OP_WRITE) return NULL;

    NEED(buffer->op != FR_OP_PRIVATE_BUFFER || buffer->bits == 0,
         "an atomic is for global or local memory");
    return is_atomic(at->combine, at->type) ? NULL : "there is no such atomic";
}

static const char *check_call(const fr_instruction *code, const fr_instruction *at)
{
    NEED(at->bits < FR_CALLEE_COUNT, "there is no such function");
    const fr_op_facts *callee = &fr__callees[at->bits];
    NEED((at->in[1] ? 2 : 1) == callee->arity, "the function takes another number of operands");
    NEED(fr__is_kind(at->type, callee->kinds) &&
             (at->bits != FR_CALLEE_CLZ || at->type == FR_UINT32),
         "the function does not take this type");
    NEED(code[at->in[0]].type == at->type && (!at->in[1] || code[at->in[1]].type == at->type),
         "the types differ");
    return NULL;
}

const char *fr__check_custom_instruction(const fr_verifier *v, const fr_instruction *at)
{
    const fr_instruction *code = v->ir->code, *first = &code[at->in[0]];
    NEED(at[-1].op != FR_OP_LEAVE || at->op == FR_OP_END, "a leave comes last in its region");
    if (fr__is_buffer(at->op) || at->op == FR_OP_REFERENT) return check_buffer(v, at);
    if (fr__is_byte_access(at->op)) return check_access(code, at);
    switch (at->op) {
    case FR_OP_PARAMETER: return check_parameter(v, at);
    case FR_OP_LOCAL_ID: return at->bits < 3 ? NULL : "there is no such dimension";
    case FR_OP_IF: return first->type == FR_BOOL ? NULL : "a condition must be bool";
    case FR_OP_REPEAT: return at->bits <= FR_UNROLL_FULLY ? NULL : "the hint is out of range";
    case FR_OP_LEAVE: return first->op != FR_OP_IF ? NULL : "only a block or a repeat is left";
    case FR_OP_REFERENCE: return at->type == FR_INT32 ? NULL : "a reference is int32";
    case FR_OP_CALL: return check_call(code, at);
    default: return NULL;
    }
}
