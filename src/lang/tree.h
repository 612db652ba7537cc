/* A checked source. Every rule of the language holds in it, and every conversion is written out. It
 * is immutable, so threads may share it. No function calls itself, directly or not. */
#ifndef FR_LANG_TREE_H
#define FR_LANG_TREE_H

#include "ir/ops.h"
#include "lang/token.h"
#include "lang/type.h"

typedef struct fr_expr fr_expr;

/* An object's first contents: these values, in order, with zeros everywhere else. */
typedef struct {
    struct fr_initial_part {
        int64_t offset; /* In bytes. An object that is not an array or a record has one part. */
        const fr_expr *value;
    } * parts;
    size_t count;
} fr_initialiser;

typedef struct {
    const char *name;
    fr_place place;
    const fr_type *type;        /* Complete. Its space is private, local or constant. */
    uint32_t number;            /* Among all the module's variables, from 0. */
    bool is_addressed;          /* An ADDRESS names it or a part of it. */
    const unsigned char *bytes; /* The contents of one in constant memory. */
    const fr_expr *known;       /* The parser's own: the CONSTANT that a const scalar holds. */
} fr_variable;

/* `left`, `right` and `condition` are operands. Those marked * can be objects; where a value is
 * wanted, an object is read. An array is never wanted as a value. A truth value is an int, 0 or 1,
 * or for vectors a vector of signed integers as wide as the operands' lanes, 0 or -1. */
typedef enum {
    FR_EXPR_CONSTANT,    /* A scalar's `bits`, as in the IR; or a null pointer. */
    FR_EXPR_VARIABLE,    /* * `variable`. A string is a constant one, an array of char. */
    FR_EXPR_TEMPORARY,   /* * A compound literal: `variable`, set from `initialiser` here. */
    FR_EXPR_DEREFERENCE, /* * What the pointer `left` points to. */
    FR_EXPR_MEMBER,      /* * What lies `offset` bytes into the record `left`. */
    FR_EXPR_SWIZZLE,     /* * The lanes `picks` of the vector `left`. Lane 3 of 3 is padding. */
    FR_EXPR_LANE,        /* * Lane `right`, an int64, of the vector `left`. */
    FR_EXPR_ADDRESS,     /* Of the object `left`; or of an array's first element. */
    /* `left` as this type: between scalars as C does it, a scalar to each lane of a vector of its
     * own dtype, a pointer to bool or to another in its space, or anything to void. */
    FR_EXPR_CONVERT,
    FR_EXPR_VECTOR, /* The lanes of `arguments`, scalars and vectors of this dtype, in order. */
    /* `op` on operands of this type: NEG or NOT (of bits); or ADD, SUB, MUL, DIV, REM, AND, OR,
     * XOR, SHL or SHR, whose count is taken modulo the width. A float ADD or SUB that `contracts`
     * is fused with an operand that is a MUL, the left if both are. */
    FR_EXPR_UNARY,
    FR_EXPR_BINARY,
    /* The truth of `op`, EQ, NE, LT or LE, on two numbers or pointers of one type. If `is_swapped`,
     * `right` is its first operand. `!x` is x == 0. */
    FR_EXPR_COMPARE,
    /* The truth of `op`, AND or OR. Scalar operands are bool, and `right` is evaluated only if it
     * is needed. Vector operands are truth values of this type. */
    FR_EXPR_LOGICAL,
    /* `left` or `right`, of this type, by `condition`: a bool, or a vector of integers whose top
     * bits choose each lane. */
    FR_EXPR_CHOICE,
    FR_EXPR_ADVANCE,  /* The pointer `left`, moved by `right` elements, an int64. */
    FR_EXPR_DISTANCE, /* The elements from the pointer `right` to `left`, an int64. */
    /* Sets the object `left` to `right`, and gives that, or the old value if it `gives_old`. With
     * `reads_old`, as for += and ++, there is an OLD within `right`. */
    FR_EXPR_ASSIGN,
    FR_EXPR_OLD,     /* What the object of the nearest ASSIGN around it that `reads_old` held. */
    FR_EXPR_COMMA,   /* `left`, and then `right`. */
    FR_EXPR_CALL,    /* `function`, on `arguments` of its parameters' types. */
    FR_EXPR_BUILTIN, /* `builtin`, on `arguments`. */
} fr_expr_kind;

