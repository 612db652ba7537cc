/* Constant expressions. They give the bits that the same operations would give in a kernel. */
#include "lang/parse/check.h"

#include "ir/ir.h"

#include <math.h>

static int width_of(fr_dtype dtype)
{
    return 8 * fr__dtypes[dtype].size;
}

static int64_t as_integer(fr_dtype dtype, uint64_t bits)
{
    int unused = fr__is_kind(dtype, FR_KIND_SIGNED) ? 64 - width_of(dtype) : 0;
    return (int64_t)(bits << unused) >> unused;
}

static double as_real(fr_dtype dtype, uint64_t bits)
{
    double wide;
    float narrow;
    memcpy(&wide, &bits, sizeof wide);
    memcpy(&narrow, &(uint32_t){(uint32_t)bits}, sizeof narrow);
    return dtype == FR_FLOAT64 ? wide : narrow;
}

bool fr__integer_value(const fr_expr *expr, int64_t *value)
{
    if (expr->kind != FR_EXPR_CONSTANT || !fr__is_integer_type(expr->type)) return false;
    *value = as_integer(expr->type->dtype, expr->bits);
    return true;
}

static uint64_t saturate(fr_dtype to, double real)
{
    bool is_signed = fr__is_kind(to, FR_KIND_SIGNED);
    uint64_t most = UINT64_MAX >> (64 - width_of(to) + is_signed);
    int64_t least = is_signed ? -(int64_t)most - 1 : 0;
    if (isnan(real)) return 0;
    if (real >= (double)most) return most;
    if (real <= (double)least) return fr__integer_bits(to, least);
    return is_signed ? fr__integer_bits(to, (int64_t)real) : (uint64_t)real;
}

static uint64_t convert(fr_dtype from, uint64_t bits, fr_dtype to)
{
    if (fr__is_kind(from, FR_KIND_FLOAT)) {
        double real = as_real(from, bits);
        if (to == FR_BOOL) return real != 0;
        return fr__is_kind(to, FR_KIND_FLOAT) ? fr__float_bits(to, real) : saturate(to, real);
    }
    int64_t value = as_integer(from, bits);
    if (to == FR_FLOAT32) return fr__float_bits(to, from == FR_UINT64 ? (float)bits : (float)value);
    if (to == FR_FLOAT64)
        return fr__float_bits(to, from == FR_UINT64 ? (double)bits : (double)value);
    return fr__integer_bits(to, value);
}

/* A double has bits enough that rounding twice does a float's result no harm. */
static uint64_t apply_to_reals(fr_op op, fr_dtype dtype, uint64_t a, uint64_t b)
{
    double x = as_real(dtype, a), y = as_real(dtype, b), result;
    switch (op) {
    case FR_OP_EQ: return x == y;
    case FR_OP_NE: return x != y;
    case FR_OP_LT: return x < y;
    case FR_OP_LE: return x <= y;
    case FR_OP_NEG: return a ^ (uint64_t)1 << (width_of(dtype) - 1);
    case FR_OP_ADD: result = x + y; break;
    case FR_OP_SUB: result = x - y; break;
    case FR_OP_MUL: result = x * y; break;
    default: result = x / y; break;
    }
    return fr__float_bits(dtype, isnan(result) ? NAN : result); /* Hosts differ in its sign. */
}

static uint64_t apply_to_integers(fr_op op, fr_dtype dtype, uint64_t a, uint64_t b)
{
    bool is_signed = fr__is_kind(dtype, FR_KIND_SIGNED);
    int64_t x = as_integer(dtype, a), y = as_integer(dtype, b);
    uint64_t count = b % (uint64_t)width_of(dtype);
    switch (op) {
    case FR_OP_EQ: return a == b;
    case FR_OP_NE: return a != b;
    case FR_OP_LT: return is_signed ? x < y : a < b;
    case FR_OP_LE: return is_signed ? x <= y : a <= b;
    case FR_OP_NEG: return -a;
    case FR_OP_NOT: return ~a;
    case FR_OP_ADD: return a + b;
    case FR_OP_SUB: return a - b;
    case FR_OP_MUL: return a * b;
    case FR_OP_AND: return a & b;
    case FR_OP_OR: return a | b;
    case FR_OP_XOR: return a ^ b;
    case FR_OP_SHL: return a << count;
    case FR_OP_SHR: return is_signed ? (uint64_t)(x >> count) : a >> count;
    default: break;
    }
    if (b == 0) return 0;
    if (!is_signed) return op == FR_OP_DIV ? a / b : a % b;
    if (y == -1) return op == FR_OP_DIV ? -a : 0;
    return (uint64_t)(op == FR_OP_DIV ? x / y : x % y);
}

/* UNARY, BINARY, COMPARE and LOGICAL. */
static bool fold_operator(const fr_expr *expr, uint64_t *lanes)
{
    uint64_t others[FR_MAX_LANES] = {0};
    bool is_scalar = expr->type->lanes == 1;
    if (!fr__fold_lanes(expr->left, lanes)) return false;
    if (expr->kind == FR_EXPR_LOGICAL && is_scalar && (lanes[0] != 0) == (expr->op == FR_OP_OR))
        return true;
    if (expr->right && !fr__fold_lanes(expr->right, others)) return false;
    fr_dtype dtype = expr->left->type->dtype;
    for (int i = 0; i < expr->type->lanes; i++) {
        uint64_t a = expr->is_swapped ? others[i] : lanes[i];
        uint64_t b = expr->is_swapped ? lanes[i] : others[i];
        uint64_t bits = fr__is_kind(dtype, FR_KIND_FLOAT)
                            ? apply_to_reals(expr->op, dtype, a, b)
                            : apply_to_integers(expr->op, dtype, a, b);
        if (expr->kind == FR_EXPR_COMPARE && !is_scalar) bits = -bits;
        lanes[i] = fr__integer_bits(expr->type->dtype, (int64_t)bits);
    }
    return true;
}

