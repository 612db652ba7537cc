/* Guards the accesses that are in doubt, with no branches.
 *
 * Each becomes predicated on its test. The item notes its first mishap in variables, and reports it
 * at the kernel's end. A note is a constant that describes the access, and its offset or the index
 * behind it. */
#include "ir/custom/checks.h"

#include <stddef.h>

/* A description's fields, from its lowest bit. The site and the label follow, in as few bits as the
 * kernel needs, so that a description nearly always fits 32 bits. */
enum { MISHAP_BITS = 2, FORM_BITS = 2, SHIFT_BITS = 3, DISPLACEMENT_BITS = 7 };
enum {
    FORM_AT = MISHAP_BITS,
    SHIFT_AT = FORM_AT + FORM_BITS,
    DISPLACEMENT_AT = SHIFT_AT + SHIFT_BITS,
    SITE_AT = DISPLACEMENT_AT + DISPLACEMENT_BITS,
};

typedef enum { WHOLE_OFFSET, SIGNED_INDEX, UNSIGNED_INDEX, LONG_INDEX } address_form;

/* Unless it is a WHOLE_OFFSET, the offset is (int64(index) << shift) + displacement. The
 * displacement is less than an element, so that every negative index is outside. Testing the index
 * also finds one whose offset wraps around 2^64. */
typedef struct {
    address_form form;
    fr_value index; /* An old value. */
    int64_t shift, displacement;
} address;

typedef struct {
    fr_custom_rewrite *rewrite;
    fr_ir_builder *b;
    const fr_instruction *code;
    const uint8_t *doubts;
    bool has_long_buffers;
    int site_bits, label_bits;
    fr_dtype description_type;
    fr_value description, index, offset; /* Variables. */
} checker;

/* ---- Tests */

static fr_value past_sign_casts(const fr_instruction *code, fr_value value)
{
    const fr_instruction *at = &code[value];
    fr_dtype from = code[at->in[0]].type;
    return at->op == FR_OP_CAST && (from == FR_INT64 || from == FR_UINT64) ? at->in[0] : value;
}

/* If *value is `x op constant`, steps to x and gives the constant. */
static uint64_t peel(const fr_instruction *code, fr_value *value, fr_op op, uint64_t otherwise)
{
    const fr_instruction *at = &code[*value];
    if (at->op != op || code[at->in[1]].op != FR_OP_CONSTANT) return otherwise;
    *value = past_sign_casts(code, at->in[0]);
    return code[at->in[1]].bits;
}

static address address_of(const fr_instruction *code, const fr_instruction *access)
{
    fr_value value = past_sign_casts(code, access->in[1]);
    uint64_t displacement = peel(code, &value, FR_OP_ADD, 0);
    uint64_t scale = peel(code, &value, FR_OP_MUL, 1);
    int shift = __builtin_ctzll(scale | 1u << ((1 << SHIFT_BITS) - 1));
    fr_value index = code[value].in[0];
    fr_dtype type = code[index].type;
    bool is_short =
        code[value].op == FR_OP_CAST && fr__is_integer(type) && fr__dtypes[type].size <= 4;
    if (scale != 1u << shift || displacement >= scale || (!is_short && shift == 0))
        return (address){WHOLE_OFFSET, 0, 0, 0};
    if (!is_short) return (address){LONG_INDEX, value, shift, (int64_t)displacement};
    return (address){type == FR_UINT32 ? UNSIGNED_INDEX : SIGNED_INDEX, index, shift,
                     (int64_t)displacement};
}

static bool has_64_bits(address a)
{
    return a.form == WHOLE_OFFSET || a.form == LONG_INDEX;
}

/* An int32 if it is known to be short, and otherwise an int64. */
static fr_value length_of(const checker *c, const fr_instruction *buffer)
{
    fr_value length = buffer->op == FR_OP_BUFFER
                          ? fr__ir_word(c->b, FR_INT64, (uint32_t)buffer->bits + 1)
                          : fr__ir_constant(c->b, FR_INT64, fr__buffer_bytes(buffer));
    bool is_short = buffer->op == FR_OP_BUFFER ? !c->has_long_buffers
                                               : fr__buffer_bytes(buffer) <= FR_MAX_SHORT_BYTES;
    return is_short ? fr__fold_cast(c->b, FR_INT32, length) : length;
}

