/* Source text to tokens: the lexer, the preprocessor and the values of literals. */
#ifndef FR_LANG_TOKEN_H
#define FR_LANG_TOKEN_H

#include "ir/custom.h"
#include "lang/translation.h"

#include <ferrule/kernel.h>

typedef enum {
    FR_TOKEN_END,
    FR_TOKEN_WORD,      /* An identifier or a keyword. */
    FR_TOKEN_NUMBER,    /* As the preprocessor sees one: it may be malformed. */
    FR_TOKEN_CHARACTER, /* These two are spelled with their quotes and escapes. */
    FR_TOKEN_STRING,
    FR_TOKEN_PUNCTUATOR,
    FR_TOKEN_STRAY, /* A character that begins no token, or a quote that is not closed. */
} fr_token_kind;

typedef struct {
    fr_name *name; /* Its spelling; empty for END. */
    fr_place place;
    uint8_t kind; /* fr_token_kind */
    /* Pragmas leave no tokens, only these two: FP_CONTRACT is ON here; and `#pragma unroll` came
     * just before, with this count, FR_UNROLL_FULLY for none, or 0 without one. */
    bool contracts;
    uint16_t unroll;
    bool starts_line, follows_space; /* These and the next are the preprocessor's own. */
    bool is_never_expanded;
} fr_token;

typedef struct {
    const char *text;
    fr_kernel_options options; /* Whole, and not yet checked. */
    bool lacks_float64; /* Then cl_khr_fp64 is not defined, and literals such as 0.5 are floats. */
} fr_source;

/* The tokens of a portable source, up to an END; none is STRAY. OpenCL C's macros are predefined.
 * Those of a native source are a best guess: files that are not found are passed over. It borrows
 * nothing. */
const fr_token *fr__preprocess(fr_translation *t, const fr_source *source);

/* The host's defines as #define lines, which are checked to be no more than that. */
const char *fr__spell_defines(fr_translation *t, const fr_kernel_options *options);

/* A NUMBER or CHARACTER, with C's choice of type: int32, uint32, int64, uint64, float32 or float64.
 */
typedef struct {
    fr_dtype dtype;
    uint64_t bits;
} fr_literal;

fr_literal fr__literal_value(fr_translation *t, const fr_token *token);

/* A STRING's bytes, followed by a NUL that `*length` does not count. */
const char *fr__string_value(fr_translation *t, const fr_token *token, size_t *length);

#endif
