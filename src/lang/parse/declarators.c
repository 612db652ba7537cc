/* Declarators, as in `*rows[4]` and `f(int x)`. */
#include "lang/parse/parser.h"

/* A pointer, array or function. They are listed in the order in which they apply to a type. */
typedef struct derivation {
    enum { POINTER, ARRAY, FUNCTION } kind;
    fr_place place;
    fr_qualifiers qualifiers;
    int64_t length;
    fr_declarator *parameters;
    size_t parameter_count;
    bool is_variadic;
    struct derivation *next;
} derivation;

static derivation *new_derivation(fr_parser *p, int kind)
{
    derivation *d = FR_ALLOT(p->t, derivation, 1);
    d->kind = kind;
    d->place = fr__take_token(p)->place;
    return d;
}

static fr_declarator parse_parameter(fr_parser *p)
{
    fr_specifiers specifiers = fr__parse_specifiers(p, false);
    fr_declarator d = fr__parse_declarator(p, &specifiers);
    if (d.is_function) fr__refuse(p->t, d.place, "pointers to functions are not allowed");
    if (d.type->kind == FR_TYPE_ARRAY) d.type = fr__pointer_to(p->t, d.type->target);
    if (d.type->space != FR_SPACE_PRIVATE)
        fr__refuse(p->t, d.place, "parameter may not be qualified with an address space");
    /* Later parameters may name it, in a sizeof. */
    if (d.name) {
        fr_variable *variable = FR_ALLOT(p->t, fr_variable, 1);
        *variable = (fr_variable){.name = d.name->text, .place = d.place, .type = d.type};
        fr__bind_name(p, d.name, d.place, FR_BOUND_VARIABLE)->variable = variable;
    }
    return d;
}

/* "(" (parameter ("," parameter)*)? ")" */
static derivation *parse_function_suffix(fr_parser *p)
{
    derivation *d = new_derivation(p, FUNCTION);
    if (fr__accept_symbol(p, ')')) return d;
    fr__nest(p->t, d->place, "declarators");
    fr__open_scope(p);
    do {
        if ((d->is_variadic = fr__accept_symbol(p, FR_SYMBOL_ELLIPSIS))) break;
        fr_declarator parameter = parse_parameter(p);
        if (parameter.type->kind != FR_TYPE_VOID)
            FR_PUSH(p->t, d->parameters, d->parameter_count, parameter);
        else if (parameter.name || d->parameter_count || fr__comes_next(p, ','))
            fr__refuse(p->t, parameter.place, "parameter may not have 'void' type");
    } while (fr__accept_symbol(p, ','));
    fr__close_scope(p);
    fr__unnest(p->t);
    fr__expect_symbol(p, ')');
    return d;
}

/* "[" (qualifier | "static")* integer? "]" */
static derivation *parse_array_suffix(fr_parser *p)
{
    derivation *d = new_derivation(p, ARRAY);
    while (fr__accept_qualifier(p, &d->qualifiers) || fr__accept_symbol(p, FR_SYMBOL_STATIC))
        continue;
    d->length = -1;
    if (fr__accept_symbol(p, ']')) return d;
    const fr_expr *length =
        fr__parse_integer(p, "variable length arrays are not supported in OpenCL");
    fr__integer_value(length, &d->length);
    if (d->length < 0 && length->type->dtype == FR_UINT64) d->length = INT64_MAX;
    if (d->length < 0) fr__refuse(p->t, length->place, "array has a negative size");
    fr__expect_symbol(p, ']');
    return d;
}

static bool starts_inner_declarator(const fr_parser *p)
{
    if (!fr__comes_next(p, '(')) return false;
    const fr_token *next = p->token + 1;
    int symbol = fr__symbol_of(next);
    return symbol != ')' && symbol != FR_SYMBOL_ELLIPSIS &&
           (symbol == FR_SYMBOL_ATTRIBUTE || !fr__starts_specifiers(next));
}

/* declarator = ("*" qualifier*)* (name | "(" declarator ")")? suffix* */
static derivation *parse_derivations(fr_parser *p, fr_declarator *result)
{
    derivation *first = NULL, **rest = &first;
    fr__parse_attributes(p, &result->attributes);
    for (; fr__comes_next(p, '*'); rest = &(*rest)->next) {
        *rest = new_derivation(p, POINTER);
        do
            fr__parse_attributes(p, &result->attributes);
        while (fr__accept_qualifier(p, &(*rest)->qualifiers));
    }
    result->place = p->token->place;
    if (starts_inner_declarator(p)) {
        fr__nest(p->t, fr__take_token(p)->place, "declarators");
        *rest = parse_derivations(p, result);
        fr__unnest(p->t);
        fr__expect_symbol(p, ')');
    } else if (fr__is_identifier(p->token)) {
        result->name = fr__take_token(p)->name;
    }
    while (fr__comes_next(p, '[') || fr__comes_next(p, '(')) {
        derivation *d = fr__comes_next(p, '[') ? parse_array_suffix(p) : parse_function_suffix(p);
        d->next = *rest;
        *rest = d;
    }
    fr__parse_attributes(p, &result->attributes);
    return first;
}

static void derive(fr_translation *t, fr_declarator *result, const derivation *d)
{
    if (result->is_function) fr__refuse(t, result->place, "pointers to functions are not allowed");
    if (d->kind == POINTER) {
        fr__check_type_depth(t, result->type, d->place);
        result->type = fr__requalify(t, fr__pointer_to(t, result->type), d->qualifiers.space,
                                     d->qualifiers.is_const, d->qualifiers.is_volatile);
    } else if (d->kind == ARRAY) {
        result->type = fr__array_of(t, result->type, d->length, d->place);
    } else {
        result->is_function = true;
        result->is_variadic = d->is_variadic;
        result->parameters = d->parameters;
        result->parameter_count = d->parameter_count;
    }
}

fr_declarator fr__parse_declarator(fr_parser *p, const fr_specifiers *specifiers)
{
    fr_declarator result = {.type = specifiers->type, .attributes = specifiers->attributes};
    const derivation *d = parse_derivations(p, &result);
    if (result.attributes.lanes) {
        const fr_type *lane = result.type;
        if (!fr__is_scalar_of(lane, FR_KIND_REAL))
            fr__refuse(p->t, result.place, "invalid vector element type '%s'",
                       fr__spell_type(p->t, lane));
        result.type = fr__requalify(p->t, fr__number_type(lane->dtype, result.attributes.lanes),
                                    lane->space, lane->is_const, lane->is_volatile);
    }
    for (; d; d = d->next)
        derive(p->t, &result, d);
    return result;
}

const fr_type *fr__parse_type_name(fr_parser *p)
{
    fr_specifiers specifiers = fr__parse_specifiers(p, false);
    fr_declarator d = fr__parse_declarator(p, &specifiers);
    if (d.name) fr__refuse(p->t, d.place, "expected ')'");
    if (d.is_function) fr__refuse(p->t, d.place, "pointers to functions are not allowed");
    return d.type;
}
