/* Checks a call against its row's signature. Where clang chooses an overload, this chooses the
 * same; where clang finds scalars ambiguous, they take the usual arithmetic conversions. */
#include "lang/builtins/compose.h"

typedef struct {
    fr_translation *t;
    const fr_builtin *builtin;
    const fr_expr **arguments;
    size_t count;
    char letters[FR_MAX_BUILTIN_ARGUMENTS];
    fr_dtype dtype; /* With `lanes`, the generic type. */
    int lanes;
} overload;

static bool is_among(char letter, const char *letters)
{
    return strchr(letters, letter) != NULL;
}

static bool allows(const overload *o, fr_dtype dtype)
{
    return o->builtin->dtypes >> dtype & 1;
}

static const char *quoted(const overload *o, const fr_type *type)
{
    return fr__format(o->t, "'%s'", fr__spell_type(o->t, type));
}

static _Noreturn void refuse_argument(const overload *o, size_t index, const char *wanted)
{
    const fr_expr *argument = o->arguments[index];
    fr_type type = *argument->type;
    type.space = FR_SPACE_PRIVATE;
    type.is_const = type.is_volatile = false;
    fr__refuse(o->t, argument->place,
               "no matching function for call to '%s': argument %zu is %s, but must be %s",
               o->builtin->name, index + 1, quoted(o, &type), wanted);
}

static const char *describe_dtypes(const overload *o)
{
    switch (o->builtin->dtypes) {
    case FR_FOR_FLOAT: return "float";
    case FR_FOR_FLOATS: return "float or double";
    case FR_FOR_INTS: return "int or uint";
    case FR_FOR_SHORT_INTEGERS | FR_FOR_INTS: return "an integer type of up to 32 bits";
    case FR_FOR_WORDS: return "an integer type of 32 or 64 bits";
    case FR_FOR_WORDS | FR_FOR_FLOATS: return "a number of 32 or 64 bits";
    case FR_FOR_INTEGERS: return "an integer type";
    default: return "an integer type, float or double";
    }
}

static void match_letters(overload *o, fr_place place)
{
    const fr_builtin_row *row = o->builtin->row;
    const char *parameters = row->signature + 2;
    size_t least = strcspn(parameters, "|"), most = least;
    if (parameters[least] && (o->builtin->is_explicit || !(row->traits & FR_NAMES_ORDER)))
        most = strlen(parameters) - 1;
    if (o->builtin->is_explicit) least = most - 1; /* Only the scope is optional. */
    if (o->count < least || o->count > most)
        fr__refuse(
            o->t, place,
            "no matching function for call to '%s': too %s arguments, expected %zu, have %zu",
            o->builtin->name, o->count < least ? "few" : "many", o->count < least ? least : most,
            o->count);
    for (size_t i = 0; i < o->count; i++, parameters++) {
        if (*parameters == '|') parameters++;
        o->letters[i] = *parameters;
    }
}

/* ---- Choosing the generic type. */

static fr_dtype promoted(fr_dtype dtype)
{
    return width_of(dtype) < 32 ? FR_INT32 : dtype;
}

/* The usual arithmetic conversions, except that two of one type keep it. `a` may be 0. */
static fr_dtype common_dtype(fr_dtype a, fr_dtype b)
{
    if (!a || a == b) return b;
    a = promoted(a);
    b = promoted(b);
    if (is_float(a) != is_float(b)) return is_float(a) ? a : b;
    if (width_of(a) != width_of(b)) return width_of(a) > width_of(b) ? a : b;
    return is_signed(a) ? b : a;
}

/* Scalars of a type that the function takes decide; the others follow them. */
static fr_dtype dtype_of_scalars(const overload *o)
{
    fr_dtype exact = 0, any = 0;
    size_t last = 0;
    for (size_t i = 0; i < o->count; i++) {
        if (o->letters[i] != 'T') continue;
        fr_dtype dtype = o->arguments[i]->type->dtype;
        if (allows(o, dtype)) exact = common_dtype(exact, dtype);
        any = common_dtype(any, promoted(dtype));
        last = i;
    }
    if (exact) return exact;
    if (!allows(o, FR_INT32)) return FR_FLOAT32;
    if (is_float(any) || (width_of(any) == 64 && allows(o, FR_INT8)))
        refuse_argument(o, last, fr__format(o->t, "of %s", describe_dtypes(o)));
    return fr__integer_of_width(32, is_signed(any));
}

