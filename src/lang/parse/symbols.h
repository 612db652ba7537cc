/* Keywords and punctuators, as fr_name's `keyword` has them. */
#ifndef FR_LANG_PARSE_SYMBOLS_H
#define FR_LANG_PARSE_SYMBOLS_H

/* Each with its spellings. Those from VOID to ATTRIBUTE begin a declaration. */
#define FR_SYMBOLS(X)                                                                          \
    X(ARROW, "->")                                                                             \
    X(INCREMENT, "++")                                                                         \
    X(DECREMENT, "--")                                                                         \
    X(SHIFT_LEFT, "<<")                                                                        \
    X(SHIFT_RIGHT, ">>")                                                                       \
    X(AT_MOST, "<=")                                                                           \
    X(AT_LEAST, ">=")                                                                          \
    X(EQUAL, "==")                                                                             \
    X(UNEQUAL, "!=")                                                                           \
    X(AND, "&&")                                                                               \
    X(OR, "||")                                                                                \
    X(ELLIPSIS, "...")                                                                         \
    X(COMPOUND_ASSIGN, "*= /= %= += -= <<= >>= &= ^= |=")                                      \
    X(VOID, "void")                                                                            \
    X(BOOL, "_Bool")                                                                           \
    X(CHAR, "char")                                                                            \
    X(INT, "int")                                                                              \
    X(FLOAT, "float")                                                                          \
    X(DOUBLE, "double")                                                                        \
    X(SHORT, "short")                                                                          \
    X(LONG, "long")                                                                            \
    X(SIGNED, "signed __signed __signed__")                                                    \
    X(UNSIGNED, "unsigned")                                                                    \
    X(STRUCT, "struct")                                                                        \
    X(UNION, "union")                                                                          \
    X(ENUM, "enum")                                                                            \
    X(TYPEOF, "__typeof __typeof__")                                                           \
    X(IMAGE, "image1d_t image1d_array_t image1d_buffer_t image2d_t image2d_array_t image3d_t " \
             "image2d_depth_t image2d_array_depth_t sampler_t")                                \
    X(PRIVATE, "private __private")                                                            \
    X(GLOBAL, "global __global")                                                               \
    X(LOCAL, "local __local")                                                                  \
    X(CONSTANT, "constant __constant")                                                         \
    X(CONST, "const __const __const__")                                                        \
    X(VOLATILE, "volatile __volatile __volatile__")                                            \
    X(HINT, "restrict __restrict __restrict__ read_only __read_only write_only __write_only "  \
            "read_write __read_write")                                                         \
    X(TYPEDEF, "typedef")                                                                      \
    X(STATIC, "static")                                                                        \
    X(EXTERN, "extern")                                                                        \
    X(KERNEL, "kernel __kernel")                                                               \
    X(STORAGE_HINT, "auto register inline __inline __inline__ _Noreturn")                      \
    X(ATTRIBUTE, "__attribute__ __attribute")                                                  \
    X(STATIC_ASSERT, "_Static_assert")                                                         \
    X(SIZEOF, "sizeof")                                                                        \
    X(ALIGNOF, "_Alignof __alignof __alignof__")                                               \
    X(VEC_STEP, "vec_step")                                                                    \
    X(IF, "if")                                                                                \
    X(ELSE, "else")                                                                            \
    X(SWITCH, "switch")                                                                        \
    X(CASE, "case")                                                                            \
    X(DEFAULT, "default")                                                                      \
    X(WHILE, "while")                                                                          \
    X(DO, "do")                                                                                \
    X(FOR, "for")                                                                              \
    X(BREAK, "break")                                                                          \
    X(CONTINUE, "continue")                                                                    \
    X(RETURN, "return")                                                                        \
    X(GOTO, "goto")                                                                            \
    X(ASM, "__asm __asm__")

/* A punctuator of one character is that character. */
#define FR_ROW(name, spellings) FR_SYMBOL_##name,
typedef enum { FR_SYMBOL_LAST_CHARACTER = 127, FR_SYMBOLS(FR_ROW) } fr_symbol_number;
#undef FR_ROW

#endif
