/* The values of numbers, characters and strings. */
#include "ir/ir.h"
#include "lang/token.h"

#include <stdlib.h>
#include <strings.h>

static int digit_value(char c)
{
    char lower = (char)(c | 0x20);
    if (c >= '0' && c <= '9') return c - '0';
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : 16;
}

/* Decodes one character of a quoted text, and moves past it. */
static char next_character(fr_translation *t, const fr_token *token, const char **text)
{
    static const char letters[] = "abefnrtv", meanings[] = "\a\b\033\f\n\r\t\v";
    const char *at = *text;
    *text = at + (*at == '\\' ? 2 : 1);
    if (*at++ != '\\') return at[-1];
    const char *letter = strchr(letters, *at);
    if (letter) return meanings[letter - letters];
    int base = *at == 'x' ? 16 : 8, value = 0;
    if (base == 8 && digit_value(*at) >= 8) return *at;
    const char *digits = base == 16 ? ++at : at;
    for (; digit_value(*at) < base && (base == 16 || at - digits < 3) && value <= UINT8_MAX; at++)
        value = value * base + digit_value(*at);
    if (at == digits || value > UINT8_MAX)
        fr__refuse(t, token->place, "an escape sequence has no digits, or is out of range");
    *text = at;
    return (char)value;
}

const char *fr__string_value(fr_translation *t, const fr_token *token, size_t *length)
{
    char *bytes = FR_ALLOT(t, char, token->name->length);
    const char *at = token->name->text + 1, *end = token->name->text + token->name->length - 1;
    for (*length = 0; at < end;)
        bytes[(*length)++] = next_character(t, token, &at);
    return bytes;
}

static fr_literal character_value(fr_translation *t, const fr_token *token)
{
    size_t length;
    const char *bytes = fr__string_value(t, token, &length);
    if (length != 1) fr__refuse(t, token->place, "a character constant must hold one byte");
    return (fr_literal){FR_INT32, fr__integer_bits(FR_INT32, (int8_t)bytes[0])};
}

static _Noreturn void refuse_suffix(fr_translation *t, const fr_token *token, const char *suffix)
{
    fr__refuse(t, token->place, "invalid suffix '%s' on the number '%s'", suffix,
               token->name->text);
}

static fr_literal float_value(fr_translation *t, const fr_token *token)
{
    const char *text = token->name->text;
    char *suffix;
    double value = strtod(text, &suffix);
    if (strcasecmp(suffix, "f") == 0)
        return (fr_literal){FR_FLOAT32, fr__float_bits(FR_FLOAT32, strtof(text, NULL))};
    if (*suffix && strcasecmp(suffix, "l") != 0) refuse_suffix(t, token, suffix);
    return (fr_literal){FR_FLOAT64, fr__float_bits(FR_FLOAT64, value)};
}

static fr_dtype integer_type(uint64_t value, bool is_decimal, bool is_unsigned, bool is_long)
{
    if (!is_long && !is_unsigned && value <= INT32_MAX) return FR_INT32;
    if (!is_long && (is_unsigned || !is_decimal) && value <= UINT32_MAX) return FR_UINT32;
    return !is_unsigned && value <= INT64_MAX ? FR_INT64 : FR_UINT64;
}

static fr_literal integer_value(fr_translation *t, const fr_token *token, const char *at, int base)
{
    uint64_t value = 0;
    for (; digit_value(*at) < base; at++)
        if (__builtin_mul_overflow(value, base, &value) ||
            __builtin_add_overflow(value, digit_value(*at), &value))
            fr__refuse(t, token->place, "integer literal is too large for any integer type");

    static const char suffixes[][4] = {"", "u", "l", "ul", "lu", "ll", "ull", "llu"};
    for (size_t i = 0; i < FR_COUNT(suffixes); i++) {
        if (strcasecmp(at, suffixes[i]) != 0) continue;
        bool is_unsigned = strchr(suffixes[i], 'u'), is_long = strchr(suffixes[i], 'l');
        return (fr_literal){integer_type(value, base == 10, is_unsigned, is_long), value};
    }
    refuse_suffix(t, token, at);
}

fr_literal fr__literal_value(fr_translation *t, const fr_token *token)
{
    if (token->name->length > FR_MAX_LITERAL_BYTES)
        fr__refuse_as(t, FR_ERROR_LIMIT, token->place,
                      "the literal is longer than the limit of %d bytes", FR_MAX_LITERAL_BYTES);
    if (token->kind == FR_TOKEN_CHARACTER) return character_value(t, token);
    const char *text = token->name->text;
    bool is_hex = strncasecmp(text, "0x", 2) == 0;
    if (strpbrk(text, is_hex ? ".pP" : ".eE")) return float_value(t, token);
    if (is_hex && digit_value(text[2]) < 16) return integer_value(t, token, text + 2, 16);
    if (strncasecmp(text, "0b", 2) == 0 && digit_value(text[2]) < 2)
        return integer_value(t, token, text + 2, 2);
    return integer_value(t, token, text, text[0] == '0' ? 8 : 10);
}
