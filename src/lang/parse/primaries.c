/* The expressions that operators begin with: names, literals and parentheses. */
#include "lang/parse/parser.h"

static fr_expr *name_variable(fr_parser *p, fr_variable *variable, fr_place place)
{
    fr_expr *expr = fr__new_expr(p->t, FR_EXPR_VARIABLE, variable->type, place);
    expr->variable = variable;
    return expr;
}

const char fr__string_literal_name[] = "string literal";

static const fr_expr *parse_strings(fr_parser *p)
{
    fr_place place = p->token->place;
    char *bytes = NULL;
    size_t count = 0, length;
    while (p->token->kind == FR_TOKEN_STRING) {
        const char *piece = fr__string_value(p->t, fr__take_token(p), &length);
        for (size_t i = 0; i < length; i++)
            FR_PUSH(p->t, bytes, count, piece[i]);
    }
    FR_PUSH(p->t, bytes, count, 0);
    const fr_type *type = fr__number_type(FR_INT8, 1);
    type = fr__requalify(p->t, type, FR_SPACE_CONSTANT, false, false);
    type = fr__array_of(p->t, type, (int64_t)count, place);
    fr_variable *variable = fr__new_variable(p, fr__string_literal_name, place, type);
    variable->bytes = (const unsigned char *)bytes;
    fr__reserve_storage(p, variable);
    return name_variable(p, variable, place);
}

static const fr_expr *parse_name(fr_parser *p, const fr_token *token)
{
    const fr_binding *binding = token->name->meaning;
    if (!binding && strcmp(token->name->text, "asm") == 0) /* It is not a keyword. */
        fr__refuse(p->t, token->place, "inline assembly is not supported");
    if (fr__comes_next(p, '(') && (!binding || binding->kind == FR_BOUND_FUNCTION))
        return fr__parse_call(p, token);
    if (!binding)
        fr__refuse(p->t, token->place, "use of undeclared identifier '%s'", token->name->text);
    if (binding->kind == FR_BOUND_FUNCTION)
        fr__refuse(p->t, token->place, "taking address of function is not allowed");
    if (binding->kind == FR_BOUND_TYPEDEF)
        fr__refuse(p->t, token->place, "unexpected type name '%s': expected expression",
                   token->name->text);
    if (binding->kind == FR_BOUND_CONSTANT)
        return fr__restate_expr(p->t, binding->constant, token->place);
    const fr_expr *expr = name_variable(p, binding->variable, token->place);
    if (expr->type->space == FR_SPACE_CONSTANT && !expr->variable->bytes && !p->unevaluated)
        FR_PUSH(p->t, p->early_uses, p->early_use_count, expr);
    return expr;
}

/* primary = name | call | number | character | string+ | "(" expression ")" */
const fr_expr *fr__parse_primary(fr_parser *p)
{
    const fr_token *token = p->token;
    if (fr__is_identifier(token)) return parse_name(p, fr__take_token(p));
    if (token->kind == FR_TOKEN_STRING) return parse_strings(p);
    if (token->kind == FR_TOKEN_NUMBER || token->kind == FR_TOKEN_CHARACTER) {
        fr_literal literal = fr__literal_value(p->t, fr__take_token(p));
        fr_expr *expr =
            fr__new_expr(p->t, FR_EXPR_CONSTANT, fr__number_type(literal.dtype, 1), token->place);
        expr->bits = literal.bits;
        return expr;
    }
    if (!fr__accept_symbol(p, '(')) fr__refuse_token(p, "expression");
    if (fr__is_identifier(token + 1) && fr__symbol_of(token + 2) == ')') { /* As in (max)(a, b). */
        p->token += 2;
        return parse_name(p, token + 1);
    }
    fr__nest(p->t, p->token->place, "expressions");
    const fr_expr *expr = fr__parse_expression(p);
    fr__unnest(p->t);
    fr__expect_symbol(p, ')');
    return expr;
}

const fr_expr *fr__parse_compound_literal(fr_parser *p, const fr_type *type, fr_place place)
{
    type = fr__requalify(p->t, type, FR_SPACE_PRIVATE, type->is_const, type->is_volatile);
    const fr_initialiser *initialiser = fr__parse_initialiser(p, &type);
    fr_expr *expr = name_variable(p, fr__new_variable(p, "compound literal", place, type), place);
    fr__reserve_storage(p, expr->variable);
    expr->kind = FR_EXPR_TEMPORARY;
    expr->initialiser = initialiser;
    return fr__finish_expr(p->t, expr);
}
