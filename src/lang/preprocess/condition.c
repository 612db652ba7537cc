/* The expressions of #if, which are computed in 64 bits. */
#include "base/dtype.h"
#include "lang/preprocess/preprocessor.h"

typedef struct {
    uint64_t bits;
    bool is_unsigned;
} number;

typedef struct {
    fr_preprocessor *pp;
    fr_place directive;
    fr_token token;
    int skipping; /* Within an operand that is not evaluated, where dividing by 0 is no mistake. */
} reader;

static number truth(bool holds)
{
    return (number){holds, false};
}

static _Noreturn void refuse(const reader *r, const char *cause)
{
    fr__refuse(r->pp->t, r->token.kind == FR_TOKEN_END ? r->directive : r->token.place,
               "%s in preprocessor expression", cause);
}

static bool accept(reader *r, const char *text)
{
    if (!fr__is_spelled(&r->token, text)) return false;
    r->token = fr__next_expanded(r->pp);
    return true;
}

static void expect_closing(reader *r)
{
    if (!accept(r, ")")) refuse(r, "expected ')'");
}

/* defined name | defined ( name ) */
static number read_defined(reader *r)
{
    r->token = fr__next_raw(r->pp);
    bool is_bracketed = fr__is_spelled(&r->token, "(");
    if (is_bracketed) r->token = fr__next_raw(r->pp);
    if (r->token.kind != FR_TOKEN_WORD) refuse(r, "expected a macro's name after 'defined'");
    bool is_defined = r->token.name->macro || fr__is_spelled(&r->token, "__has_include");
    r->token = fr__next_expanded(r->pp);
    if (is_bracketed) expect_closing(r);
    return truth(is_defined);
}

/* __has_include ( file ) */
static number read_has_include(reader *r)
{
    fr_place place = r->token.place;
    r->token = fr__next_raw(r->pp);
    if (!fr__is_spelled(&r->token, "(")) refuse(r, "expected '(' after '__has_include'");
    fr_tokens file = {0};
    while ((r->token = fr__next_raw(r->pp)).kind != FR_TOKEN_END && !fr__is_spelled(&r->token, ")"))
        FR_PUSH(r->pp->t, file.items, file.count, r->token);
    const char *name, *path = fr__find_include(r->pp, place, file, &name);
    expect_closing(r);
    return truth(path);
}

static number read_value(reader *r)
{
    if (fr__is_spelled(&r->token, "defined")) return read_defined(r);
    if (fr__is_spelled(&r->token, "__has_include")) return read_has_include(r);
    number value = truth(fr__is_spelled(&r->token, "true"));
    if (r->token.kind == FR_TOKEN_NUMBER || r->token.kind == FR_TOKEN_CHARACTER) {
        fr_literal literal = fr__literal_value(r->pp->t, &r->token);
        if (!fr__is_kind(literal.dtype, FR_KIND_INTEGER)) refuse(r, "floating point literal");
        value.bits = literal.dtype == FR_INT32 ? (uint64_t)(int32_t)literal.bits : literal.bits;
        value.is_unsigned = r->token.kind == FR_TOKEN_NUMBER &&
                            (literal.bits > INT64_MAX || strpbrk(r->token.name->text, "uU"));
    } else if (r->token.kind != FR_TOKEN_WORD) {
        refuse(r, "expected value");
    }
    r->token = fr__next_expanded(r->pp);
    return value;
}

static number read_choice(reader *r);

static number read_unary(reader *r)
{
    fr__nest(r->pp->t, r->directive, "operators");
    number value;
    if (accept(r, "(")) {
        value = read_choice(r);
        expect_closing(r);
    } else if (accept(r, "!")) {
        value = truth(!read_unary(r).bits);
    } else if (accept(r, "-")) {
        value = read_unary(r);
        value.bits = -value.bits;
    } else if (accept(r, "~")) {
        value = read_unary(r);
        value.bits = ~value.bits;
    } else {
        value = accept(r, "+") ? read_unary(r) : read_value(r);
    }
    fr__unnest(r->pp->t);
    return value;
}

typedef enum {
    EITHER,
    BOTH,
    OR,
    XOR,
    AND,
    EQUAL,
    UNEQUAL,
    LESS,
    GREATER,
    AT_MOST,
    AT_LEAST,
    LEFT,
    RIGHT,
    PLUS,
    MINUS,
    TIMES,
    OVER,
    MODULO,
    OPERATOR_COUNT
} operation;

