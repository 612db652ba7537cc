/* __attribute__((...)). Those that change no result are passed over. */
#include "lang/parse/parser.h"

enum { DEFAULT_ALIGNMENT = 16, MOST_ALIGNMENT = 1 << 15 };

/* Any attribute may also be spelled __name__. */
static bool is_named(const fr_token *token, const char *name)
{
    const char *text = token->name->text;
    size_t length = strlen(name);
    if (token->name->length != length + 4) return strcmp(text, name) == 0;
    return memcmp(text, "__", 2) == 0 && memcmp(text + 2, name, length) == 0 &&
           strcmp(text + 2 + length, "__") == 0;
}

static int64_t parse_optional_number(fr_parser *p, const char *what, int64_t most, int64_t absent)
{
    if (!fr__accept_symbol(p, '(')) return absent;
    int64_t number = fr__parse_bounded(p, what, 1, most);
    fr__expect_symbol(p, ')');
    return number;
}

static void skip_arguments(fr_parser *p)
{
    if (!fr__accept_symbol(p, '(')) return;
    for (size_t depth = 1; depth; fr__take_token(p)) {
        if (p->token->kind == FR_TOKEN_END) fr__refuse_token(p, "')'");
        depth += fr__comes_next(p, '(');
        depth -= fr__comes_next(p, ')');
    }
}

static void parse_attribute(fr_parser *p, fr_attributes *attributes)
{
    const fr_token *name = fr__take_token(p);
    if (is_named(name, "packed")) {
        attributes->is_packed = true;
    } else if (is_named(name, "aligned")) {
        int64_t bytes = parse_optional_number(p, "alignment", MOST_ALIGNMENT, DEFAULT_ALIGNMENT);
        if (bytes & (bytes - 1))
            fr__refuse(p->t, name->place, "requested alignment is not a power of 2");
        attributes->alignment = (uint16_t)fr__greater(attributes->alignment, bytes);
    } else if (is_named(name, "reqd_work_group_size")) {
        for (int i = 0; i < 3; i++) {
            fr__expect_symbol(p, i ? ',' : '(');
            attributes->required_group[i] =
                (uint32_t)fr__parse_bounded(p, "work-group size", 1, INT32_MAX);
        }
        fr__expect_symbol(p, ')');
    } else if (is_named(name, "opencl_unroll_hint")) {
        int64_t count = parse_optional_number(p, "unroll count", INT32_MAX, FR_UNROLL_FULLY);
        attributes->unroll = (uint16_t)fr__lesser(count, FR_UNROLL_FULLY);
    } else if (is_named(name, "ext_vector_type")) {
        int lanes = (int)parse_optional_number(p, "vector length", FR_MAX_LANES, 1);
        if (lanes == 1 || (lanes > 4 && lanes % 8))
            fr__refuse(p->t, name->place, "vector length must be 2, 3, 4, 8 or 16");
        attributes->lanes = lanes;
    } else if (is_named(name, "vector_size") || is_named(name, "address_space") ||
               is_named(name, "mode") || is_named(name, "cleanup")) {
        fr__refuse(p->t, name->place, "attribute '%s' is not supported", name->name->text);
    } else {
        skip_arguments(p);
    }
}

void fr__parse_attributes(fr_parser *p, fr_attributes *attributes)
{
    while (fr__accept_symbol(p, FR_SYMBOL_ATTRIBUTE)) {
        fr__expect_symbol(p, '(');
        fr__expect_symbol(p, '(');
        do {
            if (p->token->kind == FR_TOKEN_WORD) parse_attribute(p, attributes);
        } while (fr__accept_symbol(p, ','));
        fr__expect_symbol(p, ')');
        fr__expect_symbol(p, ')');
    }
}
