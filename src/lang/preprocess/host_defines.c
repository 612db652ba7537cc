/* The host's defines. Each is taken apart into tokens and spelled again on one line, so that no
 * text in it can reach past its own definition. */
#include "base/utf8.h"
#include "lang/preprocess/lexer.h"

static fr_tokens tokens_of(fr_translation *t, const char *text, size_t *bytes)
{
    size_t length = strnlen(text, FR_MAX_SOURCE_BYTES + 1);
    *bytes += length + 1;
    if (*bytes > FR_MAX_SOURCE_BYTES)
        fr__refuse_as(t, FR_ERROR_LIMIT, (fr_place){0}, "the defines pass the limit of %d MiB",
                      FR_MAX_SOURCE_BYTES >> 20);
    fr_lexer lexer = fr__lexer(t, "<defines>", text, length);
    fr_tokens tokens = fr__lex_all(&lexer);
    for (size_t i = 0; i < tokens.count; i++) {
        const fr_token *token = &tokens.items[i];
        if (token->kind == FR_TOKEN_STRAY && strchr("\\\"'", token->name->text[0]))
            fr__refuse(t, token->place, "a define cannot hold a lone backslash or quote");
    }
    return tokens;
}

/* name | name( ... ) */
static bool is_macro_head(fr_tokens head)
{
    if (!head.count || head.items[0].kind != FR_TOKEN_WORD) return false;
    if (head.count == 1) return true;
    size_t closing = 1;
    while (closing < head.count && !fr__is_spelled(&head.items[closing], ")"))
        closing++;
    return fr__is_spelled(&head.items[1], "(") && !head.items[1].follows_space &&
           closing == head.count - 1;
}

static const char *spell_define(fr_translation *t, fr_define define, size_t *bytes)
{
    if (!define.name) fr__refuse_as(t, FR_ERROR_ARGUMENT, (fr_place){0}, "a define has no name");
    fr_tokens head = tokens_of(t, define.name, bytes);
    if (!is_macro_head(head))
        fr__refuse_as(t, FR_ERROR_ARGUMENT, (fr_place){0}, "%s is not a name that can be defined",
                      fr__quoted(define.name).text);
    fr_tokens body = tokens_of(t, define.value ? define.value : "1", bytes);
    return fr__format(t, "#define %s %s\n", fr__spell_tokens(t, head), fr__spell_tokens(t, body));
}

const char *fr__spell_defines(fr_translation *t, const fr_kernel_options *options)
{
    if (options->define_count && !options->defines)
        fr__refuse_as(t, FR_ERROR_ARGUMENT, (fr_place){0}, "the list of defines is NULL");
    char *text = NULL;
    size_t length = 0, bytes = 0;
    for (size_t i = 0; i < options->define_count; i++)
        for (const char *at = spell_define(t, options->defines[i], &bytes); *at; at++)
            FR_PUSH(t, text, length, *at);
    FR_PUSH(t, text, length, '\0');
    return text;
}
