/* Pointers whose buffer is chosen at run time. An access through one becomes an access to each
 * buffer that it may refer to, of which at most one is done.
 *
 * References are traced back through variables, selections and the arithmetic that packs them,
 * whatever the order of the code. One that has come through memory may be any, in its address
 * space, that ever went there. */
#include "lang/codegen/kernel.h"

enum { MOST_STEPS = 64 * FR_MAX_INSTRUCTIONS, MOST_ARITHMETIC_TRACED = 64 };

/* What a reference may stand for. The buffers are old values. */
typedef struct {
    fr_value *buffers;
    uint32_t count;
    bool may_be_null, may_be_any_escaped;
} targets;

typedef struct {
    const fr_custom_variant *variant;
    fr_custom_rewrite *rewrite;
    const fr_instruction *code;
    fr_value *earlier_set; /* A VARIABLE's last SET, and each SET's predecessor. */

    uint32_t search, *seen_in; /* The search in hand, and the last that met each value. */
    fr_value *pending;
    uint32_t pending_count;
    targets found, escaped;

    fr_value *empty_buffers; /* By label. */
    int64_t steps;
    bool is_too_large;
    uint32_t refused_site, refused_label; /* Of the first write that cannot be right. */
} resolver;

static const fr_label *label_of(const resolver *r, fr_value buffer)
{
    return &r->variant->labels[r->code[buffer].label];
}

/* ---- Tracing. */

static void visit(resolver *r, fr_value value)
{
    r->steps++;
    if (!value || r->seen_in[value] == r->search || r->code[value].type == FR_BOOL) return;
    r->seen_in[value] = r->search;
    r->pending[r->pending_count++] = value;
}

static void visit_operands(resolver *r, const fr_instruction *at)
{
    for (size_t i = 0; i < FR_COUNT(at->in); i++)
        visit(r, at->in[i]);
}

static void begin_search(resolver *r, targets *found)
{
    r->search++;
    *found = (targets){.buffers = found->buffers};
}

/* Whether its result, or its variable, is one of its operands as it is. */
static bool passes_on(fr_op op)
{
    return op == FR_OP_REFERENCE || op == FR_OP_REFERENT || op == FR_OP_SELECT ||
           op == FR_OP_VARIABLE || op == FR_OP_GET || op == FR_OP_SET;
}

static bool is_private(const fr_instruction *buffer)
{
    return buffer->op == FR_OP_PRIVATE_BUFFER ||
           (buffer->op == FR_OP_REFERENT && buffer->bits == FR_SPACE_PRIVATE);
}

static void finish_search(resolver *r, targets *found, int arithmetic_left)
{
    while (r->pending_count) {
        fr_value value = r->pending[--r->pending_count];
        const fr_instruction *at = &r->code[value];
        if (fr__is_buffer(at->op)) {
            found->buffers[found->count++] = value;
        } else if (at->op == FR_OP_CONSTANT) {
            found->may_be_null |= at->bits == 0;
        } else if (passes_on(at->op)) {
            visit_operands(r, at);
            for (fr_value set = r->earlier_set[value]; set; set = r->earlier_set[set])
                visit(r, r->code[set].in[1]);
        } else {
            found->may_be_null = true;
            if (fr__is_byte_access(at->op))
                found->may_be_any_escaped |= is_private(&r->code[at->in[0]]);
            else if (arithmetic_left-- > 0)
                visit_operands(r, at);
            else
                found->may_be_any_escaped = true;
        }
    }
}

static void find_escaped(resolver *r, uint32_t count)
{
    begin_search(r, &r->escaped);
    for (fr_value value = 1; value < count; value++) {
        const fr_instruction *at = &r->code[value];
        if (fr__is_byte_access(at->op))
            visit(r, at->in[3]);
        else if (!passes_on(at->op) && !fr__is_comparison(at->op))
            visit_operands(r, at);
    }
    finish_search(r, &r->escaped, 0);
}

static const targets *targets_of(resolver *r, fr_value buffer)
{
    targets *found = &r->found;
    begin_search(r, found);
    visit(r, buffer);
    finish_search(r, found, MOST_ARITHMETIC_TRACED);
    for (uint32_t i = 0; found->may_be_any_escaped && i < r->escaped.count; i++)
        visit(r, r->escaped.buffers[i]);
    finish_search(r, found, 0);

    const fr_instruction *at = &r->code[buffer];
    uint32_t kept = 0;
    for (uint32_t i = 0; i < found->count; i++)
        if (at->op != FR_OP_REFERENT || label_of(r, found->buffers[i])->space == (int)at->bits)
            found->buffers[kept++] = found->buffers[i];
    found->count = kept;
    found->may_be_null |= !kept;
    return found;
}

/* ---- Rewriting. */

/* An access that is reported if it is ever done, since its buffer has no bytes. */
static void add_stray(resolver *r, fr_instruction access, uint32_t label)
{
    fr_ir_builder *b = &r->rewrite->builder;
    if (!r->variant->program->is_checked) return;
    fr_value *empty = &r->empty_buffers[label];
    if (!*empty)
        *empty = fr__ir_add(b, (fr_instruction){FR_OP_PRIVATE_BUFFER, FR_UINT8, .label = label});
    /* Only a write is sure to be kept. The site still tells what the source does. */
    fr_byte_address at = {*empty, access.in[1], access.in[2], .site = access.site};
    fr__ir_write(b, at, fr__ir_constant(b, FR_UINT8, 0));
}

