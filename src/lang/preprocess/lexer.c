#include "lang/preprocess/lexer.h"

#include "base/utf8.h"

static const char byte_order_mark[] = "\xef\xbb\xbf", no_break_space[] = "\xc2\xa0";
enum { DOS_END_OF_FILE = 0x1a };

static bool begins_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

fr_lexer fr__lexer(fr_translation *t, const char *name, const char *text, size_t length)
{
    size_t skipped = begins_with(text, byte_order_mark) ? strlen(byte_order_mark) : 0;
    fr_source_file *file = FR_ALLOT(t, fr_source_file, 1);
    *file = (fr_source_file){name, text + skipped, (uint32_t)(length - skipped), .line_shift = 0};
    return (fr_lexer){t, file, file->text, .starts_line = true};
}

static fr_place place_of(const fr_lexer *lexer, const char *at)
{
    return (fr_place){lexer->file, (uint32_t)(at - lexer->file->text)};
}

/* A backslash joins its line to the next, even within a token. Blanks may follow it. */
static const char *skip_splices(const char *at)
{
    while (*at == '\\') {
        const char *end = at + 1 + strspn(at + 1, " \t");
        if (!fr__line_break_at(end)) break;
        at = end + fr__line_break_at(end);
    }
    return at;
}

static const char *after(const char *at)
{
    return skip_splices(at + 1);
}

static const char *skip_comment(const fr_lexer *lexer, const char *start)
{
    const char *at = after(start);
    if (*at == '/') {
        while (*at && !fr__line_break_at(at))
            at = after(at);
        return at;
    }
    for (at = after(at); *at; at = after(at))
        if (*at == '*' && *after(at) == '/') return after(at) + 1;
    fr__refuse(lexer->t, place_of(lexer, start), "unterminated /* comment");
}

/* Joined files leave byte-order marks in the middle, and web pages leave no-break spaces. */
static size_t blank_size(const char *at)
{
    if (*at == ' ' || (*at >= '\t' && *at <= '\r') || *at == DOS_END_OF_FILE) return 1;
    if ((unsigned char)*at < 0x80) return 0;
    if (begins_with(at, no_break_space)) return strlen(no_break_space);
    return begins_with(at, byte_order_mark) ? strlen(byte_order_mark) : 0;
}

static void skip_blanks(fr_lexer *lexer)
{
    for (;; lexer->follows_space = true) {
        const char *at = lexer->at = skip_splices(lexer->at);
        if (fr__line_break_at(at)) lexer->starts_line = true;
        if (*at == '/' && (*after(at) == '/' || *after(at) == '*'))
            lexer->at = skip_comment(lexer, at);
        else if (blank_size(at))
            lexer->at += blank_size(at);
        else
            return;
    }
}