/* How many indices, or whole offsets, from 0 up put the access inside its buffer. */
static fr_value count_places(const checker *c, fr_value access, address a)
{
    const fr_instruction *at = &c->code[access];
    fr_value length = length_of(c, &c->code[at->in[0]]);
    int64_t size = at->alignment, slack = ((int64_t)1 << a.shift) - a.displacement - size;
    if (a.form == WHOLE_OFFSET && !(c->doubts[access] & FR_MAY_MISALIGN))
        return fr__fold_with(c->b, FR_OP_AND, length, -size);
    fr_value room = fr__fold_with(c->b, FR_OP_ADD, length, slack);
    if (slack < 0) room = fr__fold_with(c->b, FR_OP_MAX, room, 0);
    return fr__fold_with(c->b, FR_OP_SHR, room, a.shift);
}

/* An access is inside if its index or offset, as an unsigned number, is `op` the bound, and
 * `has_room` is true or absent. */
typedef struct {
    fr_op op;
    fr_value bound, has_room;
} limit;

static limit limit_of(const checker *c, fr_value access, address a)
{
    fr_ir_builder *b = c->b;
    fr_value count = count_places(c, access, a);
    if (fr__ir_type(b, count) == FR_INT32) {
        count = fr__fold_cast(b, FR_UINT32, count);
        if (!has_64_bits(a)) return (limit){FR_OP_LT, count, 0};
    }
    count = fr__fold_cast(b, FR_UINT64, count);
    if (has_64_bits(a)) return (limit){FR_OP_LT, count, 0};
    if (a.form == SIGNED_INDEX) {
        fr_value bound = fr__fold_with(b, FR_OP_MIN, count, (int64_t)INT32_MAX + 1);
        return (limit){FR_OP_LT, fr__fold_cast(b, FR_UINT32, bound), 0};
    }
    /* All 2^32 indices may be inside, or none. */
    fr_value last = fr__fold_with(b, FR_OP_MIN, fr__fold_with(b, FR_OP_SUB, count, 1), UINT32_MAX);
    return (limit){FR_OP_LE, fr__fold_cast(b, FR_UINT32, last),
                   fr__fold_with(b, FR_OP_NE, count, 0)};
}

/* ---- Notes */

static fr_value describe(const checker *c, fr_value access, address a, fr_mishap mishap)
{
    const fr_instruction *at = &c->code[access];
    uint64_t place = (uint64_t)c->code[at->in[0]].label << c->site_bits | at->site;
    return fr__ir_constant(c->b, c->description_type,
                           mishap | (uint64_t)a.form << FORM_AT | (uint64_t)a.shift << SHIFT_AT |
                               (uint64_t)a.displacement << DISPLACEMENT_AT | place << SITE_AT);
}

/* With 0, which it is until there is a mishap. GPUs keep a bool variable less cheaply. */
static fr_value compare_description(const checker *c, fr_op op)
{
    return fr__ir_with(c->b, op, fr__ir_get(c->b, c->description), 0);
}

static void note(fr_ir_builder *b, fr_value is_first, fr_value variable, fr_value x)
{
    fr__ir_set(b, variable, fr__ir_select(b, is_first, x, fr__ir_get(b, variable)));
}

