/* Algebra on pure instructions. A rule gives the value that replaces an instruction, or 0. Rules
 * call each other only on operands that are already folded, so they never go deep. */
#include "ir/custom/passes.h"

enum { MAX_NARROWING_DEPTH = 3 };

/* A copy, since adding to the builder moves its instructions. */
static fr_instruction at_value(const fr_ir_builder *b, fr_value value)
{
    return *fr__ir_at(b, value);
}

static bool is_constant(const fr_ir_builder *b, fr_value value)
{
    return fr__ir_at(b, value)->op == FR_OP_CONSTANT;
}

static bool equals(const fr_ir_builder *b, fr_value value, int64_t number)
{
    const fr_instruction *at = fr__ir_at(b, value);
    return at->op == FR_OP_CONSTANT && at->bits == fr__integer_bits(at->type, number);
}

static int size_of(fr_dtype type)
{
    return fr__dtypes[type].size;
}

static bool is_associative(fr_op op)
{
    return op == FR_OP_ADD || op == FR_OP_MUL || op == FR_OP_AND || op == FR_OP_OR ||
           op == FR_OP_XOR;
}

static fr_value fold_constants(fr_ir_builder *b, fr_instruction at)
{
    if (!is_constant(b, at.in[0]) || (at.in[1] && !is_constant(b, at.in[1])) || at.in[2]) return 0;
    fr_instruction x = at_value(b, at.in[0]), y = at_value(b, at.in[1]);
    uint64_t bits;
    if (!fr__evaluate_constants(at.op, at.type, x.type, x.bits, y.bits, &bits)) return 0;
    return fr__ir_constant(b, at.type, bits);
}

/* Constants go to the right, where they meet and merge: (x + 1) + 2 => x + 3. */
static fr_value fold_associative(fr_ir_builder *b, fr_instruction at)
{
    fr_value x = at.in[0], y = at.in[1];
    if (is_constant(b, x)) return fr__fold_binary(b, at.op, y, x);
    if (x == y && (at.op == FR_OP_AND || at.op == FR_OP_OR)) return x;
    if (!is_constant(b, y)) return 0;
    if (fr__ir_at(b, y)->bits == fr__identity_bits(at.op, at.type)) return x;
    if ((at.op == FR_OP_MUL || at.op == FR_OP_AND) && equals(b, y, 0)) return y;
    if (at.op == FR_OP_OR && equals(b, y, -1)) return y;
    fr_instruction inner = at_value(b, x);
    if (inner.op != at.op || !is_constant(b, inner.in[1])) return 0;
    return fr__fold_binary(b, at.op, inner.in[0], fr__fold_binary(b, at.op, inner.in[1], y));
}

/* x - x => 0, and x - c => x + -c. */
static fr_value fold_difference(fr_ir_builder *b, fr_instruction at)
{
    if (at.in[0] == at.in[1]) return fr__ir_constant(b, at.type, 0);
    if (!is_constant(b, at.in[1])) return 0;
    return fr__fold_with(b, FR_OP_ADD, at.in[0], (int64_t)-fr__ir_at(b, at.in[1])->bits);
}

/* x == x, x < the least of its type, and C's way with truth: int(p) != 0 => p. */
static fr_value fold_comparison(fr_ir_builder *b, fr_instruction at)
{
    fr_instruction x = at_value(b, at.in[0]), y = at_value(b, at.in[1]);
    if (at.in[0] == at.in[1])
        return fr__ir_constant(b, FR_BOOL, at.op == FR_OP_EQ || at.op == FR_OP_LE);
    if (y.op != FR_OP_CONSTANT) return 0;
    if (at.op == FR_OP_LT && y.bits == fr__identity_bits(FR_OP_MAX, y.type))
        return fr__ir_constant(b, FR_BOOL, false);
    if ((at.op != FR_OP_EQ && at.op != FR_OP_NE) || y.bits != 0) return 0;
    fr_value truth = x.op == FR_OP_CAST && x.type != FR_BOOL ? x.in[0] : at.in[0];
    if (fr__ir_type(b, truth) != FR_BOOL) return 0;
    return at.op == FR_OP_NE ? truth : fr__fold_not(b, truth);
}

