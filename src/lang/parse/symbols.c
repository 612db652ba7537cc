/* The parser's way through the tokens. */
#include "lang/parse/parser.h"

void fr__learn_symbols(fr_translation *t)
{
    for (const char *c = "[](){}.&*+-~!/%<>^|?:;=,"; *c; c++)
        fr__intern(t, c, 1)->keyword = *c;
#define ROW(name, spellings) spellings "\n"
    const char *spelling = FR_SYMBOLS(ROW);
#undef ROW
    for (int symbol = FR_SYMBOL_LAST_CHARACTER + 1; *spelling;) {
        size_t length = strcspn(spelling, " \n");
        fr__intern(t, spelling, length)->keyword = symbol;
        symbol += spelling[length] == '\n';
        spelling += length + 1;
    }
}

const fr_token *fr__take_token(fr_parser *p)
{
    if (p->t->arena.bytes > p->arena_limit)
        fr__refuse_as(p->t, FR_ERROR_LIMIT, p->token->place,
                      "the parsed source is larger than the limit of %d bytes", FR_MAX_TREE_BYTES);
    return p->token->kind == FR_TOKEN_END ? p->token : p->token++;
}

bool fr__accept_symbol(fr_parser *p, int symbol)
{
    if (!fr__comes_next(p, symbol)) return false;
    fr__take_token(p);
    return true;
}

void fr__refuse_token(fr_parser *p, const char *wanted)
{
    fr_place place = p->token->place;
    switch (fr__symbol_of(p->token)) {
    case FR_SYMBOL_GOTO: fr__refuse(p->t, place, "'goto' is not supported");
    case FR_SYMBOL_ASM: fr__refuse(p->t, place, "inline assembly is not supported");
    case FR_SYMBOL_IMAGE:
        fr__refuse(p->t, place, "'%s': images and samplers are not supported",
                   p->token->name->text);
    default: fr__refuse(p->t, place, "expected %s", wanted);
    }
}

void fr__expect_symbol(fr_parser *p, char symbol)
{
    if (!fr__accept_symbol(p, symbol)) fr__refuse_token(p, (char[]){'\'', symbol, '\'', 0});
}

const fr_token *fr__expect_identifier(fr_parser *p)
{
    if (!fr__is_identifier(p->token)) fr__refuse_token(p, "identifier");
    return fr__take_token(p);
}

void fr__expect_semicolon(fr_parser *p, const char *after)
{
    if (fr__accept_symbol(p, ';')) return;
    /* It belongs just after the last token, unless a macro supplied that. */
    const fr_name *last = p->token[-1].name;
    fr_place place = p->token[-1].place;
    if (strncmp(place.file->text + place.offset, last->text, last->length) == 0 &&
        last->length <= place.file->length - place.offset)
        place.offset += last->length;
    fr__refuse(p->t, place, "expected ';' after %s", after);
}
