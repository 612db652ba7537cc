#include "lang/type.h"

#define NUMBERS(X)         \
    X(FR_BOOL, "bool")     \
    X(FR_INT8, "char")     \
    X(FR_INT16, "short")   \
    X(FR_INT32, "int")     \
    X(FR_INT64, "long")    \
    X(FR_UINT8, "uchar")   \
    X(FR_UINT16, "ushort") \
    X(FR_UINT32, "uint")   \
    X(FR_UINT64, "ulong")  \
    X(FR_FLOAT16, "half")  \
    X(FR_FLOAT32, "float") \
    X(FR_FLOAT64, "double")

const fr_type *fr__void_type(void)
{
    static const fr_type type = {.kind = FR_TYPE_VOID};
    return &type;
}

const fr_type *fr__number_type(fr_dtype dtype, int lanes)
{
#define OF(d, n)                                                                       \
    {                                                                                  \
        .kind = (n) == 1 ? FR_TYPE_SCALAR : FR_TYPE_VECTOR, .dtype = (d), .lanes = (n) \
    }
#define ROW(d, name) [d] = {OF(d, 1), OF(d, 2), OF(d, 4), OF(d, 8), OF(d, 16), OF(d, 3)},
    static const fr_type types[][6] = {NUMBERS(ROW)};
#undef ROW
#undef OF
    return &types[dtype][lanes == 3 ? 5 : __builtin_ctz((unsigned)lanes)];
}

const char *fr__number_name(fr_dtype dtype)
{
#define ROW(d, name) [d] = name,
    static const char names[FR_DTYPE_COUNT][8] = {NUMBERS(ROW)};
#undef ROW
    return names[dtype];
}

const fr_type *fr__pointer_to(fr_translation *t, const fr_type *target)
{
    fr_type *type = FR_ALLOT(t, fr_type, 1);
    type->kind = FR_TYPE_POINTER;
    type->target = target;
    return type;
}

int64_t fr__size_of(const fr_type *type)
{
    switch (type->kind) {
    case FR_TYPE_VOID: return 1; /* The step of a pointer to it. */
    case FR_TYPE_POINTER: return FR_POINTER_BYTES;
    case FR_TYPE_ARRAY: return type->length < 0 ? 0 : type->length * fr__size_of(type->target);
    case FR_TYPE_RECORD: return type->record->size;
    default: return fr__dtypes[type->dtype].size * (type->lanes == 3 ? 4 : type->lanes);
    }
}

int64_t fr__alignment_of(const fr_type *type)
{
    while (type->kind == FR_TYPE_ARRAY && !type->alignment)
        type = type->target;
    if (type->alignment) return type->alignment;
    return type->kind == FR_TYPE_RECORD ? type->record->alignment : fr__size_of(type);
}

bool fr__is_same_type(const fr_type *a, const fr_type *b)
{
    if (a->kind != b->kind) return false;
    switch (a->kind) {
    case FR_TYPE_POINTER:
        a = a->target;
        b = b->target;
        return a->space == b->space && a->is_const == b->is_const &&
               a->is_volatile == b->is_volatile && fr__is_same_type(a, b);
    case FR_TYPE_ARRAY: return a->length == b->length && fr__is_same_type(a->target, b->target);
    case FR_TYPE_RECORD: return a->record == b->record;
    default: return a->dtype == b->dtype && a->lanes == b->lanes;
    }
}

const char *fr__space_name(fr_address_space space)
{
    static const char names[][9] = {"private", "global", "local", "constant"};
    return names[space];
}

/* Each followed by a space. */
static const char *spell_qualifiers(fr_translation *t, const fr_type *type)
{
    bool has_space = type->space != FR_SPACE_PRIVATE;
    return fr__format(t, "%s%s%s%s", type->is_const ? "const " : "",
                      type->is_volatile ? "volatile " : "",
                      has_space ? fr__space_name(type->space) : "", has_space ? " " : "");
}

static const char *spell_base(fr_translation *t, const fr_type *type)
{
    if (type->kind == FR_TYPE_VOID) return "void";
    if (type->kind == FR_TYPE_RECORD) return type->record->name;
    const char *name = fr__number_name(type->dtype);
    return type->lanes == 1 ? name : fr__format(t, "%s%d", name, type->lanes);
}

const char *fr__spell_type(fr_translation *t, const fr_type *type)
{
    const char *declarator = "";
    for (; type->target; type = type->target) {
        if (type->kind == FR_TYPE_POINTER) {
            const char *qualifiers = spell_qualifiers(t, type);
            int length = (int)strlen(qualifiers) - (*qualifiers && !*declarator);
            declarator = fr__format(t, "*%.*s%s", length, qualifiers, declarator);
            if (type->target->kind == FR_TYPE_ARRAY) declarator = fr__format(t, "(%s)", declarator);
        } else if (type->length < 0) {
            declarator = fr__format(t, "%s[]", declarator);
        } else {
            declarator = fr__format(t, "%s[%lld]", declarator, (long long)type->length);
        }
    }
    return fr__format(t, "%s%s%s%s", spell_qualifiers(t, type), spell_base(t, type),
                      *declarator && *declarator != '[' ? " " : "", declarator);
}