/* Makes `lanes` those of `read` if `condition` holds, or is 0. */
static void merge_lanes(fr_ir_builder *b, fr_value *lanes, fr_value condition, fr_value read)
{
    int count = fr__ir_at(b, read)->lanes;
    for (int i = 0; i < count; i++) {
        fr_value lane = count == 1 ? read : fr__ir_extract(b, read, i);
        lanes[i] = lanes[i] ? fr__ir_select(b, condition, lane, lanes[i]) : lane;
    }
}

static fr_value result_of(fr_ir_builder *b, const fr_instruction *access, fr_value *lanes)
{
    for (int i = 0; i < access->lanes; i++)
        if (!lanes[i]) lanes[i] = fr__ir_constant(b, access->type, 0);
    return access->lanes == 1 ? lanes[0] : fr__ir_pack(b, lanes, access->lanes);
}

static void refuse_if_all_read_only(resolver *r, const targets *found, uint32_t site)
{
    if (r->refused_label || found->may_be_null) return;
    for (uint32_t i = 0; i < found->count; i++)
        if (!label_of(r, found->buffers[i])->is_read_only) return;
    r->refused_site = site;
    r->refused_label = r->code[found->buffers[0]].label;
}

static fr_value resolve_access(resolver *r, fr_value value)
{
    fr_ir_builder *b = &r->rewrite->builder;
    fr_instruction access = fr__custom_operands(r->rewrite, value);
    fr_value buffer = r->code[value].in[0], predicate = access.in[2];
    fr_value reference = r->rewrite->renamed[r->code[buffer].in[0]];
    const targets *found = targets_of(r, buffer);
    bool writes = access.op != FR_OP_READ, is_checked = r->variant->program->is_checked;
    bool tests_for_null = found->may_be_null && is_checked;
    if (writes) refuse_if_all_read_only(r, found, access.site);
    if (!is_checked) access.site = 0;

    fr_value lanes[FR_COUNT(access.in)] = {0}, matches_none = 0;
    for (uint32_t i = 0; i < found->count; i++) {
        uint32_t label = r->code[found->buffers[i]].label;
        fr_value matches = 0;
        if (found->count + tests_for_null > 1) {
            matches = fr__ir_with(b, FR_OP_EQ, reference, label);
            matches_none = fr__ir_both(b, matches_none, fr__ir_unary(b, FR_OP_NOT, matches));
        }
        access.in[0] = r->rewrite->renamed[found->buffers[i]];
        access.in[2] = fr__ir_both(b, predicate, matches);
        if (writes && r->variant->labels[label].is_read_only) {
            add_stray(r, access, label);
            continue;
        }
        fr_value done = fr__ir_add(b, access);
        if (access.op != FR_OP_WRITE) merge_lanes(b, lanes, matches, done);
    }
    if (tests_for_null) {
        access.in[2] = fr__ir_both(b, predicate, matches_none);
        add_stray(r, access, FR_NULL_LABEL);
    }
    return access.op == FR_OP_WRITE ? 0 : result_of(b, &access, lanes);
}

static bool prepare(resolver *r, fr_custom_rewrite *rewrite)
{
    uint32_t count = rewrite->old->count;
    r->rewrite = rewrite;
    r->code = rewrite->old->code;
    r->earlier_set = FR_NEW(&rewrite->arena, fr_value, count);
    r->seen_in = FR_NEW(&rewrite->arena, uint32_t, count);
    r->pending = FR_NEW(&rewrite->arena, fr_value, count);
    r->found.buffers = FR_NEW(&rewrite->arena, fr_value, r->variant->label_count);
    r->escaped.buffers = FR_NEW(&rewrite->arena, fr_value, r->variant->label_count);
    r->empty_buffers = FR_NEW(&rewrite->arena, fr_value, r->variant->label_count);
    if (rewrite->arena.failed) return false;
    for (fr_value value = 1; value < count; value++) {
        if (r->code[value].op != FR_OP_SET) continue;
        fr_value variable = r->code[value].in[0];
        r->earlier_set[value] = r->earlier_set[variable];
        r->earlier_set[variable] = value;
    }
    find_escaped(r, count);
    return true;
}

static void resolve(fr_custom_rewrite *rewrite)
{
    resolver *r = rewrite->context;
    fr_ir_builder *b = &rewrite->builder;
    if (!prepare(r, rewrite)) return;
    for (fr_value value = 1; value < rewrite->old->count && !b->failed; value++) {
        const fr_instruction *at = &r->code[value];
        if (at->op == FR_OP_REFERENCE)
            rewrite->renamed[value] = fr__ir_integer(b, FR_INT32, r->code[at->in[0]].label);
        else if (fr__is_byte_access(at->op))
            rewrite->renamed[value] = resolve_access(r, value);
        else if (at->op != FR_OP_REFERENT)
            fr__custom_copy(rewrite, value);
        r->is_too_large = r->steps > MOST_STEPS || b->count > FR_MAX_INSTRUCTIONS;
        b->failed |= r->is_too_large;
    }
}

void fr__resolve_pointers(fr_translation *t, fr_custom_variant *variant)
{
    resolver r = {.variant = variant};
    fr_error *error = fr__custom_rewrite(&variant->ir, "resolve_pointers", resolve, &r);
    if (r.is_too_large) {
        fr__error_release(error);
        fr__refuse_large_kernel(t, variant->program->function->place);
    }
    if (error) fr__abandon(t, error);
    if (r.refused_label)
        fr__refuse(t, variant->sites[r.refused_site].place,
                   "this writes to '%s', which is read-only; a cast does not change that",
                   variant->labels[r.refused_label].name);
}
