#include "io/json.h"

#include "base/utf8.h"

#include <string.h>

/* This also bounds the recursion of fr__json_skip. */
enum { MAX_DEPTH = 16 };

enum { HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, SURROGATES = 0x400 };

static const char digits[] = "0123456789";
static const char escape_letters[] = FR_JSON_ESCAPE_LETTERS, escaped[] = FR_JSON_ESCAPED;

static fr_error *expected(const fr_json *j, const char *what)
{
    return fr__error(FR_ERROR_FORMAT, "the header is damaged: expected %s at byte %td of it", what,
                     j->at - j->start);
}

static bool next_is(const fr_json *j, const char *letters)
{
    return j->at < j->end && *j->at && strchr(letters, *j->at);
}

/* Moves past one of the letters. */
static bool take(fr_json *j, const char *letters)
{
    bool is_next = next_is(j, letters);
    j->at += is_next;
    return is_next;
}

/* Moves past any number of them, and returns whether there was one. */
static bool take_all(fr_json *j, const char *letters)
{
    const char *first = j->at;
    while (take(j, letters))
        continue;
    return j->at > first;
}

static void skip_space(fr_json *j)
{
    take_all(j, " \t\r\n");
}

bool fr__json_accept(fr_json *j, const char *token)
{
    skip_space(j);
    size_t length = strlen(token);
    if ((size_t)(j->end - j->at) < length || memcmp(j->at, token, length) != 0) return false;
    j->at += length;
    return true;
}

/* unit = "u" hex hex hex hex */
static bool take_unit(fr_json *j, uint32_t *unit)
{
    if (!take(j, "u")) return false;
    *unit = 0;
    for (int i = 0; i < 4; i++) {
        if (!take(j, "0123456789abcdefABCDEF")) return false;
        char digit = j->at[-1];
        *unit = *unit << 4 | (uint32_t)(digit <= '9' ? digit - '0' : (digit | ' ') - 'a' + 10);
    }
    return true;
}

/* escape = letter | unit | high unit "\" low unit. None is shorter than what it stands for. */
static fr_error *decode_escape(fr_json *j, char **to)
{
    if (take(j, escape_letters)) {
        *(*to)++ = escaped[strchr(escape_letters, j->at[-1]) - escape_letters];
        return NULL;
    }
    uint32_t code, low;
    if (!take_unit(j, &code)) return expected(j, "an escape");
    if (code - LOW_SURROGATE < SURROGATES) return expected(j, "a high surrogate before a low one");
    if (code - HIGH_SURROGATE < SURROGATES) {
        if (!take(j, "\\") || !take_unit(j, &low) || low - LOW_SURROGATE >= SURROGATES)
            return expected(j, "a low surrogate after a high one");
        code = 0x10000 + (code - HIGH_SURROGATE) * SURROGATES + (low - LOW_SURROGATE);
    }
    *to += fr__utf8_encode(code, *to);
    return NULL;
}

/* string = '"' {character | "\" escape} '"' */
fr_error *fr__json_string(fr_json *j, fr_string *string)
{
    *string = (fr_string){"", 0};
    if (!fr__json_accept(j, "\"")) return expected(j, "a string");
    char *first = j->at, *to = first;
    while (!take(j, "\"")) {
        if (j->at == j->end || (unsigned char)*j->at < ' ') return expected(j, "a closing quote");
        if (take(j, "\\")) {
            FR_TRY(decode_escape(j, &to));
            continue;
        }
        size_t length = fr__utf8_length(j->at, (size_t)(j->end - j->at));
        if (!length) return expected(j, "UTF-8");
        while (length-- > 0)
            *to++ = *j->at++;
    }
    *to = '\0';
    *string = (fr_string){first, (size_t)(to - first)};
    return NULL;
}

/* count = "0" | a digit but 0 {digit} */
fr_error *fr__json_count(fr_json *j, int64_t *count)
{
    *count = 0;
    if (fr__json_accept(j, "0")) return NULL;
    if (!next_is(j, digits)) return expected(j, "a whole number that is not negative");
    for (; next_is(j, digits); j->at++)
        if (__builtin_mul_overflow(*count, 10, count) ||
            __builtin_add_overflow(*count, *j->at - '0', count))
            return expected(j, "a number below 2^63");
    return NULL;
}

/* number = ["-"] ("0" | digits) ["." digits] [("e" | "E") ["+" | "-"] digits] */
static bool take_number(fr_json *j)
{
    take(j, "-");
    if (!take(j, "0") && !take_all(j, digits)) return false;
    if (take(j, ".") && !take_all(j, digits)) return false;
    if (!take(j, "eE")) return true;
    take(j, "+-");
    return take_all(j, digits);
}

/* list = open [item {"," item}] close */
static fr_error *read_list(fr_json *j, bool is_object, fr_json_item *item, void *context)
{
    const char *close = is_object ? "}" : "]";
    if (!fr__json_accept(j, is_object ? "{" : "["))
        return expected(j, is_object ? "an object" : "a list");
    if (fr__json_accept(j, close)) return NULL;
    if (++j->depth > MAX_DEPTH)
        return fr__error(FR_ERROR_LIMIT, "the header is nested more than %d deep", MAX_DEPTH);
    do
        FR_TRY(item(j, context));
    while (fr__json_accept(j, ","));
    j->depth--;
    return fr__json_accept(j, close) ? NULL : expected(j, is_object ? "',' or '}'" : "',' or ']'");
}

fr_error *fr__json_array(fr_json *j, fr_json_item *item, void *context)
{
    return read_list(j, false, item, context);
}

typedef struct {
    fr_json_member *member;
    void *context;
} object_reader;

/* member = string ":" value */
static fr_error *read_member(fr_json *j, void *context)
{
    const object_reader *reader = context;
    fr_string key;
    FR_TRY(fr__json_string(j, &key));
    return fr__json_accept(j, ":") ? reader->member(j, key, reader->context) : expected(j, "':'");
}

fr_error *fr__json_object(fr_json *j, fr_json_member *member, void *context)
{
    return read_list(j, true, read_member, &(object_reader){member, context});
}

static fr_error *skip_item(fr_json *j, void *context)
{
    (void)context;
    return fr__json_skip(j);
}

static fr_error *skip_member(fr_json *j, fr_string key, void *context)
{
    (void)key;
    return skip_item(j, context);
}

fr_error *fr__json_skip(fr_json *j)
{
    if (fr__json_accept(j, "true") || fr__json_accept(j, "false") || fr__json_accept(j, "null"))
        return NULL;
    if (next_is(j, "{")) return fr__json_object(j, skip_member, NULL);
    if (next_is(j, "[")) return fr__json_array(j, skip_item, NULL);
    if (next_is(j, "\"")) return fr__json_string(j, &(fr_string){0});
    return take_number(j) ? NULL : expected(j, "a value");
}

fr_error *fr__json_end(fr_json *j)
{
    skip_space(j);
    return j->at == j->end ? NULL : expected(j, "only spaces");
}
