/* Initialisers, with their designators and the braces that may be left out. */
#include "lang/parse/parser.h"

enum { MOST_OVERRIDE_STEPS = 1 << 26 };

/* An object, and for an aggregate which of its members is to be set next. */
typedef struct level {
    const fr_type *type;
    int64_t offset, index;
    struct level *outer; /* NULL at the braces. */
} level;

typedef struct {
    fr_parser *p;
    fr_initialiser *result;
    int64_t reach; /* No part lies beyond this offset. */
} filler;

static int64_t parse_braces(filler *f, const fr_type *type, int64_t offset);

/* Drops the parts that an earlier designator put in an aggregate which is now set as a whole. */
static void clear(filler *f, const fr_type *type, int64_t offset, fr_place place)
{
    if (offset >= f->reach || !fr__is_aggregate(type)) return;
    fr_initialiser *result = f->result;
    if ((f->p->override_steps += result->count) > MOST_OVERRIDE_STEPS)
        fr__refuse_as(f->p->t, FR_ERROR_LIMIT, place, "too many designators are out of order");
    int64_t end = offset + fr__size_of(type);
    size_t kept = 0;
    for (size_t i = 0; i < result->count; i++)
        if (result->parts[i].offset < offset || result->parts[i].offset >= end)
            result->parts[kept++] = result->parts[i];
    result->count = kept;
}

static void add_part(filler *f, const fr_expr *value, int64_t offset)
{
    FR_PUSH(f->p->t, f->result->parts, f->result->count, {offset, value});
    f->reach = fr__greater(f->reach, offset + fr__size_of(value->type));
}

static bool is_string_for(const fr_expr *value, const fr_type *type)
{
    return value->kind == FR_EXPR_VARIABLE && value->variable->name == fr__string_literal_name &&
           type->kind == FR_TYPE_ARRAY && fr__is_scalar_of(type->target, FR_KIND_INTEGER) &&
           fr__size_of(type->target) == 1;
}

/* Sets the whole of an object. Gives the length of a string. */
static int64_t set_whole(filler *f, const fr_type *type, int64_t offset, const fr_expr *value)
{
    fr_translation *t = f->p->t;
    clear(f, type, offset, value->place);
    if (!is_string_for(value, type)) {
        if (type->kind == FR_TYPE_ARRAY)
            fr__refuse(t, value->place, "array initializer must be an initializer list");
        add_part(f, fr__convert_as(t, value, type, "converting", value->place), offset);
        return 0;
    }
    int64_t length = value->type->length;
    f->p->constant_bytes -= length; /* The literal itself is not kept. */
    if (type->length >= 0) length = fr__lesser(length, type->length);
    for (int64_t i = 0; i < length; i++) {
        int byte = value->variable->bytes[i];
        add_part(f, fr__integer_constant(t, type->target->dtype, byte, value->place), offset + i);
    }
    return length;
}

static bool is_full(const level *at)
{
    if (at->type->record) return at->index >= (int64_t)at->type->record->field_count;
    return at->type->length >= 0 && at->index >= at->type->length;
}

static level member_of(const filler *f, level *at)
{
    if (at->type->record) {
        const fr_field *field = &at->type->record->fields[at->index];
        return (level){field->type, at->offset + field->offset, 0, at};
    }
    int64_t offset = at->offset + at->index * fr__size_of(at->type->target);
    fr__check_type_size(f->p->t, "array", offset <= FR_MAX_TYPE_BYTES, f->p->token->place);
    return (level){at->type->target, offset, 0, at};
}

static level *enter(const filler *f, level *at)
{
    level *inner = FR_ALLOT(f->p->t, level, 1);
    *inner = member_of(f, at);
    return inner;
}

/* Goes past the member that has been set, and out of the aggregates that are then full. */
static level *move_on(level *at)
{
    for (;; at = at->outer) {
        const fr_record *record = at->type->record;
        at->index = record && record->is_union ? (int64_t)record->field_count : at->index + 1;
        if (!at->outer || !is_full(at)) return at;
    }
}

/* designator = "[" integer "]" | "." name */
static level *parse_designator(filler *f, level *at)
{
    fr_parser *p = f->p;
    bool is_index = fr__comes_next(p, '[');
    fr_place place = fr__take_token(p)->place;
    if (at->type->kind != (is_index ? FR_TYPE_ARRAY : FR_TYPE_RECORD))
        fr__refuse(p->t, place, "%s designator cannot initialize type '%s'",
                   is_index ? "array" : "field", fr__spell_value_type(p->t, at->type));
    if (is_index) {
        int64_t length = at->type->length < 0 ? FR_MAX_TYPE_BYTES : at->type->length;
        at->index = fr__parse_bounded(p, "array designator index", 0, length - 1);
        fr__expect_symbol(p, ']');
        return at;
    }
    const fr_token *name = fr__expect_identifier(p);
    for (;; at = enter(f, at)) {
        const fr_record *record = at->type->record;
        const fr_field *field = fr__find_field(p->t, record, name->name);
        if (!field)
            fr__refuse(p->t, name->place, "no member named '%s' in '%s'", name->name->text,
                       record->name);
        at->index = field - record->fields;
        if (field->name) return at;
    }
}

