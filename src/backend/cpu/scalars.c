/* Every operation on uniform operands. */
#include "backend/cpu/elements.h"
#include "backend/cpu/machine.h"

#define OPERAND(T, name, at) \
    fr_##T name;             \
    memcpy(&(name), &m->cells[step->in[at]].bits, sizeof(name))
#define ONE(T) OPERAND(T, x, 0)
#define TWO(T) \
    ONE(T);    \
    OPERAND(T, y, 1)
#define THREE(X, T)   \
    ONE(X);           \
    OPERAND(T, y, 1); \
    OPERAND(T, z, 2)

#define ACTION(name, R, operands, expression)                              \
    static const fr_cpu_step *name(fr_machine *m, const fr_cpu_step *step) \
    {                                                                      \
        operands;                                                          \
        fr_##R result = (fr_##R)(expression);                              \
        uint64_t bits = 0;                                                 \
        memcpy(&bits, &result, sizeof result);                             \
        fr__set_uniform(&m->cells[step->out], bits);                       \
        return step + 1;                                                   \
    }

#define UNARY(op, T, R, expression) ACTION(op##_##T, R, ONE(T), expression)
#define BINARY(op, T, R, expression) ACTION(op##_##T, R, TWO(T), expression)
#define TERNARY(op, T, R, expression) ACTION(op##_##T, R, THREE(T, T), expression)
#define CHOICE(op, T, R, expression) ACTION(op##_##T, R, THREE(BOOL, T), expression)
#define GUARDED(op, T, R, expression, ...) UNARY(op, T, R, expression)
#define CAST(T, R, expression) ACTION(T##_TO_##R, R, ONE(T), expression)
#define CHEAP BINARY
#define FOLDING BINARY
#define HALF UNARY

FR_OPERATION_ROWS
FR_CAST_ROWS

#undef UNARY
#undef BINARY
#undef TERNARY
#undef CHOICE
#undef GUARDED
#undef CAST

#define UNARY(op, T, ...) op##_##T,
#define BINARY UNARY
#define TERNARY UNARY
#define CHOICE UNARY
#define GUARDED UNARY
#define CAST(T, R, expression) T##_TO_##R,

fr_action *const fr__scalar_actions[] = {FR_OPERATION_ROWS FR_CAST_ROWS};
