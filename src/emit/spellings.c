/* How operations are written in every C-like language. Nothing here is undefined for any operand,
 * and every guard folds away when the operand that it tests is a constant. */
#include "emit/dialect.h"

/* A divisor of 0 or -1 is replaced by 1, with no branch; x * y is then the quotient wanted. */
static const char signed_divide[] = "$T div_$N($T x, $T y)\n"
                                    "{\n"
                                    "    bool is_special = ($U)y + 1 <= 1;\n"
                                    "    $T quotient = x / (is_special ? 1 : y);\n"
                                    "    return is_special ? ($T)(($U)x * ($U)y) : quotient;\n"
                                    "}\n";

static const char unsigned_divide[] = "$T div_$N($T x, $T y)\n"
                                      "{\n"
                                      "    $T quotient = x / (y == 0 ? 1 : y);\n"
                                      "    return y == 0 ? 0 : quotient;\n"
                                      "}\n";

#define POWER_BY_SQUARING                                  \
    "    $U power = 1, square = ($U)x;\n"                  \
    "    for ($U left = ($U)y; left != 0; left >>= 1) {\n" \
    "        power *= (left & 1) != 0 ? square : 1;\n"     \
    "        square *= square;\n"                          \
    "    }\n"                                              \
    "    return ($T)power;\n"

static const char signed_power[] =
    "$T pow_$N($T x, $T y)\n"
    "{\n"
    "    if (y < 0) return x != 1 && x != -1 ? 0 : (y & 1) != 0 ? x : 1;\n" POWER_BY_SQUARING "}\n";

static const char unsigned_power[] = "$T pow_$N($T x, $T y)\n{\n" POWER_BY_SQUARING "}\n";

/* Equal operands differ at most in a zero's sign, which `merge` settles. */
#define FLOAT_EXTREME(beats, merge)                    \
    "$T $o_$N($T x, $T y)\n"                           \
    "{\n"                                              \
    "    $T tie = $F($B(x) " merge " $B(y));\n"        \
    "    $T best = x " beats " y || x != x ? x : y;\n" \
    "    return x == y ? tie : best;\n"                \
    "}\n"

