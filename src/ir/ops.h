/* The kernel IR's operations, each stated once.
 *
 * Every operation is total: no operand traps or is undefined, and each rounds to its type.
 * Integers wrap. The array graph uses the arithmetic rows as its elementwise primitives. */
#ifndef FR_IR_OPS_H
#define FR_IR_OPS_H

#include "base/dtype.h"

enum {
    FR_ON_INT = FR_KIND_INTEGER,
    FR_ON_FLOAT = FR_KIND_FLOAT,
    FR_ON_REAL = FR_KIND_REAL,
    FR_ON_BITS = FR_KIND_INTEGER | FR_KIND_BOOL,
    FR_ON_ALL = FR_KIND_REAL | FR_KIND_BOOL,
};

/* name, text, operands, kinds of operand, rough cost in additions. Operands share one type, which
 * is also the result's, except that comparisons give bool and SELECT's first operand is bool. */
#define FR_ARITHMETIC_OPS(X)                                                                   \
    X(NEG, "neg", 1, FR_ON_REAL, 1)                                                            \
    X(ABS, "abs", 1, FR_ON_REAL, 1)                                                            \
    X(NOT, "not", 1, FR_ON_BITS, 1)                                                            \
    X(SQRT, "sqrt", 1, FR_ON_FLOAT, 8) /* Correctly rounded, as are ADD, SUB, MUL and DIV. */  \
    X(FLOOR, "floor", 1, FR_ON_FLOAT, 1)                                                       \
    X(CEIL, "ceil", 1, FR_ON_FLOAT, 1)                                                         \
    X(TRUNC, "trunc", 1, FR_ON_FLOAT, 1)                                                       \
    X(RINT, "rint", 1, FR_ON_FLOAT, 1)                                                         \
    X(EXP, "exp", 1, FR_ON_FLOAT, 12) /* Functions with C's names have C's special cases. */   \
    X(EXPM1, "expm1", 1, FR_ON_FLOAT, 20)                                                      \
    X(LOG, "log", 1, FR_ON_FLOAT, 20)                                                          \
    X(LOG1P, "log1p", 1, FR_ON_FLOAT, 25)                                                      \
    X(LOG2, "log2", 1, FR_ON_FLOAT, 20)                                                        \
    X(LOG10, "log10", 1, FR_ON_FLOAT, 20)                                                      \
    X(ERF, "erf", 1, FR_ON_FLOAT, 30)                                                          \
    X(SIN, "sin", 1, FR_ON_FLOAT, 30)                                                          \
    X(COS, "cos", 1, FR_ON_FLOAT, 30)                                                          \
    X(TAN, "tan", 1, FR_ON_FLOAT, 40)                                                          \
    X(ASIN, "asin", 1, FR_ON_FLOAT, 30)                                                        \
    X(ACOS, "acos", 1, FR_ON_FLOAT, 30)                                                        \
    X(ATAN, "atan", 1, FR_ON_FLOAT, 30)                                                        \
    X(SINH, "sinh", 1, FR_ON_FLOAT, 30)                                                        \
    X(COSH, "cosh", 1, FR_ON_FLOAT, 30)                                                        \
    X(TANH, "tanh", 1, FR_ON_FLOAT, 20)                                                        \
    X(ASINH, "asinh", 1, FR_ON_FLOAT, 40)                                                      \
    X(ACOSH, "acosh", 1, FR_ON_FLOAT, 40)                                                      \
    X(ATANH, "atanh", 1, FR_ON_FLOAT, 40)                                                      \
    X(ADD, "add", 2, FR_ON_REAL, 1)                                                            \
    X(SUB, "sub", 2, FR_ON_REAL, 1)                                                            \
    X(MUL, "mul", 2, FR_ON_REAL, 1)                                                            \
    X(DIV, "div", 2, FR_ON_REAL, 8)  /* Integers truncate; x / 0 is 0; MIN / -1 wraps. */      \
    X(REM, "rem", 2, FR_ON_REAL, 20) /* C's % and fmod; for integers x % 0 is 0. */            \
    X(POW, "pow", 2, FR_ON_REAL, 60) /* For integers and y < 0: 0, unless x is 1 or -1. */     \
    X(MIN, "min", 2, FR_ON_REAL, 1)  /* NaN propagates, and -0 is less than +0. */             \
    X(MAX, "max", 2, FR_ON_REAL, 1)                                                            \
    X(ATAN2, "atan2", 2, FR_ON_FLOAT, 40)                                                      \
    X(HYPOT, "hypot", 2, FR_ON_FLOAT, 25)                                                      \
    X(COPYSIGN, "copysign", 2, FR_ON_FLOAT, 1)                                                 \
    X(MULHI, "mulhi", 2, FR_KIND_UNSIGNED, 1) /* The product's upper half; uint32 only. */     \
    X(AND, "and", 2, FR_ON_BITS, 1)                                                            \
    X(OR, "or", 2, FR_ON_BITS, 1)                                                              \
    X(XOR, "xor", 2, FR_ON_BITS, 1)                                                            \
    X(SHL, "shl", 2, FR_ON_INT, 1) /* A count outside 0 to width - 1 shifts everything out. */ \
    X(SHR, "shr", 2, FR_ON_INT, 1) /* Signed types fill with the sign. */                      \
    X(EQ, "eq", 2, FR_ON_ALL, 1)                                                               \
    X(NE, "ne", 2, FR_ON_ALL, 1)                                                               \
    X(LT, "lt", 2, FR_ON_REAL, 1)                                                              \
    X(LE, "le", 2, FR_ON_REAL, 1)                                                              \
    X(SELECT, "select", 3, FR_ON_ALL, 1)                                                       \
    X(FMA, "fma", 3, FR_ON_FLOAT, 1) /* Rounds once. */

