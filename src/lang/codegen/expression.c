/* Expressions to values. */
#include "lang/builtin.h"
#include "lang/codegen/state.h"

typedef struct fr_assignment {
    fr_object target;
    fr_operand old; /* Without a type until it is loaded. */
    fr_place place;
} assignment;

static fr_operand scalar(const fr_type *type, fr_value value)
{
    return (fr_operand){type, .lanes = {value}};
}

/* ---- Truth. C's are ints, which are unwrapped again so that branches test comparisons. */

/* The bool that `value` was cast from, or 0. */
static fr_value bool_behind(const fr_ir_builder *b, fr_value value)
{
    const fr_instruction *at = fr__ir_at(b, value);
    return at->op == FR_OP_CAST && fr__ir_type(b, at->in[0]) == FR_BOOL ? at->in[0] : 0;
}

static fr_value to_bool(fr_ir_builder *b, fr_value value)
{
    fr_dtype dtype = fr__ir_type(b, value);
    if (dtype == FR_BOOL) return value;
    if (bool_behind(b, value)) return bool_behind(b, value);
    return fr__ir_binary(b, FR_OP_NE, value, fr__ir_constant(b, dtype, 0));
}

fr_value fr__opposite(fr_ir_builder *b, fr_value condition)
{
    const fr_instruction *at = fr__ir_at(b, condition);
    return at->op == FR_OP_NOT ? at->in[0] : fr__ir_unary(b, FR_OP_NOT, condition);
}

fr_value fr__generate_condition(fr_codegen *g, const fr_expr *expr)
{
    return to_bool(g->b, fr__generate_value(g, expr).lanes[0]);
}

static fr_value truth_value(fr_ir_builder *b, const fr_type *type, fr_value condition)
{
    if (type->kind == FR_TYPE_SCALAR) return fr__ir_cast(b, type->dtype, condition);
    return fr__ir_select(b, condition, fr__ir_integer(b, type->dtype, -1),
                         fr__ir_integer(b, type->dtype, 0));
}

static fr_value compare_numbers(fr_ir_builder *b, fr_op op, fr_value x, fr_value y)
{
    const fr_instruction *second = fr__ir_at(b, y);
    bool is_test = (op == FR_OP_EQ || op == FR_OP_NE) && second->op == FR_OP_CONSTANT &&
                   second->bits == 0 && bool_behind(b, x);
    if (!is_test) return fr__ir_binary(b, op, x, y);
    return op == FR_OP_NE ? bool_behind(b, x) : fr__opposite(b, bool_behind(b, x));
}

static fr_value compare_pointers(fr_ir_builder *b, fr_op op, const fr_operand *x,
                                 const fr_operand *y)
{
    fr_value offsets = fr__ir_binary(b, op, x->offset, y->offset);
    if (op != FR_OP_EQ && op != FR_OP_NE) return offsets;
    fr_value references = fr__ir_binary(b, op, x->reference, y->reference);
    return fr__ir_binary(b, op == FR_OP_EQ ? FR_OP_AND : FR_OP_OR, references, offsets);
}

static FR_OWN_FRAME fr_operand compare(fr_codegen *g, const fr_expr *expr)
{
    fr_operand left = fr__generate_value(g, expr->left), right = fr__generate_value(g, expr->right);
    const fr_operand *x = expr->is_swapped ? &right : &left, *y = expr->is_swapped ? &left : &right;
    fr_operand result = {.type = expr->type};
    for (int i = 0; i < expr->type->lanes; i++) {
        fr_value holds = x->type->kind == FR_TYPE_POINTER
                             ? compare_pointers(g->b, expr->op, x, y)
                             : compare_numbers(g->b, expr->op, x->lanes[i], y->lanes[i]);
        result.lanes[i] = truth_value(g->b, expr->type, holds);
    }
    return result;
}

/* ---- Arithmetic. */

static FR_OWN_FRAME fr_operand constant(fr_codegen *g, const fr_expr *expr)
{
    if (expr->type->kind != FR_TYPE_POINTER)
        return scalar(expr->type, fr__ir_constant(g->b, expr->type->dtype, expr->bits));
    return (fr_operand){expr->type, .reference = fr__ir_integer(g->b, FR_INT32, 0),
                        .offset = fr__ir_integer(g->b, FR_INT64, 0)};
}