/* !!x => x, and for integers !(x < y) => y <= x and the like. */
static fr_value fold_negation(fr_ir_builder *b, fr_instruction at)
{
    fr_instruction x = at_value(b, at.in[0]);
    if (x.op == FR_OP_NOT) return x.in[0];
    if (!fr__is_comparison(x.op) || !fr__is_integer(fr__ir_type(b, x.in[0]))) return 0;
    if (x.op == FR_OP_EQ || x.op == FR_OP_NE)
        return fr__ir_binary(b, x.op == FR_OP_EQ ? FR_OP_NE : FR_OP_EQ, x.in[0], x.in[1]);
    return fr__ir_binary(b, x.op == FR_OP_LT ? FR_OP_LE : FR_OP_LT, x.in[1], x.in[0]);
}

/* A choice between truths is logic, which the analysis of ranges can see through. */
static fr_value fold_choice_of_truths(fr_ir_builder *b, fr_value p, fr_value x, fr_value y)
{
    if (y == p || equals(b, y, false)) return fr__fold_binary(b, FR_OP_AND, p, x);
    if (x == p || equals(b, x, true)) return fr__fold_binary(b, FR_OP_OR, p, y);
    fr_value not_p = fr__fold_not(b, p);
    if (x == not_p || equals(b, x, false)) return fr__fold_binary(b, FR_OP_AND, not_p, y);
    if (y == not_p || equals(b, y, true)) return fr__fold_binary(b, FR_OP_OR, not_p, x);
    return 0;
}

static bool implies(const fr_ir_builder *b, fr_value p, fr_value q)
{
    const fr_instruction *at = fr__ir_at(b, p);
    return p == q || (at->op == FR_OP_AND && (at->in[0] == q || at->in[1] == q));
}

/* p ? (q ? x : y) : y => p && q ? x : y and the like. A READ gives 0 by itself. */
static fr_value fold_choice(fr_ir_builder *b, fr_instruction at)
{
    fr_value p = at.in[0], x = at.in[1], y = at.in[2];
    fr_instruction test = at_value(b, p), yes = at_value(b, x), no = at_value(b, y);
    if (test.op == FR_OP_CONSTANT || x == y) return test.bits ? x : y;
    if (test.op == FR_OP_NOT) return fr__fold_select(b, test.in[0], y, x);
    if (yes.op == FR_OP_SELECT && yes.in[0] == p) return fr__fold_select(b, p, yes.in[1], y);
    if (no.op == FR_OP_SELECT && no.in[0] == p) return fr__fold_select(b, p, x, no.in[2]);
    if (yes.op == FR_OP_READ && equals(b, y, 0) && implies(b, yes.in[2], p)) return x;
    if (yes.op == FR_OP_SELECT && yes.in[2] == y)
        return fr__fold_select(b, fr__fold_binary(b, FR_OP_AND, p, yes.in[0]), yes.in[1], y);
    return at.type == FR_BOOL ? fold_choice_of_truths(b, p, x, y) : 0;
}

/* Whether a value's low bits can be had without ever computing its high ones. */
static bool narrows(const fr_ir_builder *b, fr_dtype type, fr_value value, int depth)
{
    const fr_instruction *at = fr__ir_at(b, value);
    if (at->op == FR_OP_CONSTANT) return true;
    if (at->op == FR_OP_CAST) {
        fr_dtype from = fr__ir_type(b, at->in[0]);
        return fr__is_integer(from) && (size_of(from) <= size_of(type) ||
                                        (depth > 0 && narrows(b, type, at->in[0], depth - 1)));
    }
    return (is_associative(at->op) || at->op == FR_OP_SUB) && depth > 0 &&
           narrows(b, type, at->in[0], depth - 1) && narrows(b, type, at->in[1], depth - 1);
}

static bool holds_all_of(fr_dtype type, fr_dtype other)
{
    if (other == FR_BOOL) return true;
    return size_of(type) > size_of(other) &&
           (fr__is_kind(type, FR_KIND_SIGNED) || fr__is_kind(other, FR_KIND_UNSIGNED));
}