static bool starts_designator(const fr_parser *p)
{
    return fr__comes_next(p, '[') || fr__comes_next(p, '.');
}

/* Values past the end of an object are dropped, as clang drops them. */
static void skip_excess(fr_parser *p)
{
    if (!fr__accept_symbol(p, '{')) {
        fr__parse_assignment(p);
        return;
    }
    for (size_t depth = 1; depth; fr__take_token(p)) {
        if (p->token->kind == FR_TOKEN_END) fr__refuse_token(p, "'}'");
        depth += fr__comes_next(p, '{');
        depth -= fr__comes_next(p, '}');
    }
}

/* Sets the member at `at`, or the first one within it that `value` suits. Gives its level. */
static level *set_member(filler *f, level *at, const fr_expr *value)
{
    for (;; at = enter(f, at)) {
        if (is_full(at))
            fr__refuse(f->p->t, value->place,
                       "initializer for aggregate with no elements requires explicit braces");
        level member = member_of(f, at);
        if (!fr__is_aggregate(member.type) || is_string_for(value, member.type) ||
            (member.type->record && member.type->record == value->type->record)) {
            set_whole(f, member.type, member.offset, value);
            return at;
        }
    }
}

/* Gives how many elements an array needs. */
static int64_t parse_members(filler *f, const fr_type *type, int64_t offset)
{
    fr_parser *p = f->p;
    level top = {type, offset, 0, NULL}, *at = &top;
    int64_t length = 0;
    while (!fr__comes_next(p, '}')) {
        if (starts_designator(p)) {
            for (at = parse_designator(f, &top); starts_designator(p);)
                at = parse_designator(f, enter(f, at));
            fr__expect_symbol(p, '=');
        }
        if (is_full(at)) {
            skip_excess(p);
        } else if (fr__comes_next(p, '{')) {
            level member = member_of(f, at);
            parse_braces(f, member.type, member.offset);
        } else {
            const fr_expr *value = fr__parse_assignment(p);
            if (top.index == 0 && is_string_for(value, type)) {
                fr__accept_symbol(p, ',');
                return set_whole(f, type, offset, value);
            }
            at = set_member(f, at, value);
        }
        length = fr__greater(length, top.index + 1);
        at = move_on(at);
        if (!fr__accept_symbol(p, ',')) break;
    }
    return length;
}

/* A scalar, pointer or vector in braces. Empty ones give zero. */
static void parse_single(filler *f, const fr_type *type, int64_t offset, fr_place place)
{
    fr_parser *p = f->p;
    if (fr__comes_next(p, '{')) {
        parse_braces(f, type, offset);
        fr__accept_symbol(p, ',');
        return;
    }
    const fr_expr **values = NULL;
    size_t count = 0;
    while (!fr__comes_next(p, '}')) {
        FR_PUSH(p->t, values, count, fr__value_of(p->t, fr__parse_assignment(p)));
        if (!fr__accept_symbol(p, ',')) break;
    }
    const fr_expr *value = count ? values[0] : fr__integer_constant(p->t, FR_INT32, 0, place);
    if (type->kind == FR_TYPE_VECTOR && count) {
        /* {x} could mean either that every lane is x or that the first is, unless x is 0. */
        bool is_zero = value->kind == FR_EXPR_CONSTANT && value->bits == 0;
        if (count == 1 && value->type->lanes == 1 && !is_zero)
            fr__refuse(p->t, place,
                       "too few elements in vector initialization (expected %d, have 1)",
                       type->lanes);
        value = fr__check_vector(p->t, type, values, count, place);
    }
    set_whole(f, type, offset, value);
}

static int64_t parse_braces(filler *f, const fr_type *type, int64_t offset)
{
    fr_place place = fr__take_token(f->p)->place;
    int64_t length = 0;
    fr__nest(f->p->t, place, "initializers");
    clear(f, type, offset, place);
    if (fr__is_aggregate(type))
        length = parse_members(f, type, offset);
    else
        parse_single(f, type, offset, place);
    fr__unnest(f->p->t);
    fr__expect_symbol(f->p, '}');
    return length;
}

const fr_initialiser *fr__parse_initialiser(fr_parser *p, const fr_type **type)
{
    fr_place place = p->token->place;
    if ((*type)->kind != FR_TYPE_ARRAY && !fr__is_complete(*type))
        fr__refuse(p->t, place, "cannot initialize incomplete type '%s'",
                   fr__spell_value_type(p->t, *type));
    filler f = {p, FR_ALLOT(p->t, fr_initialiser, 1), 0};
    int64_t length = fr__comes_next(p, '{') ? parse_braces(&f, *type, 0)
                                            : set_whole(&f, *type, 0, fr__parse_assignment(p));
    if ((*type)->length < 0) *type = fr__array_of(p->t, (*type)->target, length, place);
    return f.result;
}
