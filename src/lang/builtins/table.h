/* The rows that describe built-in functions. Each family's file ends with its own. */
#ifndef FR_LANG_BUILTINS_TABLE_H
#define FR_LANG_BUILTINS_TABLE_H

#include "lang/builtin.h"

/* A signature is the result's letter, a colon, and a letter for each parameter; those after a bar
 * may be left out. A call chooses a generic type from its arguments and the row's `dtypes`.
 *
 * T  The generic type.                    t  The same, but with no say in the choice.
 * S  A scalar of its dtype.               U  Unsigned integers of its shape.
 * I  An int for each of its lanes.        F  Floats of its shape.
 * W  Integers of twice its width.         B  A truth value for it.
 * M  Integers that choose its lanes.      K  A vector of integers, as wide as its lanes.
 * Y  Its dtype, with the lanes of K.      N  The type in the function's name.
 * X  Any number of the size of N.         v  void.
 * i  int.       u  uint.       z  size_t.       b  bool.       e  event_t.
 *
 * The rest are pointers. Those in the first column fix the generic type.
 *
 * P  To it, for a second result.          Q  To I, for a second result.
 * R  To its scalars, which are read.      h  To halves, which are read.
 * O  To its scalars, which are written.   H  To halves, which are written.
 * A  To it, for an atomic operation.      p  To anything.
 * D  To it, for a group's copy.           C  To what that copies. */
enum { FR_MAX_BUILTIN_ARGUMENTS = 6 };

/* Sets of dtypes. */
enum {
    FR_FOR_FLOAT = 1 << FR_FLOAT32,
    FR_FOR_FLOATS = FR_FOR_FLOAT | 1 << FR_FLOAT64,
    FR_FOR_SHORT_INTEGERS = 1 << FR_INT8 | 1 << FR_UINT8 | 1 << FR_INT16 | 1 << FR_UINT16,
    FR_FOR_INTS = 1 << FR_INT32 | 1 << FR_UINT32,
    FR_FOR_WORDS = FR_FOR_INTS | 1 << FR_INT64 | 1 << FR_UINT64,
    FR_FOR_INTEGERS = FR_FOR_SHORT_INTEGERS | FR_FOR_WORDS,
    FR_FOR_NUMBERS = FR_FOR_INTEGERS | FR_FOR_FLOATS,
};

typedef enum {
    /* What follows the row's name, in this order. */
    FR_NAMES_DTYPE = 1 << 0,
    FR_NAMES_LANES = 1 << 1, /* With no count, there is one. */
    FR_NAMES_SATURATION = 1 << 2,
    FR_NAMES_ROUNDING = 1 << 3,
    FR_NAMES_ORDER = 1 << 4, /* With _explicit it takes memory orders and a scope. */
    /* Other names that it has. */
    FR_ALSO_NATIVE = 1 << 5, /* native_ and half_, for float only. */
    FR_ALSO_ATOM = 1 << 6,
    FR_ALSO_INTEL = 1 << 7,
    /* Limits on the generic type's lanes. */
    FR_ONE_LANE = 1 << 8,
    FR_SEVERAL_LANES = 1 << 9,
    FR_3_OR_4_LANES = 1 << 10,
    FR_EVEN_LANES = 1 << 11,
    FR_UP_TO_4_LANES = 1 << 12,
} fr_builtin_trait;

typedef enum {
    FR_ROUND_BY_DEFAULT,
    FR_ROUND_TO_EVEN,
    FR_ROUND_TO_ZERO,
    FR_ROUND_UP,
    FR_ROUND_DOWN,
} fr_rounding;

/* A call whose arguments have been evaluated. */
typedef struct {
    fr_codegen *g;
    const fr_expr *expr;
    const struct fr_builtin_row *row;
    fr_operand in[FR_MAX_BUILTIN_ARGUMENTS];
    fr_operand result; /* Only its type is set. */
} fr_builtin_call;

/* One lane of such a call. A scalar argument is the same in each. */
typedef struct {
    const fr_builtin_call *call;
    fr_dtype dtype; /* Of x. */
    fr_value x, y, z;
    fr_value second; /* Set by a function that has a second result. */
} fr_lane;

/* With neither `lane` nor `whole`, each lane is just `op`: arithmetic, or a CALL of `variant`.
 * Otherwise those two mean what the function likes. Strings are held in place, so that the loader
 * has nothing to do for them. */
typedef struct fr_builtin_row {
    char name[32], signature[10];
    uint16_t dtypes, traits;
    uint8_t op, variant;
    fr_value (*lane)(fr_ir_builder *b, fr_lane *in); /* What it gives is cast to the result. */
    void (*whole)(fr_ir_builder *b, fr_builtin_call *call);
} fr_builtin_row;

/* A row, and what a name adds to it. */
struct fr_builtin {
    const fr_builtin_row *row;
    const char *name;
    unsigned dtypes;
    fr_dtype dtype;
    int lanes; /* 0 unless the row names them. */
    fr_rounding rounding;
    bool saturates, is_explicit;
};

/* Each ends with a row that has no name. */
extern const fr_builtin_row fr__work_item_builtins[], fr__integer_builtins[], fr__maths_builtins[],
    fr__float_part_builtins[], fr__common_builtins[], fr__geometric_builtins[],
    fr__relational_builtins[], fr__conversion_builtins[], fr__vector_builtins[],
    fr__atomic_builtins[], fr__group_builtins[], fr__subgroup_builtins[];

/* printf has no signature, and evaluates its own arguments. */
extern const fr_builtin_row fr__printf_builtins[];
void fr__check_printf(fr_translation *t, fr_place place, const fr_expr **arguments, size_t count);
fr_operand fr__generate_printf(fr_codegen *g, const fr_expr *call);

#endif
