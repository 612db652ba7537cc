/* From a name to its row, by way of the prefixes and suffixes that rows allow. */
#include "lang/builtins/table.h"

static const fr_builtin_row *const families[] = {
    fr__work_item_builtins,  fr__maths_builtins,      fr__common_builtins,    fr__group_builtins,
    fr__integer_builtins,    fr__float_part_builtins, fr__geometric_builtins, fr__vector_builtins,
    fr__relational_builtins, fr__conversion_builtins, fr__atomic_builtins,    fr__subgroup_builtins,
    fr__printf_builtins,
};

/* A row that has `trait` also goes by its name with `written` in place of `replaced`. */
typedef struct {
    char written[8], replaced[8];
    fr_builtin_trait trait;
} alias;

static const alias aliases[] = {
    {"", "", 0},
    {"native_", "", FR_ALSO_NATIVE},
    {"half_", "", FR_ALSO_NATIVE},
    {"atom_", "atomic_", FR_ALSO_ATOM},
    {"intel_", "", FR_ALSO_INTEL},
};

static bool take(const char **text, const char *word)
{
    size_t length = strlen(word);
    if (strncmp(*text, word, length) != 0) return false;
    *text += length;
    return true;
}

static fr_dtype take_dtype(fr_translation *t, const char **text)
{
    for (fr_dtype dtype = 0; dtype < (fr_dtype)FR_DTYPE_COUNT; dtype++)
        if (FR_FOR_NUMBERS >> dtype & 1 && take(text, fr__spell_type(t, fr__number_type(dtype, 1))))
            return dtype;
    return 0;
}

static int take_lanes(const char **text)
{
    if (take(text, "16")) return 16;
    return **text && strchr("2348", **text) ? *(*text)++ - '0' : 1;
}

static fr_rounding take_rounding(const char **text)
{
    return take(text, "_rte")   ? FR_ROUND_TO_EVEN
           : take(text, "_rtz") ? FR_ROUND_TO_ZERO
           : take(text, "_rtp") ? FR_ROUND_UP
           : take(text, "_rtn") ? FR_ROUND_DOWN
                                : FR_ROUND_BY_DEFAULT;
}

/* Whether `text` is just suffixes that the row allows. */
static bool read_suffixes(fr_translation *t, const char *text, fr_builtin *builtin)
{
    unsigned traits = builtin->row->traits;
    if (traits & FR_NAMES_DTYPE && !(builtin->dtype = take_dtype(t, &text))) return false;
    if (traits & FR_NAMES_LANES) builtin->lanes = take_lanes(&text);
    if (traits & FR_SEVERAL_LANES && builtin->lanes == 1) return false;
    if (traits & FR_NAMES_SATURATION && fr__is_kind(builtin->dtype, FR_KIND_INTEGER))
        builtin->saturates = take(&text, "_sat");
    if (traits & FR_NAMES_ROUNDING) builtin->rounding = take_rounding(&text);
    if (traits & FR_NAMES_ORDER) builtin->is_explicit = take(&text, "_explicit");
    return !*text;
}

static bool find_as(fr_translation *t, const char *name, const alias *as, fr_builtin *builtin)
{
    const char *stem = name;
    if (!take(&stem, as->written)) return false;
    size_t skipped = strlen(as->replaced);
    for (size_t family = 0; family < FR_COUNT(families); family++) {
        for (const fr_builtin_row *row = families[family]; row->name[0]; row++) {
            const char *rest = stem;
            if (row->name[skipped] != *stem || (row->traits & as->trait) != as->trait ||
                !take(&rest, row->name + skipped))
                continue;
            unsigned dtypes = as->trait == FR_ALSO_NATIVE ? FR_FOR_FLOAT : row->dtypes;
            *builtin = (fr_builtin){row, name, .dtypes = dtypes};
            if (read_suffixes(t, rest, builtin)) return true;
        }
    }
    return false;
}

const fr_builtin *fr__find_builtin(fr_translation *t, const fr_name *name)
{
    for (size_t i = 0; i < FR_COUNT(aliases); i++) {
        fr_builtin found;
        if (find_as(t, name->text, &aliases[i], &found))
            return memcpy(FR_ALLOT(t, fr_builtin, 1), &found, sizeof found);
    }
    return NULL;
}
