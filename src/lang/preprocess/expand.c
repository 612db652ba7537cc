/* Replacing macros. A replacement is read again, as a run of tokens above what follows it; while it
 * lasts, its macro's name is left alone for good. */
#include "lang/preprocess/preprocessor.h"

#include <inttypes.h>

void fr__count_expansion(fr_preprocessor *pp, fr_place place, size_t tokens)
{
    pp->expanded_tokens += (int64_t)tokens;
    if (pp->expanded_tokens > FR_MAX_EXPANDED_TOKENS)
        fr__refuse_as(pp->t, FR_ERROR_LIMIT, place, "macro expansion passes the limit of %d tokens",
                      FR_MAX_EXPANDED_TOKENS);
}

int64_t fr__line_here(fr_preprocessor *pp, fr_place place)
{
    enum { BYTES_A_TOKEN = 64 };
    const char *text = place.file->text;
    if (pp->counted_text != text) pp->counted_lines = pp->counted_offset = 0;
    const char *old = text + pp->counted_offset, *new = text + place.offset;
    fr__count_expansion(pp, place, (size_t)(old < new ? new - old : old - new) / BYTES_A_TOKEN);
    pp->counted_lines += fr__count_lines(old, new) - fr__count_lines(new, old);
    pp->counted_text = text;
    pp->counted_offset = place.offset;
    return 1 + place.file->line_shift + pp->counted_lines;
}

static void push_run(fr_preprocessor *pp, fr_token_run run)
{
    FR_PUSH(pp->t, pp->runs, pp->run_count, run);
    if (run.macro) run.macro->is_expanding = true;
}

static fr_tokens alone(fr_preprocessor *pp, fr_token token)
{
    fr_token *kept = FR_ALLOT(pp->t, fr_token, 1);
    *kept = token;
    return (fr_tokens){kept, 1};
}

void fr__begin_sealed(fr_preprocessor *pp, fr_tokens tokens)
{
    push_run(pp, (fr_token_run){tokens, .is_sealed = true});
}

void fr__end_sealed(fr_preprocessor *pp)
{
    pp->run_count--;
}

fr_token fr__next_raw(fr_preprocessor *pp)
{
    for (; pp->run_count; pp->run_count--) {
        fr_token_run *run = &pp->runs[pp->run_count - 1];
        if (run->rest.count) {
            fr_token token = *run->rest.items++;
            run->rest.count--;
            token.is_never_expanded |= token.name->macro && token.name->macro->is_expanding;
            return token;
        }
        if (run->is_sealed) return (fr_token){.name = fr__name(pp->t, "")};
        if (run->macro) run->macro->is_expanding = false;
    }
    return fr__next_in_source(pp);
}

static bool accept_parenthesis(fr_preprocessor *pp)
{
    fr_token next = fr__next_raw(pp);
    if (fr__is_spelled(&next, "(")) return true;
    if (next.kind != FR_TOKEN_END) push_run(pp, (fr_token_run){.rest = alone(pp, next)});
    return false;
}

static fr_tokens *read_arguments(fr_preprocessor *pp, const fr_token *name, const fr_macro *macro)
{
    size_t wanted = macro->parameter_count, given = 1;
    fr__count_expansion(pp, name->place, wanted);
    fr_tokens *arguments = FR_ALLOT(pp->t, fr_tokens, wanted);
    for (int64_t depth = 0;;) {
        fr_token token = fr__next_raw(pp);
        if (token.kind == FR_TOKEN_END)
            fr__refuse(pp->t, name->place, "unterminated call of macro '%s'", name->name->text);
        fr__count_expansion(pp, name->place, 1);
        depth += fr__is_spelled(&token, "(") - fr__is_spelled(&token, ")");
        if (depth < 0) break;
        bool separates =
            depth == 0 && fr__is_spelled(&token, ",") && !(macro->is_variadic && given == wanted);
        given += separates;
        if (given > wanted)
            fr__refuse(pp->t, name->place, "too many arguments for macro '%s', which takes %zu",
                       name->name->text, wanted);
        if (!separates)
            FR_PUSH(pp->t, arguments[given - 1].items, arguments[given - 1].count, token);
    }
    if (given + macro->is_variadic < wanted)
        fr__refuse(pp->t, name->place, "too few arguments for macro '%s', which takes %zu",
                   name->name->text, wanted - macro->is_variadic);
    return arguments;
}

static fr_token computed_value(fr_preprocessor *pp, fr_macro_kind kind, fr_place place)
{
    if (kind == FR_MACRO_FILE) return fr__string_token(pp, place, place.file->name);
    int64_t number = kind == FR_MACRO_LINE ? fr__line_here(pp, place) : pp->counter++;
    return (fr_token){fr__name(pp->t, fr__format(pp->t, "%" PRId64, number)), place,
                      .kind = FR_TOKEN_NUMBER};
}

static fr_tokens replacement_of(fr_preprocessor *pp, const fr_token *name, const fr_macro *macro)
{
    if (macro->kind != FR_MACRO_TEXT)
        return alone(pp, computed_value(pp, macro->kind, name->place));
    const fr_tokens *arguments = macro->is_function ? read_arguments(pp, name, macro) : NULL;
    fr__nest(pp->t, name->place, "macro calls");
    fr_tokens replacement = fr__substitute(pp, macro, name->place, arguments);
    fr__unnest(pp->t);
    return replacement;
}

fr_token fr__next_expanded(fr_preprocessor *pp)
{
    for (;;) {
        fr_token token = fr__next_raw(pp);
        fr_macro *macro = token.is_never_expanded ? NULL : token.name->macro;
        if (!macro || (macro->is_function && !accept_parenthesis(pp))) return token;
        fr__count_expansion(pp, token.place, 1);
        fr_tokens replacement = replacement_of(pp, &token, macro);
        if (replacement.count) replacement.items[0].follows_space = token.follows_space;
        push_run(pp, (fr_token_run){replacement, .macro = macro});
    }
}

fr_tokens fr__expand_all(fr_preprocessor *pp, fr_tokens tokens)
{
    fr_tokens expanded = {0};
    fr__begin_sealed(pp, tokens);
    for (fr_token token; (token = fr__next_expanded(pp)).kind != FR_TOKEN_END;)
        FR_PUSH(pp->t, expanded.items, expanded.count, token);
    fr__end_sealed(pp);
    return expanded;
}