bool fr__line_goes_on(fr_lexer *lexer)
{
    skip_blanks(lexer);
    return *lexer->at && !lexer->starts_line;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static size_t character_size(const char *at)
{
    return fr__utf8_length(at, strnlen(at, 4));
}

/* Of a character that may stand in a word, or 0. Beyond ASCII these are all but the blocks that
 * hold look-alikes of its quotes, dashes and operators. */
static size_t letter_size(const char *at)
{
    unsigned char c = (unsigned char)*at, lower = c | 0x20;
    if (c < 0x80) return (lower >= 'a' && lower <= 'z') || is_digit(*at) || c == '_' || c == '$';
    bool is_sign = c == 0xc2 || c == 0xe2 || c == 0xef || begins_with(at, "\xc3\x97");
    return is_sign ? 0 : character_size(at);
}

static const char *end_of_word(const char *at)
{
    for (size_t size; (size = letter_size(at));)
        at = skip_splices(at + size);
    return at;
}

static const char *end_of_number(const char *at)
{
    for (char last = 0;; last = *at, at = after(at)) {
        bool is_exponent_sign = (*at == '+' || *at == '-') && last && strchr("eEpP", last);
        if (letter_size(at) != 1 && *at != '.' && !is_exponent_sign) return at;
    }
}

/* An unclosed quote takes the rest of its line. */
static const char *end_of_quote(const char *start, fr_token_kind *kind)
{
    const char *at = after(start);
    for (; *at && !fr__line_break_at(at); at = after(at)) {
        if (*at == *start) {
            *kind = *start == '"' ? FR_TOKEN_STRING : FR_TOKEN_CHARACTER;
            return at + 1;
        }
        if (*at == '\\' && *after(at) && !fr__line_break_at(after(at))) at = after(at);
    }
    *kind = FR_TOKEN_STRAY;
    return at;
}

/* NULL if none begins here. */
static const char *end_of_punctuator(const char *at)
{
    if (!strchr("()[]{}.,;:?~!%^&*-+=|/<>#", *at)) return NULL;
    const char *second = after(at);
    if (*at == '.') return *second == '.' && *after(second) == '.' ? after(second) + 1 : second;
    if (*second == *at && strchr("<>", *at) && *after(second) == '=') return after(second) + 1;
    bool is_pair = (*second == *at && strchr("+-&|<>#", *at)) ||
                   (*second == '=' && strchr("!%^&*-+=|/<>", *at)) ||
                   (*at == '-' && *second == '>');
    return is_pair ? second + 1 : second;
}

static const char *end_of_token(const char *at, fr_token_kind *kind)
{
    *kind = FR_TOKEN_END;
    if (!*at) return at;
    if (*at == '"' || *at == '\'') return end_of_quote(at, kind);
    *kind = FR_TOKEN_NUMBER;
    if (is_digit(*at) || (*at == '.' && is_digit(*after(at)))) return end_of_number(at);
    *kind = FR_TOKEN_WORD;
    if (letter_size(at)) return end_of_word(at);
    const char *end = end_of_punctuator(at);
    *kind = end ? FR_TOKEN_PUNCTUATOR : FR_TOKEN_STRAY;
    return end ? end : at + fr__greater((int64_t)character_size(at), 1);
}

static fr_name *spelling(fr_translation *t, const char *start, const char *end)
{
    size_t length = (size_t)(end - start);
    if (!memchr(start, '\\', length)) return fr__intern(t, start, length);
    char *joined = FR_ALLOT(t, char, length);
    length = 0;
    for (const char *at = start; at < end; at = after(at))
        joined[length++] = *at;
    return fr__intern(t, joined, length);
}

fr_token fr__lex(fr_lexer *lexer)
{
    skip_blanks(lexer);
    fr_token_kind kind;
    const char *start = lexer->at, *end = end_of_token(start, &kind);
    fr_token token = {spelling(lexer->t, start, end), place_of(lexer, start), kind,
                      .starts_line = lexer->starts_line, .follows_space = lexer->follows_space};
    lexer->at = end;
    lexer->starts_line = lexer->follows_space = false;
    return token;
}

fr_tokens fr__lex_line(fr_lexer *lexer)
{
    fr_tokens line = {0};
    while (fr__line_goes_on(lexer))
        FR_PUSH(lexer->t, line.items, line.count, fr__lex(lexer));
    return line;
}

fr_tokens fr__lex_all(fr_lexer *lexer)
{
    fr_tokens all = {0};
    for (fr_token token; (token = fr__lex(lexer)).kind != FR_TOKEN_END;)
        FR_PUSH(lexer->t, all.items, all.count, token);
    return all;
}

const char *fr__spell_tokens(fr_translation *t, fr_tokens tokens)
{
    size_t room = 1;
    for (size_t i = 0; i < tokens.count; i++)
        room += tokens.items[i].name->length + 1;
    char *text = FR_ALLOT(t, char, room), *end = text;
    for (size_t i = 0; i < tokens.count; i++) {
        if (i > 0 && tokens.items[i].follows_space) *end++ = ' ';
        end = stpcpy(end, tokens.items[i].name->text);
    }
    return text;
}