static FR_OWN_FRAME fr_operand convert(fr_codegen *g, const fr_expr *expr)
{
    const fr_type *type = expr->type;
    fr_operand value = fr__generate_value(g, expr->left);
    if (type->kind == FR_TYPE_RECORD) return value;
    if (type->dtype == FR_BOOL) {
        bool is_pointer = value.type->kind == FR_TYPE_POINTER;
        return scalar(type, to_bool(g->b, is_pointer ? value.reference : value.lanes[0]));
    }
    for (int i = type->lanes - 1; i >= 0; i--)
        value.lanes[i] = fr__ir_cast(g->b, type->dtype, value.lanes[i < value.type->lanes ? i : 0]);
    value.type = type;
    return value;
}

static FR_OWN_FRAME fr_operand gather_lanes(fr_codegen *g, const fr_expr *expr)
{
    fr_operand vector = {.type = expr->type};
    int count = 0;
    for (size_t i = 0; i < expr->argument_count; i++) {
        fr_operand part = fr__generate_value(g, expr->arguments[i]);
        for (int lane = 0; lane < part.type->lanes; lane++)
            vector.lanes[count++] = part.lanes[lane];
    }
    return vector;
}

static FR_OWN_FRAME fr_operand unary(fr_codegen *g, const fr_expr *expr)
{
    fr_operand value = fr__generate_value(g, expr->left);
    for (int i = 0; i < expr->type->lanes; i++)
        value.lanes[i] = fr__ir_unary(g->b, expr->op, value.lanes[i]);
    value.type = expr->type;
    return value;
}

/* In x += f(), C reads x only after the call. */
static bool evaluates_right_first(const fr_expr *expr)
{
    const fr_expr *left = expr->left;
    return (left->kind == FR_EXPR_CONVERT ? left->left : left)->kind == FR_EXPR_OLD;
}

static void generate_operands(fr_codegen *g, const fr_expr *expr, fr_operand operands[2])
{
    int first = evaluates_right_first(expr);
    for (int i = 0; i < 2; i++)
        operands[i ^ first] = fr__generate_value(g, i ^ first ? expr->right : expr->left);
}

static bool is_product(const fr_expr *expr)
{
    return expr->kind == FR_EXPR_BINARY && expr->op == FR_OP_MUL;
}

static bool is_fused(const fr_expr *expr)
{
    return expr->contracts && (expr->op == FR_OP_ADD || expr->op == FR_OP_SUB) &&
           fr__is_kind(expr->type->dtype, FR_KIND_FLOAT) &&
           (is_product(expr->left) || is_product(expr->right));
}

/* x + y or x - y in one rounding. The operand at `product` is a MUL, which is then left unused. */
static fr_value fuse(fr_ir_builder *b, fr_op op, fr_value x, fr_value y, int product)
{
    fr_instruction fma = *fr__ir_at(b, product ? y : x);
    fma.op = FR_OP_FMA;
    fma.in[2] = product ? x : y;
    fr_value *subtracted = &fma.in[product ? 0 : 2];
    if (op == FR_OP_SUB) *subtracted = fr__ir_unary(b, FR_OP_NEG, *subtracted);
    return fr__ir_add(b, fma);
}

static FR_OWN_FRAME fr_value binary_lane(fr_ir_builder *b, const fr_expr *expr, fr_value x,
                                         fr_value y)
{
    if (is_fused(expr)) return fuse(b, expr->op, x, y, !is_product(expr->left));
    if (expr->op == FR_OP_SHL || expr->op == FR_OP_SHR)
        y = fr__ir_with(b, FR_OP_AND, y, 8 * fr__dtypes[expr->type->dtype].size - 1);
    return fr__ir_binary(b, expr->op, x, y);
}

static FR_OWN_FRAME fr_operand binary(fr_codegen *g, const fr_expr *expr)
{
    fr_operand in[2];
    generate_operands(g, expr, in);
    for (int i = 0; i < expr->type->lanes; i++)
        in[0].lanes[i] = binary_lane(g->b, expr, in[0].lanes[i], in[1].lanes[i]);
    in[0].type = expr->type;
    return in[0];
}

/* ---- Pointers. */

static int64_t stride_of(const fr_type *pointer)
{
    return pointer->target->kind == FR_TYPE_VOID ? 1 : fr__size_of(pointer->target);
}

static FR_OWN_FRAME fr_operand address(fr_codegen *g, const fr_expr *expr)
{
    fr_location at = fr__generate_object(g, expr->left).location;
    return (fr_operand){expr->type, .reference = at.reference, .offset = at.offset};
}

static FR_OWN_FRAME fr_operand advance(fr_codegen *g, const fr_expr *expr)
{
    fr_operand in[2];
    generate_operands(g, expr, in);
    fr_value bytes = fr__ir_with(g->b, FR_OP_MUL, in[1].lanes[0], stride_of(expr->type));
    in[0].offset = fr__ir_binary(g->b, FR_OP_ADD, in[0].offset, bytes);
    in[0].type = expr->type;
    return in[0];
}