static void choose_by_pointer(overload *o, size_t index)
{
    const fr_type *type = o->arguments[index]->type;
    bool wants_scalar = is_among(o->letters[index], "ROA");
    if (type->kind != FR_TYPE_POINTER || !allows(o, type->target->dtype) ||
        (wants_scalar && type->target->lanes != 1))
        refuse_argument(o, index, fr__format(o->t, "a pointer to %s", describe_dtypes(o)));
    o->dtype = type->target->dtype;
    if (!o->lanes) o->lanes = type->target->lanes;
}

static void choose_by_number(overload *o, size_t index)
{
    const fr_type *type = o->arguments[index]->type;
    if (!fr__is_number_type(type)) refuse_argument(o, index, "a number");
    if (type->lanes == 1) return;
    if (!o->lanes) o->lanes = type->lanes;
    if (o->dtype || o->letters[index] != 'T') return;
    if (!allows(o, type->dtype))
        refuse_argument(o, index, fr__format(o->t, "of %s", describe_dtypes(o)));
    o->dtype = type->dtype;
}

static void check_lanes(const overload *o)
{
    unsigned traits = o->builtin->row->traits;
    const char *wanted = NULL;
    if (traits & FR_ONE_LANE && o->lanes != 1)
        wanted = "a scalar";
    else if (traits & FR_3_OR_4_LANES && o->lanes != 3 && o->lanes != 4)
        wanted = "a vector of 3 or 4";
    else if (traits & FR_EVEN_LANES && (o->lanes == 1 || o->lanes == 3))
        wanted = "a vector of 2, 4, 8 or 16";
    else if (traits & FR_UP_TO_4_LANES && o->lanes > 4)
        wanted = "a scalar, or a vector of up to 4";
    if (!wanted) return;
    size_t index = 0;
    while (index + 1 < o->count && o->arguments[index]->type->lanes != o->lanes)
        index++;
    refuse_argument(o, index, wanted);
}

/* A pointer decides before a vector does, and a vector before scalars. */
static void choose_generic_type(overload *o)
{
    for (size_t i = 0; i < o->count; i++)
        if (is_among(o->letters[i], "PROAD") && !o->dtype) choose_by_pointer(o, i);
    for (size_t i = 0; i < o->count; i++)
        if (is_among(o->letters[i], "TtUIM")) choose_by_number(o, i);
    if (!o->dtype) o->dtype = dtype_of_scalars(o);
    if (!o->lanes) o->lanes = 1;
    check_lanes(o);
}

static const fr_type *type_for(const overload *o, char letter)
{
    int width = width_of(o->dtype);
    switch (letter) {
    case 'v': return fr__void_type();
    case 'b': return fr__number_type(FR_BOOL, 1);
    case 'e':
    case 'i': return fr__number_type(FR_INT32, 1);
    case 'u': return fr__number_type(FR_UINT32, 1);
    case 'z': return fr__number_type(FR_UINT64, 1);
    case 'S': return fr__number_type(o->dtype, 1);
    case 'U': return fr__number_type(unsigned_like(o->dtype), o->lanes);
    case 'Q':
    case 'I': return fr__number_type(FR_INT32, o->lanes);
    case 'F': return fr__number_type(width == 64 ? FR_FLOAT64 : FR_FLOAT32, o->lanes);
    case 'W':
        return fr__number_type(fr__integer_of_width(2 * width, is_signed(o->dtype)), o->lanes);
    case 'M':
    case 'B': return fr__number_type(o->lanes > 1 ? signed_like(o->dtype) : FR_INT32, o->lanes);
    case 'Y': return fr__number_type(o->dtype, o->arguments[o->count - 1]->type->lanes);
    case 'N': return fr__number_type(o->builtin->dtype, o->builtin->lanes);
    default: return fr__number_type(o->dtype, o->lanes);
    }
}

/* ---- Checking each argument. */

static bool has_shape(const fr_type *type, const fr_type *wanted)
{
    return type->dtype == wanted->dtype && type->lanes == wanted->lanes;
}

