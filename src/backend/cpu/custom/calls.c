#include "backend/cpu/custom/calls.h"

#include "backend/cpu/elements.h"
#include "ir/custom.h"

#define LOOP(name, T, expression)                                                          \
    static void name(void *restrict out, const void *restrict xs, const void *restrict ys, \
                     const void *restrict zs, size_t blocks)                               \
    {                                                                                      \
        (void)ys;                                                                          \
        (void)zs;                                                                          \
        for (size_t i = 0; i < blocks * FR_BLOCK; i++)                                     \
            ((T *)out)[i] = (T)(expression);                                               \
    }
#define X(T) ((const T *)xs)[i]
#define Y(T) ((const T *)ys)[i]

/* Unlike C's, FMIN and FMAX order zeros and ignore every NaN, as GPUs do. lgamma would write a
 * global, and not every C library has exp10. */
#define FLOAT_CALLEES(ROW, T, n, f)                                                   \
    ROW(FMIN, T, n, isnan(X(T)) ? Y(T) : isnan(Y(T)) ? X(T) : fr__min##n(X(T), Y(T))) \
    ROW(FMAX, T, n, isnan(X(T)) ? Y(T) : isnan(Y(T)) ? X(T) : fr__max##n(X(T), Y(T))) \
    ROW(CBRT, T, n, cbrt##f(X(T)))                                                    \
    ROW(EXP2, T, n, exp2##f(X(T)))                                                    \
    ROW(EXP10, T, n, pow##f(10, X(T)))                                                \
    ROW(ERFC, T, n, erfc##f(X(T)))                                                    \
    ROW(LGAMMA, T, n, lgamma##f##_r(X(T), &(int){0}))                                 \
    ROW(TGAMMA, T, n, tgamma##f(X(T)))                                                \
    ROW(REMAINDER, T, n, remainder##f(X(T), Y(T)))
#define CALLEES(ROW)                 \
    FLOAT_CALLEES(ROW, float, 32, f) \
    FLOAT_CALLEES(ROW, double, 64, ) \
    ROW(CLZ, uint32_t, 32, X(uint32_t) ? __builtin_clz(X(uint32_t)) : 32)

#define DEFINE(callee, T, n, expression) LOOP(callee##_##n, T, expression)
CALLEES(DEFINE)
LOOP(popcount, uint32_t, __builtin_popcount(X(uint32_t)))

#define ENTRY(callee, T, n, expression) [FR_CALLEE_##callee][(n) == 64] = {.lanes = callee##_##n},
static const fr_loop_forms callee_loops[FR_CALLEE_COUNT][2] = {CALLEES(ENTRY)};
static const fr_loop_forms popcount_loops = {.lanes = popcount};

/* For uniform operands. The other lanes of the block are ones, which no function is slow on. */
static const fr_cpu_step *call_on_scalars(fr_machine *m, const fr_cpu_step *step)
{
    size_t size = fr__lane_size(step->type);
    void *x = fr__register(m, 0), *y = fr__register(m, 1), *out = fr__register(m, 2);
    fr_cell one = {.bits = fr__float_bits(size == sizeof(double) ? FR_FLOAT64 : FR_FLOAT32, 1)};
    fr__write_lanes(m, &one, step->type, (fr_lane_range){0, FR_BLOCK}, x);
    fr__write_lanes(m, &one, step->type, (fr_lane_range){0, FR_BLOCK}, y);
    memcpy(x, &m->cells[step->in[0]].bits, size);
    memcpy(y, &m->cells[step->in[1]].bits, size);
    step->loops->lanes(out, x, y, NULL, 1);
    fr__set_uniform(&m->cells[step->out], fr__read_bits(out, size));
    return step + 1;
}

fr_cpu_step fr__custom_arithmetic(const fr_loops *loops, const fr_ir *ir, fr_value value)
{
    const fr_instruction *at = &ir->code[value];
    fr_cpu_step step = {.op = at->op, .type = at->type};
    step.operand_type = ir->code[at->in[at->op == FR_OP_SELECT]].type;
    if (at->op != FR_OP_CALL && at->op != FR_OP_POPCOUNT) {
        fr__bind_arithmetic(loops, &step, false);
        return step;
    }
    step.loops =
        at->op == FR_OP_CALL ? &callee_loops[at->bits][at->type == FR_FLOAT64] : &popcount_loops;
    step.scalar = call_on_scalars;
    step.run = fr__step_lanes;
    return step;
}
