#include "base/utf8.h"

#include <stdio.h>
#include <string.h>

/* The least code point that needs each length. */
static const uint32_t least_of_length[] = {0, 0, 0x80, 0x800, 0x10000};

size_t fr__utf8_length(const char *text, size_t count)
{
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80) return 1;
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || count < length) return 0;
    uint32_t code = bytes[0] & 0x7f >> length;
    for (size_t i = 1; i < length; i++) {
        if (bytes[i] >> 6 != 2) return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < least_of_length[length] || code > 0x10ffff || is_surrogate ? 0 : length;
}

bool fr__is_utf8(const char *text, size_t count)
{
    for (size_t at = 0, length; at < count; at += length)
        if (!(length = fr__utf8_length(text + at, count - at))) return false;
    return true;
}

size_t fr__utf8_encode(uint32_t code_point, char *text)
{
    static const unsigned char first_bits[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t length = 4;
    while (code_point < least_of_length[length])
        length--;
    for (size_t i = length - 1; i > 0; i--, code_point >>= 6)
        text[i] = (char)(0x80 | (code_point & 0x3f));
    text[0] = (char)(first_bits[length] | code_point);
    return length;
}

static bool is_control(const unsigned char *bytes)
{
    return bytes[0] < ' ' || bytes[0] == 0x7f || (bytes[0] == 0xc2 && bytes[1] < 0xa0);
}

fr_quoted fr__quoted(const char *text)
{
    fr_quoted quoted = {"'"};
    size_t used = 1;
    while (*text && used + sizeof "\\x00...'" <= sizeof quoted.text) {
        size_t length = fr__utf8_length(text, strnlen(text, 4));
        if (length && !is_control((const unsigned char *)text)) {
            memcpy(quoted.text + used, text, length);
            used += length;
            text += length;
        } else {
            used += snprintf(quoted.text + used, sizeof "\\x00", "\\x%02x", (unsigned char)*text++);
        }
    }
    snprintf(quoted.text + used, sizeof quoted.text - used, "%s'", *text ? "..." : "");
    return quoted;
}
