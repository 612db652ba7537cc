#include "lang/builtins/format.h"

const char *fr__literal_text(const fr_expr *pointer)
{
    while (pointer->kind == FR_EXPR_CONVERT && pointer->type->kind == FR_TYPE_POINTER)
        pointer = pointer->left;
    if (pointer->kind != FR_EXPR_ADDRESS || pointer->left->kind != FR_EXPR_VARIABLE) return NULL;
    const fr_variable *variable = pointer->left->variable;
    const fr_type *type = variable->type;
    if (!variable->bytes || type->kind != FR_TYPE_ARRAY || type->target->kind != FR_TYPE_SCALAR ||
        fr__dtypes[type->target->dtype].size != 1 || type->length < 1)
        return NULL;
    size_t searched = (size_t)fr__lesser(type->length, FR_MAX_FORMAT_BYTES + 1);
    return memchr(variable->bytes, '\0', searched) ? (const char *)variable->bytes : NULL;
}

static bool take(const char **text, char character)
{
    if (**text != character) return false;
    ++*text;
    return true;
}

/* One past FR_MAX_FIELD_WIDTH at most. */
static int take_number(const char **text)
{
    int number = 0;
    while (**text >= '0' && **text <= '9')
        number = (int)fr__lesser(10 * number + (*(*text)++ - '0'), FR_MAX_FIELD_WIDTH + 1);
    return number;
}

/* C's ll, z, t and j are not in the language, but kernels use them for 64 bits. */
static int take_length(const char **text)
{
    if (take(text, 'h')) return take(text, 'h') ? 1 : take(text, 'l') ? 4 : 2;
    if (!take(text, 'l')) return take(text, 'z') || take(text, 't') || take(text, 'j') ? 8 : 0;
    take(text, 'l');
    return 8;
}

static const char *find_fault(const fr_conversion *c, bool is_vector)
{
    if (!c->letter) return "is incomplete";
    if (c->letter == '*')
        return "takes a width or precision from an argument, which is not allowed";
    if (c->letter == 'n') return "is not allowed";
    if (c->letter == '%') return c->end - c->start == 2 ? NULL : "is invalid";
    if (!strchr("diouxXcsp", c->letter) && !fr__prints_float(c)) return "is invalid";
    if (c->width > FR_MAX_FIELD_WIDTH || c->precision > FR_MAX_FIELD_WIDTH)
        return "has too great a width or precision";
    if (strchr("csp", c->letter) && (is_vector || c->bytes)) return "is invalid";
    if (fr__prints_float(c) && c->bytes && c->bytes < 4) return "has an invalid length modifier";
    if (is_vector && (c->lanes < 2 || (c->lanes > 4 && c->lanes != 8 && c->lanes != 16)))
        return "must have 2, 3, 4, 8 or 16 lanes";
    return NULL;
}

bool fr__next_conversion(const char **format, fr_conversion *conversion)
{
    const char *start = strchr(*format, '%');
    if (!start) return false;
    fr_conversion c = {start, .precision = -1, .lanes = 1};
    const char *at = start + 1;
    for (; *at && strchr("-+ #0", *at); at++)
        if (!strchr(c.flags, *at)) c.flags[strlen(c.flags)] = *at;
    c.width = take_number(&at);
    if (take(&at, '.')) c.precision = take_number(&at);
    bool is_vector = take(&at, 'v');
    if (is_vector) c.lanes = take_number(&at);
    c.bytes = take_length(&at);
    c.letter = *at;
    *format = c.end = *at ? at + 1 : at;
    c.fault = find_fault(&c, is_vector);
    *conversion = c;
    return true;
}
