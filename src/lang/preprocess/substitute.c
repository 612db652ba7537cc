/* A macro's body, with its arguments put in. */
#include "lang/preprocess/preprocessor.h"

typedef struct {
    fr_preprocessor *pp;
    const fr_macro *macro;
    fr_place place;
    const fr_tokens *arguments;
    fr_tokens **expanded; /* Each argument, once it has been needed so. */
    fr_tokens result;
} substitution;

/* The characters of a new token count as tokens, since they too can double at each level. */
fr_token fr__string_token(fr_preprocessor *pp, fr_place place, const char *text)
{
    fr__count_expansion(pp, place, strlen(text));
    char *spelled = FR_ALLOT(pp->t, char, 2 * strlen(text) + 2), *end = spelled;
    *end++ = '"';
    for (const char *at = text; *at; at++) {
        if (*at == '"' || *at == '\\') *end++ = '\\';
        *end++ = *at;
    }
    *end++ = '"';
    return (fr_token){fr__intern(pp->t, spelled, (size_t)(end - spelled)), place,
                      .kind = FR_TOKEN_STRING};
}

static fr_token stringify(substitution *s, fr_tokens argument)
{
    for (size_t i = 0; i < argument.count; i++)
        fr__count_expansion(s->pp, s->place, argument.items[i].name->length);
    return fr__string_token(s->pp, s->place, fr__spell_tokens(s->pp->t, argument));
}

/* A long token counts as several, since each use of it may be spelled out or decoded. */
static void add(substitution *s, fr_token token)
{
    enum { BYTES_A_TOKEN = 32 };
    fr__count_expansion(s->pp, s->place, 1 + token.name->length / BYTES_A_TOKEN);
    FR_PUSH(s->pp->t, s->result.items, s->result.count, token);
}

/* Tokens that do not make one stay apart, as vendors' compilers have long let `v.##x` through. */
static void paste(substitution *s, fr_token right)
{
    fr_translation *t = s->pp->t;
    fr_token *left = &s->result.items[s->result.count - 1];
    size_t length = (size_t)left->name->length + right.name->length;
    fr__count_expansion(s->pp, s->place, length / 8);
    const char *text = fr__format(t, "%s%s", left->name->text, right.name->text);
    bool opens_comment = text[0] == '/' && text[1] == '*';
    fr_lexer lexer = fr__lexer(t, "", opens_comment ? "" : text, opens_comment ? 0 : length);
    fr_token joined = fr__lex(&lexer);
    if (joined.name->length == length)
        *left =
            (fr_token){joined.name, left->place, joined.kind, .follows_space = left->follows_space};
    else
        add(s, right);
}

static fr_tokens expanded_argument(substitution *s, int parameter)
{
    if (!s->expanded[parameter]) {
        s->expanded[parameter] = FR_ALLOT(s->pp->t, fr_tokens, 1);
        *s->expanded[parameter] = fr__expand_all(s->pp, s->arguments[parameter]);
    }
    return *s->expanded[parameter];
}

static bool is_paste_at(const fr_macro *macro, size_t at)
{
    return at < macro->body.count && fr__is_spelled(&macro->body.items[at], "##");
}

/* What the body's token at `*at` stands for. One token of the body's own is put in `own`. */
static fr_tokens next_operand(substitution *s, size_t *at, bool is_pasted, fr_token *own)
{
    const fr_macro *macro = s->macro;
    int parameter = macro->parameter_at[*at];
    *own = macro->body.items[(*at)++];
    own->place = s->place;
    if (parameter >= 0)
        return is_pasted || is_paste_at(macro, *at) ? s->arguments[parameter]
                                                    : expanded_argument(s, parameter);
    if (macro->is_function && fr__is_spelled(own, "#"))
        *own = stringify(s, s->arguments[macro->parameter_at[(*at)++]]);
    return (fr_tokens){own, 1};
}

/* GNU C's `, ## __VA_ARGS__` drops its comma when there are no such arguments. */
static bool is_optional_comma(const substitution *s, size_t at)
{
    const fr_macro *macro = s->macro;
    return macro->is_variadic && fr__is_spelled(&macro->body.items[at], ",") &&
           is_paste_at(macro, at + 1) &&
           macro->parameter_at[at + 2] == (int)macro->parameter_count - 1 &&
           !s->arguments[macro->parameter_count - 1].count;
}

fr_tokens fr__substitute(fr_preprocessor *pp, const fr_macro *macro, fr_place place,
                         const fr_tokens *arguments)
{
    substitution s = {pp, macro, place, arguments,
                      .expanded = FR_ALLOT(pp->t, fr_tokens *, macro->parameter_count)};
    bool is_pasted = false, has_left = false; /* An empty argument gives ## nothing to join. */
    for (size_t at = 0; at < macro->body.count;) {
        fr__count_expansion(pp, place, 1);
        if (is_paste_at(macro, at) || is_optional_comma(&s, at)) {
            is_pasted = is_paste_at(macro, at++);
            has_left &= is_pasted;
            continue;
        }
        bool follows_space = macro->body.items[at].follows_space;
        fr_token own;
        fr_tokens operand = next_operand(&s, &at, is_pasted, &own);
        for (size_t i = 0; i < operand.count; i++) {
            fr_token token = operand.items[i];
            if (i == 0) token.follows_space = follows_space;
            (i == 0 && is_pasted && has_left ? paste : add)(&s, token);
        }
        has_left = operand.count || (is_pasted && has_left);
        is_pasted = false;
    }
    return s.result;
}
