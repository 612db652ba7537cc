/* The grammar of operators. */
#include "lang/parse/parser.h"

static const fr_expr *parse_cast(fr_parser *p);

static const fr_expr *parse_nested(fr_parser *p, const fr_expr *(*parse)(fr_parser *p))
{
    fr__nest(p->t, p->token->place, "expressions");
    const fr_expr *expr = parse(p);
    fr__unnest(p->t);
    return expr;
}

const fr_expr **fr__parse_arguments(fr_parser *p, size_t *count)
{
    const fr_expr **arguments = NULL;
    *count = 0;
    fr__expect_symbol(p, '(');
    if (fr__accept_symbol(p, ')')) return NULL;
    do
        FR_PUSH(p->t, arguments, *count, fr__value_of(p->t, parse_nested(p, fr__parse_assignment)));
    while (fr__accept_symbol(p, ','));
    fr__expect_symbol(p, ')');
    return arguments;
}

static bool is_step(const fr_token *token)
{
    return fr__symbol_of(token) == FR_SYMBOL_INCREMENT ||
           fr__symbol_of(token) == FR_SYMBOL_DECREMENT;
}

static const fr_expr *step(fr_parser *p, const fr_token *token, const fr_expr *object,
                           bool gives_old)
{
    fr_op op = fr__symbol_of(token) == FR_SYMBOL_INCREMENT ? FR_OP_ADD : FR_OP_SUB;
    return fr__check_assignment(p->t, (fr_operator){FR_EXPR_BINARY, op, .place = token->place},
                                object, fr__integer_constant(p->t, FR_INT32, 1, token->place),
                                gives_old);
}

/* suffix = "[" expression "]" | "." name | "->" name | "++" | "--" */
static const fr_expr *parse_suffixes(fr_parser *p, const fr_expr *expr)
{
    for (;;) {
        const fr_token *token = p->token;
        if (fr__accept_symbol(p, '[')) {
            const fr_expr *index = parse_nested(p, fr__parse_expression);
            expr = fr__check_subscript(p->t, expr, index, token->place);
            fr__expect_symbol(p, ']');
        } else if (fr__accept_symbol(p, '.')) {
            expr = fr__check_member(p->t, expr, fr__expect_identifier(p));
        } else if (fr__accept_symbol(p, FR_SYMBOL_ARROW)) {
            if (!expr->type->target)
                fr__refuse(p->t, token->place, "member reference type '%s' is not a pointer",
                           fr__spell_value_type(p->t, expr->type));
            expr = fr__check_dereference(p->t, expr, expr->place);
            expr = fr__check_member(p->t, expr, fr__expect_identifier(p));
        } else if (is_step(token)) {
            expr = step(p, fr__take_token(p), expr, true);
        } else if (fr__comes_next(p, '(')) {
            fr__refuse(p->t, token->place, "called object type '%s' is not a function",
                       fr__spell_value_type(p->t, expr->type));
        } else {
            return expr;
        }
    }
}

static bool starts_cast(const fr_parser *p)
{
    return fr__comes_next(p, '(') && fr__starts_specifiers(p->token + 1);
}

static const fr_type *parse_enclosed_type(fr_parser *p)
{
    fr__expect_symbol(p, '(');
    const fr_type *type = fr__parse_type_name(p);
    fr__expect_symbol(p, ')');
    return type;
}

/* The type of a cast, or of an expression that is not evaluated. */
static const fr_type *parse_measured_type(fr_parser *p)
{
    fr_place place = p->token->place;
    if (!starts_cast(p)) return parse_cast(p)->type;
    const fr_type *type = parse_enclosed_type(p);
    if (!fr__comes_next(p, '{')) return type;
    return parse_suffixes(p, fr__parse_compound_literal(p, type, place))->type;
}