static FR_OWN_FRAME fr_operand distance(fr_codegen *g, const fr_expr *expr)
{
    fr_operand in[2];
    generate_operands(g, expr, in);
    fr_value bytes = fr__ir_binary(g->b, FR_OP_SUB, in[0].offset, in[1].offset);
    return scalar(expr->type, fr__ir_with(g->b, FR_OP_DIV, bytes, stride_of(expr->left->type)));
}

/* ---- Objects and calls. */

static FR_OWN_FRAME fr_operand load(fr_codegen *g, const fr_expr *expr)
{
    fr_object object = fr__generate_object(g, expr);
    return fr__load_object(g, &object, expr->place);
}

static FR_OWN_FRAME fr_operand old_value(fr_codegen *g, assignment *of)
{
    if (!of->old.type) of->old = fr__load_object(g, &of->target, of->place);
    return of->old;
}

static FR_OWN_FRAME fr_operand assign(fr_codegen *g, const fr_expr *expr)
{
    assignment this = {fr__generate_object(g, expr->left), .place = expr->left->place};
    assignment *outer = g->state->assignment;
    if (expr->gives_old) old_value(g, &this);
    if (expr->reads_old) g->state->assignment = &this;
    fr_operand value = fr__generate_value(g, expr->right);
    g->state->assignment = outer;

    /* A pointer that only moves keeps its buffer, which can then be known within a loop. */
    if (this.target.residence == FR_IN_CELLS && expr->type->kind == FR_TYPE_POINTER &&
        value.reference == this.old.reference)
        fr__ir_set(g->b, this.target.parts[1], value.offset);
    else
        fr__store_object(g, &this.target, &value, this.place);
    return expr->gives_old ? this.old : value;
}

static FR_OWN_FRAME fr_operand comma(fr_codegen *g, const fr_expr *expr)
{
    fr__generate_value(g, expr->left);
    return fr__generate_value(g, expr->right);
}

/* Binds parameters from `index` on. No argument is bound until all are evaluated, since one of them
 * may call the same function. */
static void bind_arguments(fr_codegen *g, const fr_expr *call, size_t index)
{
    if (index == call->argument_count) return;
    fr_operand argument = fr__generate_value(g, call->arguments[index]);
    bind_arguments(g, call, index + 1);
    fr__take_step(g, call->place);
    fr__bind_variable(g, call->function->parameters[index], &argument);
}

static FR_OWN_FRAME fr_operand call(fr_codegen *g, const fr_expr *expr)
{
    bind_arguments(g, expr, 0);
    fr__nest(g->t, expr->place, "calls");
    fr_operand result = fr__generate_body(g, expr->function);
    fr__unnest(g->t);
    return result;
}

fr_operand fr__generate_value(fr_codegen *g, const fr_expr *expr)
{
    fr__take_step(g, expr->place);
    fr__require_supported(g, expr->type, expr->place);
    switch (expr->kind) {
    case FR_EXPR_CONSTANT: return constant(g, expr);
    case FR_EXPR_VARIABLE:
    case FR_EXPR_TEMPORARY:
    case FR_EXPR_DEREFERENCE:
    case FR_EXPR_MEMBER:
    case FR_EXPR_SWIZZLE:
    case FR_EXPR_LANE: return load(g, expr);
    case FR_EXPR_ADDRESS: return address(g, expr);
    case FR_EXPR_CONVERT: return convert(g, expr);
    case FR_EXPR_VECTOR: return gather_lanes(g, expr);
    case FR_EXPR_UNARY: return unary(g, expr);
    case FR_EXPR_BINARY: return binary(g, expr);
    case FR_EXPR_COMPARE: return compare(g, expr);
    case FR_EXPR_LOGICAL:
        return expr->type->kind == FR_TYPE_VECTOR ? binary(g, expr) : fr__generate_logical(g, expr);
    case FR_EXPR_CHOICE: return fr__generate_choice(g, expr);
    case FR_EXPR_ADVANCE: return advance(g, expr);
    case FR_EXPR_DISTANCE: return distance(g, expr);
    case FR_EXPR_ASSIGN: return assign(g, expr);
    case FR_EXPR_OLD: return old_value(g, g->state->assignment);
    case FR_EXPR_COMMA: return comma(g, expr);
    case FR_EXPR_CALL: return call(g, expr);
    case FR_EXPR_BUILTIN: break;
    }
    return fr__generate_builtin(g, expr);
}