static bool fold_choice(const fr_expr *expr, uint64_t *lanes)
{
    uint64_t choices[FR_MAX_LANES] = {0}, others[FR_MAX_LANES] = {0};
    const fr_type *type = expr->condition->type;
    if (!fr__fold_lanes(expr->condition, choices)) return false;
    if (type->lanes == 1) return fr__fold_lanes(choices[0] ? expr->left : expr->right, lanes);
    if (!fr__fold_lanes(expr->left, lanes) || !fr__fold_lanes(expr->right, others)) return false;
    for (int i = 0; i < type->lanes; i++)
        if (!(choices[i] >> (width_of(type->dtype) - 1))) lanes[i] = others[i];
    return true;
}

static bool fold_swizzle(const fr_expr *expr, uint64_t *lanes)
{
    uint64_t whole[FR_MAX_LANES] = {0};
    if (!fr__fold_lanes(expr->left, whole)) return false;
    for (int i = 0; i < expr->type->lanes; i++)
        lanes[i] = whole[expr->picks[i]];
    return true;
}

/* The constant variable that an object lies in or a pointer points into, or NULL. */
static const fr_variable *locate(const fr_expr *expr, int64_t *offset)
{
    for (*offset = 0; expr->kind != FR_EXPR_VARIABLE; expr = expr->left) {
        int64_t steps = 0;
        if (expr->kind == FR_EXPR_MEMBER) {
            *offset += expr->offset;
        } else if (expr->kind == FR_EXPR_ADVANCE) {
            if (!fr__integer_value(expr->right, &steps)) return NULL;
            if (steps < 0 || steps > FR_MAX_CONSTANT_BYTES) return NULL;
            *offset += steps * fr__size_of(expr->type->target);
        } else if (expr->kind != FR_EXPR_DEREFERENCE && expr->kind != FR_EXPR_ADDRESS) {
            return NULL;
        }
    }
    return expr->variable->bytes ? expr->variable : NULL;
}

static bool fold_object(const fr_expr *expr, uint64_t *lanes)
{
    int64_t offset;
    const fr_variable *variable = locate(expr, &offset);
    if (!variable || offset + fr__size_of(expr->type) > fr__size_of(variable->type)) return false;
    size_t size = fr__dtypes[expr->type->dtype].size;
    for (int i = 0; i < expr->type->lanes; i++) {
        lanes[i] = 0;
        memcpy(&lanes[i], variable->bytes + offset + i * size, size);
    }
    return true;
}

bool fr__fold_lanes(const fr_expr *expr, uint64_t *lanes)
{
    if (!fr__is_number_type(expr->type)) return false;
    switch (expr->kind) {
    case FR_EXPR_CONSTANT: lanes[0] = expr->bits; return true;
    case FR_EXPR_VARIABLE:
    case FR_EXPR_DEREFERENCE:
    case FR_EXPR_MEMBER: return fold_object(expr, lanes);
    case FR_EXPR_TEMPORARY: return fr__fold_lanes(expr->initialiser->parts[0].value, lanes);
    case FR_EXPR_SWIZZLE: return fold_swizzle(expr, lanes);
    case FR_EXPR_CHOICE: return fold_choice(expr, lanes);
    case FR_EXPR_UNARY:
    case FR_EXPR_BINARY:
    case FR_EXPR_COMPARE:
    case FR_EXPR_LOGICAL: return fold_operator(expr, lanes);
    case FR_EXPR_CONVERT:
        if (!fr__fold_lanes(expr->left, lanes)) return false;
        lanes[0] = convert(expr->left->type->dtype, lanes[0], expr->type->dtype);
        for (int i = 1; i < expr->type->lanes; i++)
            lanes[i] = lanes[0];
        return true;
    case FR_EXPR_VECTOR:
        for (size_t i = 0; i < expr->argument_count; i++) {
            if (!fr__fold_lanes(expr->arguments[i], lanes)) return false;
            lanes += expr->arguments[i]->type->lanes;
        }
        return true;
    default: return false;
    }
}

void fr__fold_initialiser(fr_translation *t, const fr_initialiser *initialiser,
                          unsigned char *bytes)
{
    for (size_t i = 0; i < initialiser->count; i++) {
        const fr_expr *value = initialiser->parts[i].value;
        unsigned char *at = bytes + initialiser->parts[i].offset;
        uint64_t lanes[FR_MAX_LANES] = {0};
        if (value->kind == FR_EXPR_TEMPORARY) {
            fr__fold_initialiser(t, value->initialiser, at);
        } else if (value->type->kind == FR_TYPE_POINTER) {
            if (value->kind != FR_EXPR_CONSTANT)
                fr__refuse(t, value->place,
                           "storing a pointer in constant memory is not supported");
        } else if (fr__fold_lanes(value, lanes)) {
            size_t size = fr__dtypes[value->type->dtype].size;
            for (int lane = 0; lane < value->type->lanes; lane++)
                memcpy(at + lane * size, &lanes[lane], size);
        } else {
            fr__refuse(t, value->place, "initializer element is not a compile-time constant");
        }
    }
}
