/* OpenCL C's types. They are immutable once complete. size_t is ulong, and an enum is int. */
#ifndef FR_LANG_TYPE_H
#define FR_LANG_TYPE_H

#include "base/dtype.h"
#include "lang/translation.h"

typedef enum {
    FR_SPACE_PRIVATE,
    FR_SPACE_GLOBAL,
    FR_SPACE_LOCAL,
    FR_SPACE_CONSTANT
} fr_address_space;

typedef enum {
    FR_TYPE_VOID,
    FR_TYPE_SCALAR, /* Of bool, an integer, float32 or float64; float16 is only ever pointed to. */
    FR_TYPE_VECTOR,
    FR_TYPE_POINTER,
    FR_TYPE_ARRAY,
    FR_TYPE_RECORD, /* A struct or a union. */
} fr_type_kind;

enum { FR_MAX_LANES = 16, FR_POINTER_BYTES = 8 };

typedef struct fr_type {
    fr_type_kind kind;
    fr_dtype dtype;               /* Of a scalar, or of a vector's lanes; otherwise 0. */
    int lanes;                    /* 1 for a scalar; 2, 3, 4, 8 or 16 for a vector; otherwise 0. */
    const struct fr_type *target; /* What is pointed to, or an array's element. */
    int64_t length;               /* Of an array; -1 while it is unknown. */
    struct fr_record *record;
    /* These qualify an object of this type; an array has its elements'. Values have none. */
    fr_address_space space;
    bool is_const, is_volatile;
    uint16_t alignment; /* If not 0, what attributes have made it. Packing makes it less. */
} fr_type;

typedef struct {
    const fr_name *name; /* NULL for an anonymous struct or union. */
    const fr_type *type;
    int64_t offset;
} fr_field;

typedef struct fr_record {
    const char *name; /* Such as "struct node", for messages. */
    bool is_union, is_complete;
    bool holds_pointer; /* At any depth. Then it is read or written whole only if private. */
    bool holds_const;
    bool is_unnamed; /* It has no tag, and no typedef has named it yet. */
    fr_field *fields;
    size_t field_count;
    int64_t size, alignment;
    int depth; /* Of the types within it: at most FR_MAX_NESTING. */
} fr_record;

/* These two are static. With 1 lane the type is a scalar. */
const fr_type *fr__void_type(void);
const fr_type *fr__number_type(fr_dtype dtype, int lanes);

const fr_type *fr__pointer_to(fr_translation *t, const fr_type *target);

/* In bytes. A vector of 3 takes the room of 4, and is aligned to its size like any other. */
int64_t fr__size_of(const fr_type *type);
int64_t fr__alignment_of(const fr_type *type);

/* Whether they are the same but for their own qualifiers. */
bool fr__is_same_type(const fr_type *a, const fr_type *b);

/* As a user would write it, such as "const global float4 *". */
const char *fr__spell_type(fr_translation *t, const fr_type *type);
const char *fr__space_name(fr_address_space space);

/* Such as "uint"; empty if the language has no such scalar. */
const char *fr__number_name(fr_dtype dtype);

static inline bool fr__is_number_type(const fr_type *type)
{
    return type->kind == FR_TYPE_SCALAR || type->kind == FR_TYPE_VECTOR;
}

#endif
