/* The preprocessor's result: the tokens that are left, with what the pragmas say of each. */
#include "lang/preprocess/preprocessor.h"

static void check_folders(fr_translation *t, const fr_kernel_options *options)
{
    for (size_t i = 0; i < options->include_folder_count; i++)
        if (!options->include_folders || !options->include_folders[i])
            fr__refuse_as(t, FR_ERROR_ARGUMENT, (fr_place){0}, "include folder %zu is NULL", i);
}

/* _Pragma ( string ) */
static void obey_pragma_operator(fr_preprocessor *pp, fr_place place)
{
    fr_token opening = fr__next_expanded(pp), string = fr__next_expanded(pp);
    fr_token closing = fr__next_expanded(pp);
    if (!fr__is_spelled(&opening, "(") || string.kind != FR_TOKEN_STRING ||
        !fr__is_spelled(&closing, ")"))
        fr__refuse(pp->t, place, "_Pragma takes a parenthesized string literal");
    fr__count_expansion(pp, place, string.name->length);
    size_t length;
    const char *text = fr__string_value(pp->t, &string, &length);
    fr_lexer lexer = fr__lexer(pp->t, "<pragma>", text, strlen(text));
    fr__obey_pragma(pp, fr__lex_all(&lexer));
}

static _Noreturn void refuse_stray(fr_translation *t, const fr_token *token)
{
    unsigned char first = (unsigned char)token->name->text[0];
    if (first == '"' || first == '\'')
        fr__refuse(t, token->place, "missing terminating %c character", first);
    if (first >= 0x80)
        fr__refuse(t, token->place, "unexpected non-ASCII character '%s'", token->name->text);
    fr__refuse(t, token->place, "unexpected character '%s' (0x%02x)", token->name->text, first);
}

/* A float literal with no suffix gets an f. */
static fr_name *in_single_precision(fr_translation *t, const fr_token *token)
{
    if (token->kind != FR_TOKEN_NUMBER || fr__literal_value(t, token).dtype != FR_FLOAT64)
        return token->name;
    int digits = (int)strcspn(token->name->text, "lL");
    return fr__name(t, fr__format(t, "%.*sf", digits, token->name->text));
}

const fr_token *fr__preprocess(fr_translation *t, const fr_source *source)
{
    fr_preprocessor pp = {.t = t, .options = &source->options};
    check_folders(t, pp.options);
    fr__push_source(&pp, pp.options->path ? pp.options->path : "<source>", source->text);
    fr__push_predefined(&pp, source);

    fr_tokens result = {0};
    bool *outer_contracts = NULL; /* FP_CONTRACT lasts to the end of its braces. */
    size_t braces = 0;
    for (;;) {
        fr_token token = fr__next_expanded(&pp);
        if (fr__is_spelled(&token, "_Pragma")) {
            obey_pragma_operator(&pp, token.place);
            continue;
        }
        if (token.kind == FR_TOKEN_STRAY && !fr__is_guessing(&pp)) refuse_stray(t, &token);
        if (source->lacks_float64 && !fr__is_guessing(&pp))
            token.name = in_single_precision(t, &token);
        if (fr__is_spelled(&token, "{")) FR_PUSH(t, outer_contracts, braces, pp.contracts);
        if (fr__is_spelled(&token, "}") && braces) pp.contracts = outer_contracts[--braces];
        token.contracts = pp.contracts;
        token.unroll = pp.unroll;
        pp.unroll = 0;
        FR_PUSH(t, result.items, result.count, token);
        if (token.kind == FR_TOKEN_END) return result.items;
    }
}