struct fr_expr {
    fr_expr_kind kind;
    const fr_type *type; /* An object's has its qualifiers and address space. */
    fr_place place;
    uint32_t depth; /* Of the tree under it: at most FR_MAX_TREE_DEPTH. */
    fr_op op;
    bool contracts, is_swapped, reads_old, gives_old;
    bool is_only_read; /* The parser's own: it names an object but is a value, as in +x. */
    const fr_expr *left, *right, *condition;
    const fr_expr *const *arguments;
    size_t argument_count;
    fr_variable *variable;
    union {
        uint64_t bits;
        int64_t offset;
        uint8_t picks[FR_MAX_LANES];
        const fr_initialiser *initialiser;
        const struct fr_function_tree *function;
        const struct fr_builtin *builtin;
    };
};

typedef enum {
    FR_STATEMENT_LIST,       /* `body`, and those that follow it by `next`; NULL if it is empty. */
    FR_STATEMENT_EXPRESSION, /* `value`. */
    FR_STATEMENT_DECLARE,    /* A private `variable`, with an `initialiser` or NULL. */
    FR_STATEMENT_IF,         /* `body` if the bool `value` is true; else `otherwise`, or nothing. */
    /* `body` and then `step`, while the bool `value` is true. Those two may be NULL. A `for` is a
     * LIST of its first clause and a LOOP. */
    FR_STATEMENT_LOOP,
    FR_STATEMENT_SWITCH, /* On the integer `value`, into `body`, which holds its `cases`. */
    FR_STATEMENT_CASE, /* A label, by itself in a LIST: `bits` of the switch's type, or the default.
                        */
    FR_STATEMENT_BREAK,
    FR_STATEMENT_CONTINUE,
    FR_STATEMENT_RETURN, /* `value`, of the function's type, or NULL. */
} fr_statement_kind;

typedef struct fr_statement {
    fr_statement_kind kind;
    fr_place place;
    const struct fr_statement *next, *body, *otherwise;
    const fr_expr *value, *step;
    const fr_variable *variable;
    const fr_initialiser *initialiser;
    const struct fr_statement **cases; /* In the order of the source. */
    size_t case_count;
    uint64_t bits;
    bool is_default;
    bool tests_last; /* It is `do ... while`. */
    uint16_t unroll; /* As in fr_token. */
} fr_statement;

typedef struct fr_function_tree {
    const char *name;
    fr_place place;
    const fr_type *result;
    fr_variable **parameters;
    size_t parameter_count;
    const fr_statement *body; /* Never NULL in one that is called, or in a kernel. */
    bool is_kernel;
    uint32_t required_group[3]; /* Zeros without reqd_work_group_size. */
} fr_function_tree;

typedef struct {
    const fr_function_tree **kernels;
    size_t kernel_count;
    uint32_t variable_count;
} fr_module;

/* Parses and checks the tokens of a portable source. It accepts double on any device: a function
 * that uses it is refused only if it is lowered. */
const fr_module *fr__parse(fr_translation *t, const fr_token *tokens);

/* ---- For those who check calls of built-in functions. */

/* A new node, of depth 1. */
fr_expr *fr__new_expr(fr_translation *t, fr_expr_kind kind, const fr_type *type, fr_place place);

/* `value` as an assignment would convert it to `type`, or a refusal. Constants stay constants. */
const fr_expr *fr__convert_implicitly(fr_translation *t, const fr_expr *value, const fr_type *type);

/* Whether it is an integer constant expression, and if so its value. */
bool fr__integer_value(const fr_expr *expr, int64_t *value);

#endif