static const struct {
    char text[3];
    int precedence;
} operators[OPERATOR_COUNT] = {
    [EITHER] = {"||", 1}, [BOTH] = {"&&", 2},    [OR] = {"|", 3},        [XOR] = {"^", 4},
    [AND] = {"&", 5},     [EQUAL] = {"==", 6},   [UNEQUAL] = {"!=", 6},  [LESS] = {"<", 7},
    [GREATER] = {">", 7}, [AT_MOST] = {"<=", 7}, [AT_LEAST] = {">=", 7}, [LEFT] = {"<<", 8},
    [RIGHT] = {">>", 8},  [PLUS] = {"+", 9},     [MINUS] = {"-", 9},     [TIMES] = {"*", 10},
    [OVER] = {"/", 10},   [MODULO] = {"%", 10},
};

static bool is_less(number x, number y)
{
    return x.is_unsigned || y.is_unsigned ? x.bits < y.bits : (int64_t)x.bits < (int64_t)y.bits;
}

static uint64_t quotient(const reader *r, number x, number y)
{
    if (!y.bits && !r->skipping) refuse(r, "division by zero");
    if (!y.bits) return 0;
    if (x.is_unsigned || y.is_unsigned) return x.bits / y.bits;
    return y.bits == UINT64_MAX ? -x.bits : (uint64_t)((int64_t)x.bits / (int64_t)y.bits);
}

static uint64_t shifted_right(number x, uint64_t count)
{
    uint64_t fill = !x.is_unsigned && (int64_t)x.bits < 0 ? UINT64_MAX : 0;
    return count < 64 ? ((x.bits ^ fill) >> count) ^ fill : fill;
}

static number apply(const reader *r, operation op, number x, number y)
{
    bool is_unsigned = x.is_unsigned || y.is_unsigned;
    switch (op) {
    case EITHER: return truth(x.bits || y.bits);
    case BOTH: return truth(x.bits && y.bits);
    case OR: return (number){x.bits | y.bits, is_unsigned};
    case XOR: return (number){x.bits ^ y.bits, is_unsigned};
    case AND: return (number){x.bits & y.bits, is_unsigned};
    case EQUAL: return truth(x.bits == y.bits);
    case UNEQUAL: return truth(x.bits != y.bits);
    case LESS: return truth(is_less(x, y));
    case GREATER: return truth(is_less(y, x));
    case AT_MOST: return truth(!is_less(y, x));
    case AT_LEAST: return truth(!is_less(x, y));
    case LEFT: return (number){y.bits < 64 ? x.bits << y.bits : 0, x.is_unsigned};
    case RIGHT: return (number){shifted_right(x, y.bits), x.is_unsigned};
    case PLUS: return (number){x.bits + y.bits, is_unsigned};
    case MINUS: return (number){x.bits - y.bits, is_unsigned};
    case TIMES: return (number){x.bits * y.bits, is_unsigned};
    case OVER: return (number){quotient(r, x, y), is_unsigned};
    default: return (number){x.bits - quotient(r, x, y) * y.bits, is_unsigned};
    }
}

/* Operands joined by operators that bind more tightly than `above`. */
static number read_binary(reader *r, int above)
{
    for (number x = read_unary(r);;) {
        operation op = 0;
        while (op < OPERATOR_COUNT &&
               !(operators[op].precedence > above && accept(r, operators[op].text)))
            op++;
        if (op == OPERATOR_COUNT) return x;
        bool is_settled = op == EITHER ? x.bits : op == BOTH && !x.bits;
        r->skipping += is_settled;
        number y = read_binary(r, operators[op].precedence);
        r->skipping -= is_settled;
        x = apply(r, op, x, y);
    }
}

static number read_branch(reader *r, bool is_chosen)
{
    fr__nest(r->pp->t, r->directive, "operators");
    r->skipping += !is_chosen;
    number value = read_choice(r);
    r->skipping -= !is_chosen;
    fr__unnest(r->pp->t);
    return value;
}

static number read_choice(reader *r)
{
    number condition = read_binary(r, 0);
    if (!accept(r, "?")) return condition;
    number x = read_branch(r, condition.bits);
    if (!accept(r, ":")) refuse(r, "expected ':'");
    number y = read_branch(r, !condition.bits);
    return (number){condition.bits ? x.bits : y.bits, x.is_unsigned || y.is_unsigned};
}

bool fr__condition_holds(fr_preprocessor *pp, fr_place place, fr_tokens line)
{
    fr__begin_sealed(pp, line);
    reader r = {pp, place, fr__next_expanded(pp), .skipping = 0};
    number value = read_choice(&r);
    if (r.token.kind != FR_TOKEN_END) refuse(&r, "expected an operator");
    fr__end_sealed(pp);
    return value.bits != 0;
}
