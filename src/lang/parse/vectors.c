/* Putting vectors together, and taking them apart. */
#include "lang/parse/check.h"

/* Of 3 lanes, the halves are those of 4. Gives the count, or 0 if `name` is not such a one. */
static size_t pick_half(const char *name, int lanes, uint8_t *picks)
{
    int half = (lanes + 1) / 2;
    bool is_run = strcmp(name, "lo") == 0 || strcmp(name, "hi") == 0;
    if (!is_run && strcmp(name, "even") != 0 && strcmp(name, "odd") != 0) return 0;
    for (int i = 0; i < half; i++)
        picks[i] = (uint8_t)(is_run ? i + (*name == 'h' ? half : 0) : 2 * i + (*name == 'o'));
    return (size_t)half;
}

static size_t pick_by_letters(fr_translation *t, const fr_type *type, const fr_token *token,
                              uint8_t *picks)
{
    const char *name = token->name->text, *alphabet = strchr("rgba", *name) ? "rgba" : "xyzw";
    if ((*name == 's' || *name == 'S') && name[1]) {
        alphabet = "0123456789abcdefABCDEF";
        name++;
    }
    size_t count = strlen(name);
    if (strspn(name, alphabet) != count)
        fr__refuse(t, token->place, "illegal vector component name '%s'", token->name->text);
    if (count > 4 && count != 8 && count != 16)
        fr__refuse(t, token->place,
                   "vector component access has invalid length %zu; supported: 1, 2, 3, 4, 8, 16",
                   count);
    for (size_t i = 0; i < count; i++) {
        ptrdiff_t at = strchr(alphabet, name[i]) - alphabet;
        picks[i] = (uint8_t)(at < 16 ? at : at - 6);
        if (picks[i] >= type->lanes)
            fr__refuse(t, token->place, "vector component access exceeds type '%s'",
                       fr__spell_value_type(t, type));
    }
    return count;
}

static fr_expr *new_part(fr_translation *t, fr_expr_kind kind, const fr_expr *vector, size_t lanes,
                         fr_place place)
{
    const fr_type *type = fr__number_type(vector->type->dtype, (int)lanes);
    fr_expr *part = fr__new_expr(t, kind, fr__part_type(t, type, vector->type), place);
    part->left = vector;
    return part;
}

const fr_expr *fr__check_swizzle(fr_translation *t, const fr_expr *vector, const fr_token *name)
{
    uint8_t picks[FR_MAX_LANES] = {0};
    size_t count = pick_half(name->name->text, vector->type->lanes, picks);
    if (!count) count = pick_by_letters(t, vector->type, name, picks);
    fr_expr *swizzle = new_part(t, FR_EXPR_SWIZZLE, vector, count, name->place);
    memcpy(swizzle->picks, picks, sizeof picks);
    return fr__finish_expr(t, swizzle);
}

const fr_expr *fr__check_lane(fr_translation *t, const fr_expr *vector, const fr_expr *index,
                              fr_place place)
{
    index = fr__convert_implicitly(t, index, fr__number_type(FR_INT64, 1));
    fr_expr *lane = new_part(t, FR_EXPR_LANE, vector, 1, place);
    if (index->kind == FR_EXPR_CONSTANT && index->bits < (uint64_t)vector->type->lanes) {
        lane->kind = FR_EXPR_SWIZZLE;
        lane->picks[0] = (uint8_t)index->bits;
    } else {
        lane->right = index;
    }
    return fr__finish_expr(t, lane);
}

const fr_expr *fr__check_vector(fr_translation *t, const fr_type *type, const fr_expr **parts,
                                size_t count, fr_place place)
{
    size_t lanes = 0;
    for (size_t i = 0; i < count; i++) {
        int own = parts[i]->type->lanes ? parts[i]->type->lanes : 1;
        parts[i] = fr__convert_as(t, parts[i], fr__number_type(type->dtype, own), "converting",
                                  parts[i]->place);
        lanes += (size_t)own;
    }
    if (lanes != 1 && lanes != (size_t)type->lanes)
        fr__refuse(t, place, "too %s elements in vector initialization (expected %d, have %zu)",
                   lanes < (size_t)type->lanes ? "few" : "many", type->lanes, lanes);
    if (count == 1) return fr__cast_expr(t, parts[0], type, place);
    fr_expr *vector = fr__new_expr(t, FR_EXPR_VECTOR, fr__unqualified(t, type), place);
    vector->arguments = parts;
    vector->argument_count = count;
    return fr__finish_expr(t, vector);
}