static const fr_spelling common[] = {
    {FR_OP_NEG, FR_FLOAT_TYPES, .pattern = "-$0"},
    {FR_OP_NEG, FR_INTEGER_TYPES, .pattern = "($T)(0 - ($U)$0)"},
    {FR_OP_ABS, FR_FLOAT_TYPES, .pattern = "fabs$f($0)"},
    {FR_OP_ABS, FR_SIGNED_TYPES, .pattern = "($T)($0 < 0 ? 0 - ($U)$0 : ($U)$0)"},
    {FR_OP_ABS, FR_UNSIGNED_TYPES, .pattern = "$0"},
    {FR_OP_NOT, FR_ONLY(FR_BOOL), .pattern = "!$0"},
    {FR_OP_NOT, FR_INTEGER_TYPES, .pattern = "($T)~$0"},
    {FR_OP_ADD, FR_FLOAT_TYPES, .pattern = "$0 + $1"},
    {FR_OP_ADD, FR_INTEGER_TYPES, .pattern = "($T)(($U)$0 + ($U)$1)"},
    {FR_OP_SUB, FR_FLOAT_TYPES, .pattern = "$0 - $1"},
    {FR_OP_SUB, FR_INTEGER_TYPES, .pattern = "($T)(($U)$0 - ($U)$1)"},
    {FR_OP_MUL, FR_FLOAT_TYPES, .pattern = "$0 * $1"},
    {FR_OP_MUL, FR_INTEGER_TYPES, .pattern = "($T)(($U)$0 * ($U)$1)"},
    {FR_OP_DIV, FR_FLOAT_TYPES, .pattern = "$0 / $1"},
    {FR_OP_DIV, FR_SIGNED_TYPES, "div_$N($0, $1)", .helper = signed_divide},
    {FR_OP_DIV, FR_UNSIGNED_TYPES, "div_$N($0, $1)", .helper = unsigned_divide},
    {FR_OP_REM, FR_FLOAT_TYPES, .pattern = "fmod$f($0, $1)"},
    {FR_OP_REM, FR_SIGNED_TYPES, .pattern = "$0 % (($U)$1 + 1 <= 1 ? 1 : $1)"},
    {FR_OP_REM, FR_UNSIGNED_TYPES, .pattern = "$0 % ($1 == 0 ? 1 : $1)"},
    {FR_OP_POW, FR_SIGNED_TYPES, "pow_$N($0, $1)", .helper = signed_power},
    {FR_OP_POW, FR_UNSIGNED_TYPES, "pow_$N($0, $1)", .helper = unsigned_power},
    {FR_OP_MIN, FR_FLOAT_TYPES, "min_$N($0, $1)", .helper = FLOAT_EXTREME("<", "|")},
    {FR_OP_MIN, FR_INTEGER_TYPES, .pattern = "$0 < $1 ? $0 : $1"},
    {FR_OP_MAX, FR_FLOAT_TYPES, "max_$N($0, $1)", .helper = FLOAT_EXTREME(">", "&")},
    {FR_OP_MAX, FR_INTEGER_TYPES, .pattern = "$0 > $1 ? $0 : $1"},
    {FR_OP_AND, FR_ALL_TYPES, .pattern = "$0 & $1"},
    {FR_OP_OR, FR_ALL_TYPES, .pattern = "$0 | $1"},
    {FR_OP_XOR, FR_ALL_TYPES, .pattern = "$0 ^ $1"},
    {FR_OP_SHL, FR_INTEGER_TYPES, .pattern = "($U)$1 < $W ? ($T)(($U)$0 << $1) : 0"},
    {FR_OP_SHR, FR_SIGNED_TYPES, .pattern = "$0 >> (($U)$1 < $W ? $1 : $W - 1)"},
    {FR_OP_SHR, FR_UNSIGNED_TYPES, .pattern = "$1 < $W ? $0 >> $1 : 0"},
    {FR_OP_EQ, FR_ALL_TYPES, .pattern = "$0 == $1"},
    {FR_OP_NE, FR_ALL_TYPES, .pattern = "$0 != $1"},
    {FR_OP_LT, FR_ALL_TYPES, .pattern = "$0 < $1"},
    {FR_OP_LE, FR_ALL_TYPES, .pattern = "$0 <= $1"},
    {FR_OP_SELECT, FR_ALL_TYPES, .pattern = "$0 ? $1 : $2"},

    {FR_OP_CAST, FR_ONLY(FR_BOOL), .pattern = "$0 != 0"},
    /* Where the greatest value is not exact in $S it rounds up, to the first that overflows. */
    {FR_OP_CAST, FR_INTEGER_TYPES, "$0 >= ($S)$G ? $G : $0 > ($S)$L ? ($T)$0 : $0 == $0 ? $L : 0",
     .from_types = FR_FLOAT_TYPES},
    {FR_OP_CAST, FR_ALL_TYPES, .pattern = "($T)$0"},
    {FR_OP_BITCAST, FR_FLOAT_TYPES, "$F(($U)$0)", .from_types = FR_INTEGER_TYPES},
    {FR_OP_BITCAST, FR_INTEGER_TYPES, "($T)$b($0)", .from_types = FR_FLOAT_TYPES},
    {FR_OP_BITCAST, FR_ALL_TYPES, .pattern = "($T)$0"},
    {FR_OP_CONSTANT, FR_FLOAT_TYPES, .pattern = "$F($K)"},
    {FR_OP_CONSTANT, FR_ALL_TYPES, .pattern = "($T)$K"},
    {0},
};

/* The remaining arithmetic is on floats, and has C's names. By number of operands. */
static const fr_spelling maths_calls[] = {
    {.pattern = "$o$f($0)"},
    {.pattern = "$o$f($0, $1)"},
    {.pattern = "$o$f($0, $1, $2)"},
};

const fr_spelling *fr__search_spellings(const fr_spelling *rules, const fr_instruction *at,
                                        fr_dtype from)
{
    for (const fr_spelling *rule = rules; rule->op != FR_OP_NONE; rule++) {
        if (rule->op != at->op || !(rule->types & FR_ONLY(at->type))) continue;
        bool is_atomic = at->op == FR_OP_ATOMIC || at->op == FR_OP_MODIFY;
        if ((is_atomic || rule->combine) && rule->combine != at->combine) continue;
        if (!rule->from_types || (rule->from_types & FR_ONLY(from))) return rule;
    }
    return NULL;
}

const fr_spelling *fr__find_spelling(const fr_dialect *dialect, const fr_ir *ir,
                                     const fr_instruction *at)
{
    fr_dtype from = ir->code[at->in[0]].type;
    const fr_spelling *found = fr__search_spellings(fr__ptx_spellings, at, from);
    const fr_custom_dialect *custom = ir->form == FR_IR_CUSTOM ? dialect->custom : NULL;
    if (!found && custom && custom->global_spellings && ir->code[at->in[0]].op == FR_OP_BUFFER)
        found = fr__search_spellings(custom->global_spellings, at, from);
    if (!found && custom) found = fr__search_spellings(custom->spellings, at, from);
    if (!found) found = fr__search_spellings(dialect->spellings, at, from);
    if (!found) found = fr__search_spellings(common, at, from);
    if (!found && fr__is_arithmetic(at->op)) found = &maths_calls[fr__ops[at->op].arity - 1];
    return found;
}