/* The rest; ir.h describes their operands. */
#define FR_STRUCTURAL_OPS(X)        \
    X(CAST, "cast")                 \
    X(BITCAST, "bitcast")           \
    X(FROM_HALF, "from_half")       \
    X(TO_HALF, "to_half")           \
    X(TO_BFLOAT, "to_bfloat")       \
    X(HALF_FMA, "half_fma")         \
    X(BFLOAT_FMA, "bfloat_fma")     \
    X(CONSTANT, "constant")         \
    X(PARAMETER, "parameter")       \
    X(GROUP_ID, "group_id")         \
    X(LOCAL_ID, "local_id")         \
    X(BUFFER, "buffer")             \
    X(LOCAL_BUFFER, "local_buffer") \
    X(LOAD, "load")                 \
    X(STORE, "store")               \
    X(ATOMIC, "atomic")             \
    X(AWAIT, "await")               \
    X(PACK, "pack")                 \
    X(EXTRACT, "extract")           \
    X(VARIABLE, "variable")         \
    X(GET, "get")                   \
    X(SET, "set")                   \
    X(LOOP, "loop")                 \
    X(END, "end")                   \
    X(BARRIER, "barrier")           \
    X(SHUFFLE, "shuffle")           \
    X(MATCH, "match")               \
    X(POPCOUNT, "popcount")         \
    X(TEAM_REDUCE, "team_reduce")   \
    X(TEAM_SCAN, "team_scan")

/* Those that only custom kernels have; custom.h describes them. */
#define FR_CUSTOM_OPS(X)                \
    X(IF, "if")                         \
    X(BLOCK, "block")                   \
    X(REPEAT, "repeat")                 \
    X(LEAVE, "leave")                   \
    X(PRIVATE_BUFFER, "private_buffer") \
    X(TABLE, "table")                   \
    X(REFERENCE, "reference")           \
    X(REFERENT, "referent")             \
    X(READ, "read")                     \
    X(WRITE, "write")                   \
    X(MODIFY, "modify")                 \
    X(FENCE, "fence")                   \
    X(CALL, "call")

#define FR_ROW(name, ...) FR_OP_##name,
typedef enum {
    FR_OP_NONE,
    FR_ARITHMETIC_OPS(FR_ROW) FR_STRUCTURAL_OPS(FR_ROW) FR_CUSTOM_OPS(FR_ROW) FR_OP_COUNT
} fr_op;
#undef FR_ROW

typedef struct {
    const char *name;
    uint8_t arity; /* 0 for a structural operation. */
    uint8_t kinds;
    uint8_t cost;
} fr_op_facts;

extern const fr_op_facts fr__ops[FR_OP_COUNT];

static inline bool fr__is_arithmetic(fr_op op)
{
    return fr__ops[op].arity != 0;
}

static inline bool fr__is_comparison(fr_op op)
{
    return op == FR_OP_EQ || op == FR_OP_NE || op == FR_OP_LT || op == FR_OP_LE;
}

/* Whether its operands are a buffer, an index and a predicate. */
static inline bool fr__is_access(fr_op op)
{
    return op == FR_OP_LOAD || op == FR_OP_STORE || op == FR_OP_ATOMIC || op == FR_OP_AWAIT;
}

/* Whether it holds what lies between it and its END. */
static inline bool fr__opens_region(fr_op op)
{
    return op == FR_OP_LOOP || op == FR_OP_IF || op == FR_OP_BLOCK || op == FR_OP_REPEAT;
}

/* The bits of the value that ADD, MUL, MIN, MAX, AND or OR leaves operands unchanged with. For
 * floating ADD that is -0. */
uint64_t fr__identity_bits(fr_op op, fr_dtype type);

#endif
