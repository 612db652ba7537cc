/* Reading the sources, and obeying the lines that begin with #. */
#include "lang/preprocess/preprocessor.h"

#include "base/text.h"

static fr_open_source *current(const fr_preprocessor *pp)
{
    return &pp->sources[pp->source_count - 1];
}

static bool is_directive(const fr_token *token)
{
    return token->starts_line && fr__is_spelled(token, "#");
}

static fr_name *macro_named(fr_preprocessor *pp, fr_place place, fr_tokens line)
{
    if (!line.count) fr__refuse(pp->t, place, "macro name missing");
    if (line.items[0].kind != FR_TOKEN_WORD)
        fr__refuse(pp->t, line.items[0].place, "macro name must be an identifier");
    return line.items[0].name;
}

/* ---- Conditionals. */

static bool opens_conditional(const fr_token *word)
{
    return fr__is_spelled(word, "if") || fr__is_spelled(word, "ifdef") ||
           fr__is_spelled(word, "ifndef");
}

static bool ends_branch(const fr_token *word)
{
    return fr__is_spelled(word, "elif") || fr__is_spelled(word, "else") ||
           fr__is_spelled(word, "endif");
}

static bool test(fr_preprocessor *pp, const fr_token *word, fr_tokens line)
{
    if (fr__is_spelled(word, "ifdef")) return macro_named(pp, word->place, line)->macro;
    if (fr__is_spelled(word, "ifndef")) return !macro_named(pp, word->place, line)->macro;
    return fr__is_spelled(word, "else") || fr__condition_holds(pp, word->place, line);
}

static _Noreturn void refuse_open_conditional(const fr_preprocessor *pp)
{
    fr__refuse(pp->t, pp->conditionals[pp->conditional_count - 1].place,
               "unterminated conditional directive");
}

/* Gives the word of the directive that ends this branch. */
static fr_token skip_branch(fr_preprocessor *pp)
{
    fr_lexer *lexer = &current(pp)->lexer;
    for (int64_t depth = 0;;) {
        fr_token token = fr__lex(lexer);
        if (token.kind == FR_TOKEN_END) refuse_open_conditional(pp);
        if (!is_directive(&token) || !fr__line_goes_on(lexer)) continue;
        fr_token word = fr__lex(lexer);
        if (depth == 0 && ends_branch(&word)) return word;
        depth += opens_conditional(&word) - fr__is_spelled(&word, "endif");
    }
}

/* Goes on to a branch that is taken, or past the #endif. */
static void choose_branch(fr_preprocessor *pp, fr_token word)
{
    if (opens_conditional(&word)) {
        if (pp->conditional_count == FR_MAX_NESTING)
            fr__refuse_as(pp->t, FR_ERROR_LIMIT, word.place,
                          "conditionals are nested past the limit of %d", FR_MAX_NESTING);
        FR_PUSH(pp->t, pp->conditionals, pp->conditional_count, {.place = word.place});
    }
    if (pp->conditional_count == current(pp)->outer_conditionals)
        fr__refuse(pp->t, word.place, "#%s without #if", word.name->text);

    for (fr_conditional *open = &pp->conditionals[pp->conditional_count - 1];;
         word = skip_branch(pp)) {
        fr_tokens line = fr__lex_line(&current(pp)->lexer);
        if (fr__is_spelled(&word, "endif")) break;
        if (open->has_else) fr__refuse(pp->t, word.place, "#%s after #else", word.name->text);
        open->has_else = fr__is_spelled(&word, "else");
        if (open->was_taken || !test(pp, &word, line)) continue;
        open->was_taken = true;
        return;
    }
    pp->conditional_count--;
}

/* ---- The other directives. */

/* Only a hint, so a count that is not a plain number is passed over. */
static uint16_t unroll_count(fr_preprocessor *pp, fr_tokens operand)
{
    if (!operand.count) return FR_UNROLL_FULLY;
    operand = fr__expand_all(pp, operand);
    if (operand.count % 2 == 0 || (operand.count > 1 && !fr__is_spelled(operand.items, "(")))
        return 0;
    int64_t count = fr__parse_digits(operand.items[operand.count / 2].name->text, 4);
    return count < 0 ? 0 : (uint16_t)fr__greater(count, 1);
}

void fr__obey_pragma(fr_preprocessor *pp, fr_tokens line)
{
    if (!line.count) return;
    const fr_token *word = line.items;
    if (fr__is_spelled(word, "once"))
        FR_PUSH(pp->t, pp->once_only, pp->once_only_count, current(pp)->path);
    else if (fr__is_spelled(word, "nounroll"))
        pp->unroll = 1;
    else if (fr__is_spelled(word, "unroll"))
        pp->unroll = unroll_count(pp, (fr_tokens){line.items + 1, line.count - 1});
    else if (line.count == 3 && fr__is_spelled(word + 1, "FP_CONTRACT"))
        pp->contracts = fr__is_spelled(word + 2, "ON");
}

static void renumber(fr_preprocessor *pp, fr_place place, fr_tokens line)
{
    fr_place last = line.count ? line.items[line.count - 1].place : place;
    line = fr__expand_all(pp, line);
    int64_t number = line.count ? fr__parse_digits(line.items[0].name->text, 9) : -1;
    if (number < 0) fr__refuse(pp->t, place, "#line needs a line number");
    fr_lexer *lexer = &current(pp)->lexer;
    fr_source_file *file = FR_ALLOT(pp->t, fr_source_file, 1);
    *file = *lexer->file;
    file->line_shift += (int32_t)(number - 1 - fr__line_here(pp, last));
    size_t length;
    if (line.count > 1 && line.items[1].kind == FR_TOKEN_STRING)
        file->name = fr__string_value(pp->t, &line.items[1], &length);
    lexer->file = file;
}

static void obey(fr_preprocessor *pp, fr_token word)
{
    if (opens_conditional(&word) || ends_branch(&word)) {
        choose_branch(pp, word);
        return;
    }
    fr_tokens line = fr__lex_line(&current(pp)->lexer);
    if (fr__is_spelled(&word, "define")) {
        macro_named(pp, word.place, line);
        fr__define_macro(pp, line);
    } else if (fr__is_spelled(&word, "undef")) {
        macro_named(pp, word.place, line)->macro = NULL;
    } else if (fr__is_spelled(&word, "include")) {
        fr__include(pp, line.count ? line.items[0].place : word.place, line);
    } else if (fr__is_spelled(&word, "pragma")) {
        fr__obey_pragma(pp, line);
    } else if (fr__is_spelled(&word, "line")) {
        renumber(pp, word.place, line);
    } else if (fr__is_guessing(pp) || fr__is_spelled(&word, "warning") ||
               word.kind == FR_TOKEN_NUMBER /* Another preprocessor's mark. */) {
        return;
    } else if (fr__is_spelled(&word, "error")) {
        fr__refuse(pp->t, word.place, "#error %s", fr__spell_tokens(pp->t, line));
    } else {
        fr__refuse(pp->t, word.place, "invalid preprocessing directive '#%s'", word.name->text);
    }
}

fr_token fr__next_in_source(fr_preprocessor *pp)
{
    for (;;) {
        fr_open_source *source = current(pp);
        fr_token token = fr__lex(&source->lexer);
        if (token.kind == FR_TOKEN_END) {
            if (pp->conditional_count > source->outer_conditionals) refuse_open_conditional(pp);
            if (pp->source_count == 1) return token;
            pp->source_count--;
        } else if (!is_directive(&token)) {
            return token;
        } else if (fr__line_goes_on(&source->lexer)) {
            obey(pp, fr__lex(&source->lexer));
        }
    }
}