static void check_target(const overload *o, size_t index, const fr_type *target)
{
    char letter = o->letters[index];
    if (is_among(letter, "PQC") && !has_shape(target, type_for(o, letter)))
        refuse_argument(o, index,
                        fr__format(o->t, "a pointer to %s", quoted(o, type_for(o, letter))));
    /* Hosts without a half type keep halves in ushort, and clang only warns of that. */
    if (is_among(letter, "hH") && target->kind != FR_TYPE_VOID && width_of(target->dtype) != 16)
        refuse_argument(o, index, "a pointer to 'half'");
}

static void check_pointer(const overload *o, size_t index)
{
    char letter = o->letters[index];
    const fr_type *type = o->arguments[index]->type;
    if (type->kind != FR_TYPE_POINTER) refuse_argument(o, index, "a pointer");
    check_target(o, index, type->target);

    fr_address_space space = type->target->space;
    if (is_among(letter, "AD") && space != FR_SPACE_GLOBAL && space != FR_SPACE_LOCAL)
        refuse_argument(o, index, "a pointer to global or local memory");
    if (is_among(letter, "PQOHAD") && (type->target->is_const || space == FR_SPACE_CONSTANT))
        refuse_argument(o, index, "a pointer to memory that can be written");
    if (letter != 'C') return;
    bool goes_to_local = o->arguments[0]->type->target->space == FR_SPACE_LOCAL;
    fr_address_space source = goes_to_local ? FR_SPACE_GLOBAL : FR_SPACE_LOCAL;
    if (space != source)
        refuse_argument(o, index,
                        fr__format(o->t, "a pointer to %s memory", fr__space_name(source)));
}

static bool is_mask(const overload *o, const fr_type *type)
{
    return type->kind == FR_TYPE_VECTOR && !is_float(type->dtype) &&
           width_of(type->dtype) == width_of(o->dtype);
}

/* The type that a number is converted to. */
static const fr_type *check_number(const overload *o, size_t index)
{
    char letter = o->letters[index];
    const fr_type *type = o->arguments[index]->type, *wanted = type_for(o, letter);
    if (letter == 'X') {
        int64_t size = fr__size_of(type_for(o, 'N'));
        if (fr__is_number_type(type) && type->dtype != FR_BOOL && fr__size_of(type) == size)
            return type;
        refuse_argument(o, index,
                        fr__format(o->t, "a number of the same size, %d bytes", (int)size));
    }
    if (letter == 'K') {
        if (is_mask(o, type) && type->lanes != 3) return type;
        const fr_type *lane = fr__number_type(unsigned_like(o->dtype), 1);
        refuse_argument(o, index,
                        fr__format(o->t, "a vector of 2, 4, 8 or 16 of %s", quoted(o, lane)));
    }
    if (letter == 'M') {
        if (is_float(type->dtype)) refuse_argument(o, index, quoted(o, wanted));
        if (type->lanes == o->lanes && (o->lanes == 1 || is_mask(o, type))) return type;
    }
    if (type->kind != FR_TYPE_SCALAR && !has_shape(type, wanted))
        refuse_argument(o, index, quoted(o, wanted));
    return wanted;
}

static const fr_type *check_signature(overload *o, fr_place place)
{
    match_letters(o, place);
    choose_generic_type(o);
    for (size_t i = 0; i < o->count; i++) {
        if (is_among(o->letters[i], "PQRhOHApDC"))
            check_pointer(o, i);
        else
            o->arguments[i] = fr__convert_implicitly(o->t, o->arguments[i], check_number(o, i));
    }
    return type_for(o, o->builtin->row->signature[0]);
}

fr_expr *fr__check_builtin(fr_translation *t, const fr_builtin *builtin, fr_place place,
                           const fr_expr **arguments, size_t count)
{
    const fr_type *result = fr__number_type(FR_INT32, 1);
    if (builtin->row == fr__printf_builtins)
        fr__check_printf(t, place, arguments, count);
    else
        result = check_signature(&(overload){t, builtin, arguments, count, .lanes = builtin->lanes},
                                 place);
    fr_expr *call = fr__new_expr(t, FR_EXPR_BUILTIN, result, place);
    call->builtin = builtin;
    call->arguments = arguments;
    call->argument_count = count;
    return call;
}
