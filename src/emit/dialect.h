/* A C-like language, as data. Code is written as patterns, in which these stand for parts of the
 * instruction at hand:
 *
 *   $0 to $3  its operands               $v  its own name
 *   $T        its type                   $S  its first operand's type
 *   $V        its type, with its lanes   $N  its type's name in Ferrule, for naming helpers
 *   $U        the unsigned type, of 32 bits at least, in which its type's arithmetic wraps
 *   $W        its type's width in bits   $L, $G  its integer type's least and greatest values
 *   $f        the suffix of its type's maths functions
 *   $F, $B    the functions from bits to its floating type, and back; $b is $B for $S
 *   $K        its constant's bits        $o  its operation's name
 *   $E        the element or vector that it accesses                $$  a dollar sign
 *
 * And in custom kernels:
 *
 *   $M        its type, with its lanes, as one that may alias any other
 *   $P        the address that it accesses, as a pointer to bytes
 *   $A, $a    the address space of that, and a name for it
 *   $c        the name of the operation by which it combines
 */
#ifndef FR_EMIT_DIALECT_H
#define FR_EMIT_DIALECT_H

#include "emit/emit.h"

/* Sets of types. */
#define FR_ONLY(type) (1u << (type))
enum {
    FR_SIGNED_TYPES = FR_ONLY(FR_INT8) | FR_ONLY(FR_INT16) | FR_ONLY(FR_INT32) | FR_ONLY(FR_INT64),
    FR_UNSIGNED_TYPES =
        FR_ONLY(FR_UINT8) | FR_ONLY(FR_UINT16) | FR_ONLY(FR_UINT32) | FR_ONLY(FR_UINT64),
    FR_INTEGER_TYPES = FR_SIGNED_TYPES | FR_UNSIGNED_TYPES,
    FR_FLOAT_TYPES = FR_ONLY(FR_FLOAT32) | FR_ONLY(FR_FLOAT64),
    FR_ALL_TYPES = FR_INTEGER_TYPES | FR_FLOAT_TYPES | FR_ONLY(FR_BOOL),
};

/* How an operation is written, for results of some types. The first rule that fits is taken. */
typedef struct {
    fr_op op;
    unsigned types;
    const char *pattern; /* An expression. */
    const char *helper;  /* The function that it calls, defined once for each type used. */
    unsigned from_types; /* If not 0, the first operand must have one of these. */
    fr_op combine;       /* Of an ATOMIC or MODIFY; or if not NONE, of arithmetic. */
} fr_spelling;

typedef struct {
    const char *name;
    const char *vector_stem;
    const char *literal_suffix;
    const char *maths_suffix;
    const char *from_bits, *to_bits;
} fr_type_spelling;

/* What a language needs for custom kernels alone. */
typedef struct {
    const char *aliasing_vectors[2]; /* Patterns that define $M, for 2 and 4 lanes. */
    const char *table_space, *table_prefix;
    const char *flat_local_id; /* Unsigned. */
    const char *assume;        /* A function that tells the compiler a fact. */
    const char *barrier;
    const fr_spelling *spellings;        /* Tried before the dialect's others. */
    const fr_spelling *global_spellings; /* And these before them, on global memory. */
} fr_custom_dialect;

/* Any text that a language does without is NULL. */
struct fr_dialect {
    fr_type_spelling types[FR_DTYPE_COUNT];
    const char *value_stem; /* Of values' names, if it is not "v". */
    const char *prelude;
    const char *float64_prelude, *atomics64_prelude; /* Only for kernels that need them. */
    const char *helper_prefix;
    const char *kernel_prefix[2]; /* Around the group's size. */
    bool bounds_groups;           /* The groups to a compute unit may follow that size. */
    const char *await_previous;   /* The kernel ahead of this one. */
    const char *global_space, *local_space, *no_alias;
    const char *local_array_prefix;
    const char *vector_literal[2]; /* Patterns, around the lanes. */
    const char *barrier;
    const char *table_word;  /* Aligns a field to 8 bytes, where a parameter can hold pointers. */
    const char *compute_now; /* A pattern that keeps a store's float32 from being computed later. */
    const fr_spelling *spellings; /* Tried before the common ones. Ends with a zeroed row. */
    const fr_custom_dialect *custom;
};

/* The first of `rules` that fits an instruction whose first operand has the type `from`, or NULL.
 */
const fr_spelling *fr__search_spellings(const fr_spelling *rules, const fr_instruction *at,
                                        fr_dtype from);

/* Tried first of all, and only for what devices with narrow floats take. */
extern const fr_spelling fr__ptx_spellings[];

/* Never NULL for a verified instruction that is arithmetic, a conversion, a constant, an id, an
 * atomic or (in a dialect that has them) a shuffle. */
const fr_spelling *fr__find_spelling(const fr_dialect *dialect, const fr_ir *ir,
                                     const fr_instruction *at);

#endif