/* Drops a conversion on the way that makes no difference, and does in 32 bits what need not be done
 * in 64: int32(int64(a) * c + int64(b)) => a * c + b. */
static fr_value fold_conversion(fr_ir_builder *b, fr_instruction at)
{
    fr_instruction x = at_value(b, at.in[0]);
    if (!fr__is_integer(x.type)) return 0;
    bool truncates = fr__is_integer(at.type) && size_of(at.type) <= size_of(x.type);
    if (x.op == FR_OP_CAST) {
        fr_dtype origin = fr__ir_type(b, x.in[0]);
        bool is_needless =
            fr__is_kind(origin, FR_ON_BITS) && (truncates || holds_all_of(x.type, origin));
        return is_needless ? fr__fold_cast(b, at.type, x.in[0]) : 0;
    }
    if (!truncates || size_of(at.type) != 4 || size_of(x.type) != 8 ||
        !narrows(b, at.type, at.in[0], MAX_NARROWING_DEPTH))
        return 0;
    fr_value left = fr__fold_cast(b, at.type, x.in[0]);
    return fr__fold_binary(b, x.op, left, fr__fold_cast(b, at.type, x.in[1]));
}

static fr_value apply_rules(fr_ir_builder *b, fr_instruction at)
{
    fr_instruction x = at_value(b, at.in[0]);
    if (at.op == FR_OP_EXTRACT) return x.op == FR_OP_PACK ? x.in[at.bits] : 0;
    if (at.op == FR_OP_REFERENT) return x.op == FR_OP_REFERENCE ? x.in[0] : 0;
    if (!fr__is_kind(x.type, FR_ON_BITS)) return 0;
    if (is_associative(at.op)) return fold_associative(b, at);
    if (fr__is_comparison(at.op)) return fold_comparison(b, at);
    switch (at.op) {
    case FR_OP_SUB: return fold_difference(b, at);
    case FR_OP_DIV: return equals(b, at.in[1], 1) ? at.in[0] : 0;
    case FR_OP_NOT: return fold_negation(b, at);
    case FR_OP_SELECT: return fold_choice(b, at);
    case FR_OP_CAST: return at.type == x.type ? 0 : fold_conversion(b, at);
    default: return 0;
    }
}

fr_value fr__fold(fr_ir_builder *b, fr_instruction at)
{
    if (b->failed) return 0;
    if (at.op == FR_OP_BITCAST && fr__is_integer(at.type) &&
        fr__is_integer(fr__ir_type(b, at.in[0])))
        at.op = FR_OP_CAST;
    fr_value folded = fold_constants(b, at);
    if (!folded && !b->failed) folded = apply_rules(b, at);
    return folded ? folded : fr__ir_add(b, at);
}

fr_value fr__fold_not(fr_ir_builder *b, fr_value x)
{
    return fr__fold(b, (fr_instruction){FR_OP_NOT, fr__ir_type(b, x), .in = {x}});
}

fr_value fr__fold_binary(fr_ir_builder *b, fr_op op, fr_value x, fr_value y)
{
    fr_dtype type = fr__is_comparison(op) ? FR_BOOL : fr__ir_type(b, x);
    return fr__fold(b, (fr_instruction){op, type, .in = {x, y}});
}

fr_value fr__fold_with(fr_ir_builder *b, fr_op op, fr_value x, int64_t y)
{
    return fr__fold_binary(b, op, x, fr__ir_integer(b, fr__ir_type(b, x), y));
}

fr_value fr__fold_cast(fr_ir_builder *b, fr_dtype type, fr_value x)
{
    return fr__fold(b, (fr_instruction){FR_OP_CAST, type, .in = {x}});
}

fr_value fr__fold_select(fr_ir_builder *b, fr_value predicate, fr_value x, fr_value y)
{
    if (!predicate) return x;
    return fr__fold(b, (fr_instruction){FR_OP_SELECT, fr__ir_type(b, x), .in = {predicate, x, y}});
}