/* Returns the access's new predicate. */
static fr_value guard(const checker *c, fr_value access, fr_instruction at)
{
    fr_ir_builder *b = c->b;
    address a = address_of(c->code, &c->code[access]);
    fr_value place =
        fr__fold_cast(b, has_64_bits(a) ? FR_UINT64 : FR_UINT32,
                      a.form == WHOLE_OFFSET ? at.in[1] : c->rewrite->renamed[a.index]);
    fr_value is_right = 0, description = describe(c, access, a, FR_MISHAP_STRAY);
    if (c->doubts[access] & FR_MAY_STRAY) {
        limit l = limit_of(c, access, a);
        is_right = fr__ir_both(b, fr__fold_binary(b, l.op, place, l.bound), l.has_room);
    }
    if (c->doubts[access] & FR_MAY_MISALIGN) {
        description =
            fr__ir_select(b, is_right, describe(c, access, a, FR_MISHAP_MISALIGNED), description);
        fr_value low = fr__fold_cast(b, FR_UINT32, at.in[1]);
        fr_value excess = fr__fold_with(b, FR_OP_AND, low, at.alignment - 1);
        is_right = fr__ir_both(b, is_right, fr__fold_with(b, FR_OP_EQ, excess, 0));
    }
    fr_value is_wrong = fr__ir_both(b, at.in[2], fr__fold_not(b, is_right));
    fr_value is_first = fr__ir_both(b, is_wrong, compare_description(c, FR_OP_EQ));
    note(b, is_first, c->description, description);
    note(b, is_first, has_64_bits(a) ? c->offset : c->index, place);
    return fr__ir_both(b, at.in[2], is_right);
}

/* ---- The report */

static fr_value field(const checker *c, fr_dtype type, int at, int bits)
{
    fr_value shifted = fr__ir_with(c->b, FR_OP_SHR, fr__ir_get(c->b, c->description), at);
    return fr__ir_cast(c->b, type, fr__ir_with(c->b, FR_OP_AND, shifted, ((int64_t)1 << bits) - 1));
}

/* One that would wrap stops at the last element that an int64 reaches. */
static fr_value noted_offset(const checker *c)
{
    fr_ir_builder *b = c->b;
    fr_value form = field(c, FR_INT32, FORM_AT, FORM_BITS), index = fr__ir_get(b, c->index);
    fr_value extended = fr__ir_cast(b, FR_INT64, fr__ir_cast(b, FR_INT32, index));
    fr_value x = fr__ir_cast(b, FR_INT64, fr__ir_get(b, c->offset));
    x = fr__ir_select(b, fr__ir_with(b, FR_OP_EQ, form, SIGNED_INDEX), extended, x);
    x = fr__ir_select(b, fr__ir_with(b, FR_OP_EQ, form, UNSIGNED_INDEX),
                      fr__ir_cast(b, FR_INT64, index), x);
    fr_value shift = field(c, FR_INT64, SHIFT_AT, SHIFT_BITS);
    fr_value most = fr__ir_binary(b, FR_OP_SHR, fr__ir_constant(b, FR_INT64, INT64_MAX), shift);
    x = fr__ir_binary(b, FR_OP_MIN, x, most);
    x = fr__ir_binary(b, FR_OP_MAX, x, fr__ir_with(b, FR_OP_XOR, most, -1));
    x = fr__ir_binary(b, FR_OP_SHL, x, shift);
    return fr__ir_binary(b, FR_OP_ADD, x, field(c, FR_INT64, DISPLACEMENT_AT, DISPLACEMENT_BITS));
}

static fr_byte_address in_report(fr_ir_builder *b, size_t offset)
{
    fr_value report = fr__ir_report(b);
    return (fr_byte_address){.buffer = report, .offset = fr__ir_constant(b, FR_INT64, offset)};
}

static void fill_in(fr_ir_builder *b, size_t offset, fr_value x)
{
    fr__ir_write(b, in_report(b, offset), x);
}

