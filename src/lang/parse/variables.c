/* Variables: in which address space each may be declared, and what it starts with. */
#include "lang/parse/parser.h"

fr_variable *fr__new_variable(fr_parser *p, const char *name, fr_place place, const fr_type *type)
{
    fr_variable *variable = FR_ALLOT(p->t, fr_variable, 1);
    *variable = (fr_variable){
        .name = name, .place = place, .type = type, .number = p->module->variable_count++};
    return variable;
}

void fr__reserve_storage(fr_parser *p, const fr_variable *variable)
{
    const fr_type *type = variable->type;
    fr_place place = variable->place;
    if (!fr__is_complete(type))
        fr__refuse(p->t, place, "variable has incomplete type '%s'",
                   fr__spell_value_type(p->t, type));
    if (type->dtype == FR_FLOAT16)
        fr__refuse(p->t, place, "declaring variable of type '%s' is not allowed",
                   fr__spell_value_type(p->t, type));
    if (type->space == FR_SPACE_PRIVATE && fr__size_of(type) > FR_MAX_PRIVATE_BYTES)
        fr__refuse_as(p->t, FR_ERROR_LIMIT, place,
                      "'%s' is larger than the limit of %d bytes of private memory", variable->name,
                      FR_MAX_PRIVATE_BYTES);
    if (type->space == FR_SPACE_CONSTANT &&
        (p->constant_bytes += fr__size_of(type)) > FR_MAX_CONSTANT_BYTES)
        fr__refuse_as(p->t, FR_ERROR_LIMIT, place,
                      "constant variables take more than the limit of %d bytes",
                      FR_MAX_CONSTANT_BYTES);
}

/* The declared type, in the space where the variable will be. */
static const fr_type *settle_space(fr_parser *p, const fr_specifiers *s, const fr_declarator *d)
{
    const fr_type *type = d->type;
    bool outlives_call = !p->function || s->is_static || s->is_extern;
    if (outlives_call && type->space == FR_SPACE_PRIVATE && type->is_const)
        return fr__requalify(p->t, type, FR_SPACE_CONSTANT, true, type->is_volatile);
    if (type->space == FR_SPACE_CONSTANT) return type;
    if (!p->function || s->is_extern || (s->is_static && type->space != FR_SPACE_LOCAL))
        fr__refuse(p->t, d->place, "%s variable must reside in constant address space",
                   !p->function   ? "program scope"
                   : s->is_extern ? "extern"
                                  : "static");
    if (type->space == FR_SPACE_GLOBAL)
        fr__refuse(p->t, d->place,
                   "function scope variable cannot be declared in global address space");
    if (type->space == FR_SPACE_LOCAL && !p->function->tree.is_kernel)
        fr__refuse(p->t, d->place,
                   "non-kernel function variable cannot be declared in local address space");
    return type;
}

static bool are_compatible(const fr_type *a, const fr_type *b)
{
    if (a->kind == FR_TYPE_ARRAY && b->kind == a->kind && (a->length < 0 || b->length < 0))
        return fr__is_same_type(a->target, b->target);
    return fr__is_same_type(a, b);
}

/* A new variable, or the one that the program has declared by this name before. */
static fr_variable *introduce(fr_parser *p, const fr_specifiers *s, const fr_declarator *d,
                              const fr_type *type)
{
    const fr_binding *old = d->name->meaning;
    bool is_repeated = old && old->kind == FR_BOUND_VARIABLE && old->scope == FR_FILE_SCOPE &&
                       (s->is_extern || (!p->function && !old->variable->bytes));
    if (!is_repeated) {
        fr_variable *variable = fr__new_variable(p, d->name->text, d->place, type);
        return fr__bind_name(p, d->name, d->place, FR_BOUND_VARIABLE)->variable = variable;
    }
    if (!are_compatible(old->variable->type, type))
        fr__refuse(p->t, d->place, "redeclaration of '%s' with a different type: '%s' vs '%s'",
                   d->name->text, fr__spell_type(p->t, type),
                   fr__spell_type(p->t, old->variable->type));
    if (old->variable->type->length < 0) old->variable->type = type;
    return old->variable;
}

/* A read-only scalar whose value is constant can stand in a constant expression. */
static void remember_value(fr_parser *p, fr_variable *variable, const fr_initialiser *initialiser)
{
    const fr_type *type = variable->type;
    uint64_t lanes[FR_MAX_LANES];
    if (type->kind != FR_TYPE_SCALAR || type->is_volatile) return;
    if (!type->is_const && type->space != FR_SPACE_CONSTANT) return;
    if (!fr__fold_lanes(initialiser->parts[0].value, lanes)) return;
    fr_expr *known =
        fr__new_expr(p->t, FR_EXPR_CONSTANT, fr__unqualified(p->t, type), variable->place);
    known->bits = lanes[0];
    variable->known = known;
}

fr_statement *fr__parse_variable(fr_parser *p, const fr_specifiers *s, const fr_declarator *d)
{
    fr_translation *t = p->t;
    if (s->is_kernel) fr__refuse(t, d->place, "'kernel' only applies to functions");
    const fr_type *type = settle_space(p, s, d);
    fr_variable *variable = introduce(p, s, d, type);
    const fr_initialiser *initialiser = NULL;
    if (fr__accept_symbol(p, '=')) {
        if (type->space == FR_SPACE_LOCAL)
            fr__refuse(t, d->place, "'local' variable cannot have an initializer");
        if (variable->bytes) fr__refuse(t, d->place, "redefinition of '%s'", variable->name);
        initialiser = fr__parse_initialiser(p, &variable->type);
        remember_value(p, variable, initialiser);
    } else if (s->is_extern) {
        return NULL;
    } else if (type->space == FR_SPACE_CONSTANT) {
        fr__refuse(t, d->place, "variable in constant address space must be initialized");
    }
    fr__reserve_storage(p, variable);
    if (type->space == FR_SPACE_CONSTANT) {
        unsigned char *bytes = FR_ALLOT(t, unsigned char, (size_t)fr__size_of(variable->type));
        fr__fold_initialiser(t, initialiser, bytes);
        variable->bytes = bytes;
    }
    if (type->space != FR_SPACE_PRIVATE) return NULL;
    fr_statement *statement = fr__new_statement(p, FR_STATEMENT_DECLARE, d->place);
    statement->variable = variable;
    statement->initialiser = initialiser;
    return statement;
}
