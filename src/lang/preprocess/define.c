/* #define. A later definition replaces an earlier one, as compilers allow with a warning. */
#include "lang/preprocess/preprocessor.h"

enum { MAX_PARAMETERS = FR_MAX_NESTING };

typedef struct {
    fr_translation *t;
    fr_tokens line;
    size_t at;
    const fr_name **parameters;
    fr_macro *macro;
} definition;

static bool accept(definition *d, const char *text)
{
    bool is_there = d->at < d->line.count && fr__is_spelled(&d->line.items[d->at], text);
    d->at += is_there;
    return is_there;
}

static fr_place place_now(const definition *d)
{
    return d->line.items[d->at < d->line.count ? d->at : d->line.count - 1].place;
}

static int parameter_named(const definition *d, const fr_name *name)
{
    for (size_t i = 0; i < d->macro->parameter_count; i++)
        if (d->parameters[i] == name) return (int)i;
    return -1;
}

/* name | name ... | ... */
static void read_parameter(definition *d)
{
    fr_place place = place_now(d);
    bool is_named = d->at < d->line.count && d->line.items[d->at].kind == FR_TOKEN_WORD;
    const fr_name *name = is_named ? d->line.items[d->at++].name : fr__name(d->t, "__VA_ARGS__");
    d->macro->is_variadic = accept(d, "...");
    if (!is_named && !d->macro->is_variadic)
        fr__refuse(d->t, place, "expected a name in the macro's parameter list");
    if (parameter_named(d, name) >= 0)
        fr__refuse(d->t, place, "duplicate macro parameter name '%s'", name->text);
    if (d->macro->parameter_count == MAX_PARAMETERS)
        fr__refuse_as(d->t, FR_ERROR_LIMIT, place, "a macro has at most %d parameters",
                      MAX_PARAMETERS);
    FR_PUSH(d->t, d->parameters, d->macro->parameter_count, name);
}

static void read_parameters(definition *d)
{
    if (accept(d, ")")) return;
    do
        read_parameter(d);
    while (!d->macro->is_variadic && accept(d, ","));
    if (!accept(d, ")")) fr__refuse(d->t, place_now(d), "missing ')' in macro parameter list");
}

static void check_operators(fr_translation *t, const fr_macro *macro)
{
    for (size_t i = 0; i < macro->body.count; i++) {
        const fr_token *token = &macro->body.items[i];
        bool is_last = i + 1 == macro->body.count;
        if (fr__is_spelled(token, "##") && (i == 0 || is_last))
            fr__refuse(t, token->place, "'##' cannot appear at either end of a macro");
        if (macro->is_function && fr__is_spelled(token, "#") &&
            (is_last || macro->parameter_at[i + 1] < 0))
            fr__refuse(t, token->place, "'#' is not followed by a macro parameter");
    }
}

void fr__define_macro(fr_preprocessor *pp, fr_tokens line)
{
    if (fr__is_spelled(line.items, "defined"))
        fr__refuse(pp->t, line.items[0].place, "'defined' cannot be used as a macro name");
    fr_macro *macro = FR_ALLOT(pp->t, fr_macro, 1);
    definition d = {pp->t, line, .at = 1, .macro = macro};
    macro->is_function = line.count > 1 && !line.items[1].follows_space && accept(&d, "(");
    if (macro->is_function) read_parameters(&d);

    macro->body = (fr_tokens){line.items + d.at, line.count - d.at};
    macro->parameter_at = FR_ALLOT(pp->t, int, macro->body.count);
    for (size_t i = 0; i < macro->body.count; i++)
        macro->parameter_at[i] = parameter_named(&d, macro->body.items[i].name);
    check_operators(pp->t, macro);
    line.items[0].name->macro = macro;
}