static void report_mishap(const checker *c)
{
    fr_ir_builder *b = c->b;
    fr__ir_open(b, FR_OP_IF, compare_description(c, FR_OP_NE));
    fr_value none = fr__ir_constant(b, FR_UINT32, FR_MISHAP_NONE);
    fr_value swap = fr__ir_pack(b, (fr_value[]){none, field(c, FR_UINT32, 0, MISHAP_BITS)}, 2);
    fr_value earlier = fr__ir_modify(b, FR_OP_EQ, in_report(b, offsetof(fr_report, mishap)), swap);
    fr__ir_open(b, FR_OP_IF, fr__ir_binary(b, FR_OP_EQ, earlier, none));
    fill_in(b, offsetof(fr_report, site), field(c, FR_UINT32, SITE_AT, c->site_bits));
    fill_in(b, offsetof(fr_report, label),
            field(c, FR_UINT32, SITE_AT + c->site_bits, c->label_bits));
    fill_in(b, offsetof(fr_report, group), fr__ir_id(b, FR_OP_GROUP_ID));
    fill_in(b, offsetof(fr_report, item), fr__ir_flat_local_id(b, c->rewrite->old->group_shape));
    fill_in(b, offsetof(fr_report, offset), noted_offset(c));
    fr__ir_end(b);
    fr__ir_end(b);
}

/* ---- The pass */

static int bits_for(uint32_t number)
{
    return 32 - __builtin_clz(number | 1);
}

/* Declares the variables, and works out every limit here, outside all loops. Returns whether any
 * access is in doubt. */
static bool prepare(checker *c)
{
    fr_ir_builder *b = c->b;
    uint32_t sites = 0, labels = 0;
    for (fr_value value = 1; value < c->rewrite->old->count; value++) {
        const fr_instruction *at = &c->code[value];
        if (!c->doubts[value]) continue;
        sites |= at->site;
        labels |= c->code[at->in[0]].label;
        limit_of(c, value, address_of(c->code, at));
    }
    if (!sites) return false;
    c->site_bits = bits_for(sites);
    c->label_bits = bits_for(labels);
    c->description_type = SITE_AT + c->site_bits + c->label_bits <= 32 ? FR_UINT32 : FR_UINT64;
    c->description = fr__ir_variable(b, fr__ir_constant(b, c->description_type, 0));
    c->index = fr__ir_variable(b, fr__ir_constant(b, FR_UINT32, 0));
    c->offset = fr__ir_variable(b, fr__ir_constant(b, FR_UINT64, 0));
    return true;
}

static void open_loop_with_escape(const checker *c, fr_value loop, fr_escape escape)
{
    fr_value has_failed = compare_description(c, FR_OP_NE);
    fr__custom_copy(c->rewrite, loop);
    if (escape == FR_ESCAPE_EACH_TURN) has_failed = compare_description(c, FR_OP_NE);
    fr__ir_leave_if(c->b, has_failed, c->rewrite->renamed[loop]);
}

static void add_checks(fr_custom_rewrite *rewrite)
{
    const fr_ir *old = rewrite->old;
    fr_arena *arena = &rewrite->arena;
    const fr_nesting *nesting = fr__find_nesting(arena, old);
    const uint8_t *escapes = nesting ? fr__find_escapes(arena, old, nesting) : NULL;
    const uint8_t *doubts = escapes ? fr__find_doubts(arena, old, nesting, escapes) : NULL;
    if (!doubts) return;
    checker c = {.rewrite = rewrite, .b = &rewrite->builder, .code = old->code, .doubts = doubts};
    c.has_long_buffers = *(const bool *)rewrite->context;
    bool has_checks = prepare(&c);
    for (fr_value value = 1; value < old->count; value++) {
        fr_instruction at = fr__custom_operands(rewrite, value);
        if (fr__is_byte_access(at.op)) {
            if (doubts[value]) at.in[2] = guard(&c, value, at);
            at.site = 0;
            rewrite->renamed[value] = fr__ir_add(c.b, at);
        } else if (has_checks && escapes[value]) {
            open_loop_with_escape(&c, value, escapes[value]);
        } else {
            fr__custom_copy(rewrite, value);
        }
    }
    if (has_checks) report_mishap(&c);
}

fr_error *fr__custom_check_accesses(fr_ir *ir, bool has_long_buffers)
{
    FR_TRY(fr__custom_rewrite(ir, "check_accesses", add_checks, &has_long_buffers));
    return fr__custom_simplify(ir);
}
