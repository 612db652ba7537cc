/* The words that begin a declaration, as in `static const unsigned int`. */
#include "lang/parse/parser.h"

/* The words that name a type, which may come in any order. */
typedef struct {
    const fr_type *base; /* Any but those below, and `int` too. */
    bool is_keyword;     /* `base` is not a typedef. */
    int sign;            /* Its symbol, or 0. */
    int shorts, longs;
} type_words;

static bool is_typedef_name(const fr_token *token)
{
    return token->name->meaning && token->name->meaning->kind == FR_BOUND_TYPEDEF;
}

bool fr__starts_specifiers(const fr_token *token)
{
    int symbol = fr__symbol_of(token);
    return (symbol >= FR_SYMBOL_VOID && symbol <= FR_SYMBOL_ATTRIBUTE) || is_typedef_name(token);
}

static void set_space(fr_parser *p, fr_qualifiers *qualifiers, fr_address_space space,
                      fr_place place)
{
    if (qualifiers->has_space && qualifiers->space != space)
        fr__refuse(p->t, place, "multiple address spaces specified for type");
    qualifiers->has_space = true;
    qualifiers->space = space;
}

bool fr__accept_qualifier(fr_parser *p, fr_qualifiers *qualifiers)
{
    fr_place place = p->token->place;
    switch (fr__symbol_of(p->token)) {
    case FR_SYMBOL_PRIVATE: set_space(p, qualifiers, FR_SPACE_PRIVATE, place); break;
    case FR_SYMBOL_GLOBAL: set_space(p, qualifiers, FR_SPACE_GLOBAL, place); break;
    case FR_SYMBOL_LOCAL: set_space(p, qualifiers, FR_SPACE_LOCAL, place); break;
    case FR_SYMBOL_CONSTANT: set_space(p, qualifiers, FR_SPACE_CONSTANT, place); break;
    case FR_SYMBOL_CONST: qualifiers->is_const = true; break;
    case FR_SYMBOL_VOLATILE: qualifiers->is_volatile = true; break;
    case FR_SYMBOL_HINT: break;
    default: return false;
    }
    fr__take_token(p);
    return true;
}

static bool accept_storage(fr_parser *p, fr_specifiers *s, bool is_declaration)
{
    const fr_token *token = p->token;
    switch (fr__symbol_of(token)) {
    case FR_SYMBOL_TYPEDEF: s->is_typedef = true; break;
    case FR_SYMBOL_STATIC: s->is_static = true; break;
    case FR_SYMBOL_EXTERN: s->is_extern = true; break;
    case FR_SYMBOL_KERNEL: s->is_kernel = true; break;
    case FR_SYMBOL_STORAGE_HINT: return fr__take_token(p);
    default: return false;
    }
    if (!is_declaration)
        fr__refuse(p->t, token->place, "'%s' is not allowed here", token->name->text);
    if (s->is_typedef + s->is_static + s->is_extern > 1)
        fr__refuse(p->t, token->place, "cannot combine '%s' with the previous storage class",
                   token->name->text);
    return fr__take_token(p);
}

static const fr_type *parse_typeof(fr_parser *p)
{
    fr__nest(p->t, fr__take_token(p)->place, "types");
    fr__expect_symbol(p, '(');
    p->unevaluated++;
    const fr_type *type =
        fr__starts_specifiers(p->token) ? fr__parse_type_name(p) : fr__parse_expression(p)->type;
    p->unevaluated--;
    fr__expect_symbol(p, ')');
    fr__unnest(p->t);
    return type;
}

/* NULL if none comes next. */
static const fr_type *parse_base(fr_parser *p)
{
    fr_dtype dtype;
    switch (fr__symbol_of(p->token)) {
    case FR_SYMBOL_STRUCT:
    case FR_SYMBOL_UNION:
    case FR_SYMBOL_ENUM: return fr__parse_tagged_type(p);
    case FR_SYMBOL_TYPEOF: return parse_typeof(p);
    case FR_SYMBOL_IMAGE: fr__refuse_token(p, "a type");
    case FR_SYMBOL_VOID: fr__take_token(p); return fr__void_type();
    case FR_SYMBOL_BOOL: dtype = FR_BOOL; break;
    case FR_SYMBOL_CHAR: dtype = FR_INT8; break;
    case FR_SYMBOL_INT: dtype = FR_INT32; break;
    case FR_SYMBOL_FLOAT: dtype = FR_FLOAT32; break;
    case FR_SYMBOL_DOUBLE: dtype = FR_FLOAT64; break;
    default: return NULL;
    }
    fr__take_token(p);
    return fr__number_type(dtype, 1);
}

