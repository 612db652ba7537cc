/* Text to preprocessing tokens. */
#ifndef FR_LANG_PREPROCESS_LEXER_H
#define FR_LANG_PREPROCESS_LEXER_H

#include "lang/token.h"

typedef struct {
    fr_translation *t;
    const fr_source_file *file;
    const char *at;
    bool starts_line, follows_space; /* Of the next token, as far as blanks have been skipped. */
} fr_lexer;

/* A file of `text`, which has a NUL only after its `length` bytes. Both strings last as the arena
 * does. */
fr_lexer fr__lexer(fr_translation *t, const char *name, const char *text, size_t length);

/* Gives END again and again at the end. */
fr_token fr__lex(fr_lexer *lexer);

/* Whether another token stands on this line. */
bool fr__line_goes_on(fr_lexer *lexer);

static inline bool fr__is_spelled(const fr_token *token, const char *text)
{
    return strcmp(token->name->text, text) == 0;
}

typedef struct {
    fr_token *items;
    size_t count;
} fr_tokens;

/* The tokens that are left on this line, or in the file. */
fr_tokens fr__lex_line(fr_lexer *lexer);
fr_tokens fr__lex_all(fr_lexer *lexer);

/* The tokens' spellings, with a space wherever one stood between them. */
const char *fr__spell_tokens(fr_translation *t, fr_tokens tokens);

#endif