/* ("sizeof" | "_Alignof" | "vec_step") ("(" type ")" | unary) */
static const fr_expr *parse_measure(fr_parser *p)
{
    const fr_token *token = fr__take_token(p);
    fr__nest(p->t, token->place, "expressions");
    p->unevaluated++;
    const fr_type *type = parse_measured_type(p);
    p->unevaluated--;
    fr__unnest(p->t);
    bool counts_lanes = fr__symbol_of(token) == FR_SYMBOL_VEC_STEP;
    if (counts_lanes ? !fr__is_number_type(type) : !fr__is_complete(type))
        fr__refuse(p->t, token->place, "invalid application of '%s' to %stype '%s'",
                   token->name->text, counts_lanes ? "" : "an incomplete ",
                   fr__spell_value_type(p->t, type));
    if (counts_lanes)
        return fr__integer_constant(p->t, FR_INT32, fr__ceil_pow2(type->lanes), token->place);
    bool is_size = fr__symbol_of(token) == FR_SYMBOL_SIZEOF;
    return fr__integer_constant(p->t, FR_UINT64,
                                is_size ? fr__size_of(type) : fr__alignment_of(type), token->place);
}

/* unary = ("++" | "--" | "&" | "*" | "+" | "-" | "~" | "!") cast | measure | primary suffix* */
static const fr_expr *parse_unary(fr_parser *p)
{
    const fr_token *token = p->token;
    int symbol = fr__symbol_of(token);
    if (symbol == FR_SYMBOL_SIZEOF || symbol == FR_SYMBOL_ALIGNOF || symbol == FR_SYMBOL_VEC_STEP)
        return parse_measure(p);
    bool is_sign = symbol && symbol <= FR_SYMBOL_LAST_CHARACTER && strchr("&*+-~!", symbol);
    if (!is_sign && !is_step(token)) return parse_suffixes(p, fr__parse_primary(p));
    fr__take_token(p);
    const fr_expr *operand = parse_nested(p, parse_cast);
    if (!is_sign) return step(p, token, operand, false);
    if (symbol == '&') return fr__check_address(p->t, operand, token->place);
    if (symbol == '*') return fr__check_dereference(p->t, operand, token->place);
    return fr__check_unary(p->t, symbol, operand, token->place);
}

/* cast = "(" type ")" (cast | initialiser suffix* | arguments suffix*) | unary */
static const fr_expr *parse_cast(fr_parser *p)
{
    if (!starts_cast(p)) return parse_unary(p);
    fr_place place = p->token->place;
    const fr_type *type = parse_enclosed_type(p);
    if (fr__comes_next(p, '{'))
        return parse_suffixes(p, fr__parse_compound_literal(p, type, place));
    if (type->kind != FR_TYPE_VECTOR || !fr__comes_next(p, '(') || starts_cast(p))
        return fr__cast_expr(p->t, parse_nested(p, parse_cast), type, place);
    size_t count;
    const fr_expr **parts = fr__parse_arguments(p, &count);
    return parse_suffixes(p, fr__check_vector(p->t, type, parts, count, place));
}

typedef struct {
    uint8_t symbol, precedence, kind, op;
    bool is_swapped;
} binary_row;

static const binary_row *find_binary(int symbol)
{
    static const binary_row rows[] = {
        {'*', 10, FR_EXPR_BINARY, FR_OP_MUL, false},
        {'/', 10, FR_EXPR_BINARY, FR_OP_DIV, false},
        {'%', 10, FR_EXPR_BINARY, FR_OP_REM, false},
        {'+', 9, FR_EXPR_BINARY, FR_OP_ADD, false},
        {'-', 9, FR_EXPR_BINARY, FR_OP_SUB, false},
        {FR_SYMBOL_SHIFT_LEFT, 8, FR_EXPR_BINARY, FR_OP_SHL, false},
        {FR_SYMBOL_SHIFT_RIGHT, 8, FR_EXPR_BINARY, FR_OP_SHR, false},
        {'<', 7, FR_EXPR_COMPARE, FR_OP_LT, false},
        {'>', 7, FR_EXPR_COMPARE, FR_OP_LT, true},
        {FR_SYMBOL_AT_MOST, 7, FR_EXPR_COMPARE, FR_OP_LE, false},
        {FR_SYMBOL_AT_LEAST, 7, FR_EXPR_COMPARE, FR_OP_LE, true},
        {FR_SYMBOL_EQUAL, 6, FR_EXPR_COMPARE, FR_OP_EQ, false},
        {FR_SYMBOL_UNEQUAL, 6, FR_EXPR_COMPARE, FR_OP_NE, false},
        {'&', 5, FR_EXPR_BINARY, FR_OP_AND, false},
        {'^', 4, FR_EXPR_BINARY, FR_OP_XOR, false},
        {'|', 3, FR_EXPR_BINARY, FR_OP_OR, false},
        {FR_SYMBOL_AND, 2, FR_EXPR_LOGICAL, FR_OP_AND, false},
        {FR_SYMBOL_OR, 1, FR_EXPR_LOGICAL, FR_OP_OR, false},
    };
    for (size_t i = 0; i < FR_COUNT(rows); i++)
        if (rows[i].symbol == symbol) return &rows[i];
    return NULL;
}