static bool names_a_type(const type_words *words)
{
    return words->base || words->sign || words->shorts || words->longs;
}

static bool go_together(const type_words *words)
{
    bool has_size = words->shorts || words->longs;
    if (words->shorts > 1 || words->longs > 2 || (words->shorts && words->longs)) return false;
    if (!words->base || (!words->sign && !has_size)) return true;
    fr_dtype dtype = words->is_keyword ? words->base->dtype : FR_DTYPE_DEFAULT;
    return dtype == FR_INT32 || (dtype == FR_INT8 && !has_size);
}

static bool accept_type_word(fr_parser *p, type_words *words)
{
    const fr_token *token = p->token;
    int symbol = fr__symbol_of(token);
    bool clashes = false;
    if (fr__accept_symbol(p, FR_SYMBOL_SIGNED) || fr__accept_symbol(p, FR_SYMBOL_UNSIGNED)) {
        clashes = words->sign && words->sign != symbol;
        words->sign = symbol;
    } else if (fr__accept_symbol(p, FR_SYMBOL_SHORT)) {
        words->shorts++;
    } else if (fr__accept_symbol(p, FR_SYMBOL_LONG)) {
        words->longs++;
    } else if (is_typedef_name(token) && !names_a_type(words)) {
        words->base = fr__take_token(p)->name->meaning->type;
    } else {
        const fr_type *base = parse_base(p);
        if (!base) return false;
        clashes = words->base != NULL;
        words->base = base;
        words->is_keyword = symbol == FR_SYMBOL_CHAR || symbol == FR_SYMBOL_INT;
    }
    if (clashes || !go_together(words))
        fr__refuse(p->t, token->place, "cannot combine '%s' with the previous type specifier",
                   token->name->text);
    return true;
}

static const fr_type *type_named_by(const type_words *words)
{
    if (words->base && !words->is_keyword) return words->base;
    bool is_unsigned = words->sign == FR_SYMBOL_UNSIGNED;
    if (words->longs) return fr__number_type(is_unsigned ? FR_UINT64 : FR_INT64, 1);
    if (words->shorts) return fr__number_type(is_unsigned ? FR_UINT16 : FR_INT16, 1);
    if (words->base && words->base->dtype == FR_INT8)
        return fr__number_type(is_unsigned ? FR_UINT8 : FR_INT8, 1);
    return fr__number_type(is_unsigned ? FR_UINT32 : FR_INT32, 1);
}

/* Without a type it is int, as in `const n = 4`, unless the next word is meant as one. */
static void check_implicit_int(fr_parser *p, const fr_token *first)
{
    const fr_token *token = p->token;
    if (fr__is_identifier(token)) {
        bool is_qualified = token[1].kind == FR_TOKEN_WORD;
        if (token == first || is_qualified || fr__symbol_of(token + 1) == '*')
            fr__refuse(p->t, token->place, "unknown type name '%s'", token->name->text);
    }
    if (token == first) fr__refuse_token(p, "a type");
}

fr_specifiers fr__parse_specifiers(fr_parser *p, bool is_declaration)
{
    const fr_token *first = p->token;
    fr_specifiers s = {0};
    fr_qualifiers qualifiers = {0};
    type_words words = {0};
    do
        fr__parse_attributes(p, &s.attributes);
    while (fr__accept_qualifier(p, &qualifiers) || accept_storage(p, &s, is_declaration) ||
           accept_type_word(p, &words));
    if (!names_a_type(&words)) check_implicit_int(p, first);

    const fr_type *type = type_named_by(&words);
    if (type->space != FR_SPACE_PRIVATE) set_space(p, &qualifiers, type->space, first->place);
    s.type = fr__requalify(p->t, type, qualifiers.space, qualifiers.is_const || type->is_const,
                           qualifiers.is_volatile || type->is_volatile);
    return s;
}
