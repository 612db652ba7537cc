/* The rules of the language, apart from its grammar. These make checked nodes, or refuse. Their
 * operands may be objects and arrays, unless they are called `value`. */
#ifndef FR_LANG_PARSE_CHECK_H
#define FR_LANG_PARSE_CHECK_H

#include "lang/tree.h"

static inline bool fr__is_scalar_of(const fr_type *type, unsigned kinds)
{
    return type->kind == FR_TYPE_SCALAR && fr__is_kind(type->dtype, kinds);
}

static inline bool fr__is_integer_type(const fr_type *type)
{
    return fr__is_scalar_of(type, FR_ON_BITS);
}

static inline bool fr__is_aggregate(const fr_type *type)
{
    return type->kind == FR_TYPE_ARRAY || type->kind == FR_TYPE_RECORD;
}

/* ---- scope.c */

/* A number, 0 at first, that is kept for this pair. */
int *fr__note_about(fr_translation *t, const void *owner, uint64_t key);

/* ---- derived_types.c */

/* With these qualifiers instead of its own. */
const fr_type *fr__requalify(fr_translation *t, const fr_type *type, fr_address_space space,
                             bool is_const, bool is_volatile);
const fr_type *fr__unqualified(fr_translation *t, const fr_type *type);

/* A part of an object of type `whole`: it has that one's qualifiers too. */
const fr_type *fr__part_type(fr_translation *t, const fr_type *part, const fr_type *whole);

/* Aligned to exactly this; an array's elements are, to this at most. */
const fr_type *fr__realign(fr_translation *t, const fr_type *type, int64_t alignment);

const fr_type *fr__array_of(fr_translation *t, const fr_type *element, int64_t length,
                            fr_place place);

/* Of an array of any rank; any other type is its own. */
const fr_type *fr__innermost_element(const fr_type *type);

bool fr__is_complete(const fr_type *type);
bool fr__holds_pointer(const fr_type *type);

/* How deeply types are nested in it; refuses one that leaves no room for another level. */
int fr__check_type_depth(fr_translation *t, const fr_type *type, fr_place place);

/* `what` is such as "array". */
void fr__check_type_size(fr_translation *t, const char *what, bool fits, fr_place place);

/* As a value's, for messages. */
const char *fr__spell_value_type(fr_translation *t, const fr_type *type);

/* ---- nodes.c */

/* Sets the depth of a node whose operands are in place, and folds it if it is a constant scalar. */
const fr_expr *fr__finish_expr(fr_translation *t, fr_expr *expr);

/* A finished node with this one operand. */
const fr_expr *fr__wrap_expr(fr_translation *t, fr_expr_kind kind, const fr_type *type,
                             const fr_expr *left, fr_place place);

const fr_expr *fr__integer_constant(fr_translation *t, fr_dtype dtype, int64_t value,
                                    fr_place place);

/* The same value, as if it were written at `place`. It is not an object. */
const fr_expr *fr__restate_expr(fr_translation *t, const fr_expr *value, fr_place place);

/* `arguments` are values. */
const fr_expr *fr__call_builtin(fr_translation *t, const struct fr_builtin *builtin, fr_place place,
                                const fr_expr **arguments, size_t count);

/* ---- fold.c */

/* The bits of a number's lanes. False if it is not a constant expression. */
bool fr__fold_lanes(const fr_expr *expr, uint64_t *lanes);

/* Writes an initialiser's parts to `bytes`, which are zeros, or refuses one that is not constant.
 */
void fr__fold_initialiser(fr_translation *t, const fr_initialiser *initialiser,
                          unsigned char *bytes);

/* ---- conversions.c */

/* What is used where a value is wanted: an array becomes a pointer. */
const fr_expr *fr__value_of(fr_translation *t, const fr_expr *expr);

/* Refuses an object that can be neither read nor written. `verb` is "loading" or "storing". */
void fr__check_access(fr_translation *t, const fr_expr *object, const char *verb);

/* Unchecked: to a type that CONVERT can give, or from any scalar to a vector. */
const fr_expr *fr__coerce(fr_translation *t, const fr_expr *value, const fr_type *type);

/* As an assignment does it. `verb` is for messages, such as "passing". */
const fr_expr *fr__convert_as(fr_translation *t, const fr_expr *expr, const fr_type *type,
                              const char *verb, fr_place place);
const fr_expr *fr__cast_expr(fr_translation *t, const fr_expr *expr, const fr_type *type,
                             fr_place place);

/* A bool, from a scalar or a pointer. */
const fr_expr *fr__condition_of(fr_translation *t, const fr_expr *expr);

/* C's integer promotion. Other values stay as they are. */
const fr_expr *fr__promote_integer(fr_translation *t, const fr_expr *value);

/* 0 or (void *)0, which suit a pointer to any space. */
bool fr__is_null_constant(const fr_expr *value);

/* Converts two numbers, or two pointers or nulls, to one type. False if they are neither. */
bool fr__unify_numbers(fr_translation *t, const fr_expr **a, const fr_expr **b, fr_place place);
bool fr__unify_pointers(fr_translation *t, const fr_expr **a, const fr_expr **b, fr_place place);

/* ---- operators.c */

typedef struct {
    fr_expr_kind kind; /* BINARY, COMPARE or LOGICAL. */
    fr_op op;
    bool is_swapped, contracts;
    fr_place place;
} fr_operator;

/* `symbol` is one of + - ~ !. */
const fr_expr *fr__check_unary(fr_translation *t, int symbol, const fr_expr *operand,
                               fr_place place);
const fr_expr *fr__check_binary(fr_translation *t, fr_operator how, const fr_expr *left,
                                const fr_expr *right);
const fr_expr *fr__check_choice(fr_translation *t, const fr_expr *condition, const fr_expr *left,
                                const fr_expr *right, fr_place place);

/* For `=`, the op is NONE. */
const fr_expr *fr__check_assignment(fr_translation *t, fr_operator how, const fr_expr *left,
                                    const fr_expr *right, bool gives_old);

/* ---- objects.c */

const fr_expr *fr__check_address(fr_translation *t, const fr_expr *object, fr_place place);

/* The ADDRESS of `object`, as a pointer to `target`. */
const fr_expr *fr__take_address(fr_translation *t, const fr_expr *object, const fr_type *target,
                                fr_place place);
const fr_expr *fr__check_dereference(fr_translation *t, const fr_expr *pointer, fr_place place);
const fr_expr *fr__check_subscript(fr_translation *t, const fr_expr *base, const fr_expr *index,
                                   fr_place place);

/* Of a record or a vector. */
const fr_expr *fr__check_member(fr_translation *t, const fr_expr *whole, const fr_token *name);

/* The field that has this name, or the anonymous one within which it lies; or NULL. */
const fr_field *fr__find_field(fr_translation *t, const fr_record *record, const fr_name *name);

void fr__check_writable(fr_translation *t, const fr_expr *object, fr_place place);

/* ---- vectors.c */

const fr_expr *fr__check_swizzle(fr_translation *t, const fr_expr *vector, const fr_token *name);
const fr_expr *fr__check_lane(fr_translation *t, const fr_expr *vector, const fr_expr *index,
                              fr_place place);

/* The lanes of these values, or one scalar in every lane. It converts `parts` in place. */
const fr_expr *fr__check_vector(fr_translation *t, const fr_type *type, const fr_expr **parts,
                                size_t count, fr_place place);

#endif