static fr_operator operator_at(const fr_token *token, const binary_row *row)
{
    return (fr_operator){row->kind, row->op, row->is_swapped, token->contracts, token->place};
}

/* Operands joined by operators of at least this precedence. */
static const fr_expr *parse_binary(fr_parser *p, int precedence)
{
    const fr_expr *left = parse_cast(p);
    const binary_row *row;
    while ((row = find_binary(fr__symbol_of(p->token))) && row->precedence >= precedence) {
        fr_operator how = operator_at(fr__take_token(p), row);
        left = fr__check_binary(p->t, how, left, parse_binary(p, row->precedence + 1));
    }
    return left;
}

/* conditional = (binary "?" expression ":")* binary. A chain of them is not nesting. */
static const fr_expr *parse_conditional(fr_parser *p)
{
    struct arm {
        const fr_expr *condition, *value;
        fr_place place;
    } *arms = NULL;
    size_t count = 0;
    const fr_expr *last = parse_binary(p, 1);
    while (fr__comes_next(p, '?')) {
        fr_place place = fr__take_token(p)->place;
        FR_PUSH(p->t, arms, count, {last, parse_nested(p, fr__parse_expression), place});
        fr__expect_symbol(p, ':');
        last = parse_binary(p, 1);
    }
    while (count--)
        last = fr__check_choice(p->t, arms[count].condition, arms[count].value, last,
                                arms[count].place);
    return last;
}

const fr_expr *fr__parse_assignment(fr_parser *p)
{
    const fr_expr *left = parse_conditional(p);
    fr_operator how = {.place = p->token->place};
    if (fr__comes_next(p, FR_SYMBOL_COMPOUND_ASSIGN)) {
        const fr_name *name = p->token->name;
        how = operator_at(p->token,
                          find_binary(fr__intern(p->t, name->text, name->length - 1)->keyword));
    } else if (!fr__comes_next(p, '=')) {
        return left;
    }
    fr__take_token(p);
    return fr__check_assignment(p->t, how, left, parse_nested(p, fr__parse_assignment), false);
}

const fr_expr *fr__parse_expression(fr_parser *p)
{
    const fr_expr *expr = fr__parse_assignment(p);
    while (fr__comes_next(p, ',')) {
        fr_expr *comma = fr__new_expr(p->t, FR_EXPR_COMMA, NULL, fr__take_token(p)->place);
        comma->left = fr__value_of(p->t, expr);
        comma->right = fr__value_of(p->t, fr__parse_assignment(p));
        comma->type = fr__unqualified(p->t, comma->right->type);
        expr = fr__finish_expr(p->t, comma);
    }
    return expr;
}

const fr_expr *fr__parse_integer(fr_parser *p, const char *otherwise)
{
    fr_place place = p->token->place;
    const fr_expr *value = fr__value_of(p->t, parse_nested(p, parse_conditional));
    fr_expr *constant = fr__new_expr(p->t, FR_EXPR_CONSTANT, NULL, place);
    uint64_t lanes[FR_MAX_LANES];
    if (!fr__is_integer_type(value->type))
        fr__refuse(p->t, place, "integer constant expression must have integer type, not '%s'",
                   fr__spell_value_type(p->t, value->type));
    if (!fr__fold_lanes(value, lanes))
        fr__refuse(p->t, place, "%s",
                   otherwise ? otherwise : "expression is not an integer constant expression");
    constant->type = fr__unqualified(p->t, value->type);
    constant->bits = lanes[0];
    return constant;
}

int64_t fr__parse_bounded(fr_parser *p, const char *what, int64_t least, int64_t most)
{
    const fr_expr *constant = fr__parse_integer(p, NULL);
    int64_t value;
    if (!fr__integer_value(constant, &value) || value < least || value > most)
        fr__refuse(p->t, constant->place, "%s must be from %lld to %lld", what, (long long)least,
                   (long long)most);
    return value;
}
