/* Declarations, and the source that is a run of them. */
#include "lang/parse/parser.h"

bool fr__starts_declaration(const fr_token *token)
{
    if (fr__starts_specifiers(token) || fr__symbol_of(token) == FR_SYMBOL_STATIC_ASSERT)
        return true;
    /* Two names in a row are a declaration with an unknown type. */
    return fr__is_identifier(token) && !token->name->meaning && fr__is_identifier(token + 1);
}

/* "_Static_assert" "(" integer ("," string+)? ")" ";" */
static void parse_assertion(fr_parser *p)
{
    fr_place place = fr__take_token(p)->place;
    fr__expect_symbol(p, '(');
    bool holds = fr__parse_integer(p, NULL)->bits != 0;
    const char *message = "";
    if (fr__accept_symbol(p, ',')) {
        if (p->token->kind != FR_TOKEN_STRING) fr__refuse_token(p, "string literal");
        message = p->token->name->text;
        while (p->token->kind == FR_TOKEN_STRING)
            fr__take_token(p);
    }
    fr__expect_symbol(p, ')');
    fr__expect_semicolon(p, "static assertion");
    if (!holds)
        fr__refuse(p->t, place, "static assertion failed%s%s", *message ? ": " : "", message);
}

static void declare_typedef(fr_parser *p, const fr_declarator *d)
{
    if (d->is_function) fr__refuse(p->t, d->place, "function types are not supported");
    const fr_type *type = d->type;
    if (d->attributes.alignment) type = fr__realign(p->t, type, d->attributes.alignment);
    if (type->record && type->record->is_unnamed) {
        type->record->name = d->name->text;
        type->record->is_unnamed = false;
    }
    const fr_binding *old = fr__bound_here(p, d->name);
    if (!old || old->kind != FR_BOUND_TYPEDEF)
        fr__bind_name(p, d->name, d->place, FR_BOUND_TYPEDEF)->type = type;
    else if (!fr__is_same_type(fr__pointer_to(p->t, old->type), fr__pointer_to(p->t, type)))
        fr__refuse(p->t, d->place, "typedef redefinition with different types ('%s' vs '%s')",
                   fr__spell_type(p->t, type), fr__spell_type(p->t, old->type));
}

/* declaration = specifiers (declarator block | (declarator ("=" initialiser)?),* ";") */
void fr__parse_declaration(fr_parser *p, fr_statement_list *list)
{
    if (fr__comes_next(p, FR_SYMBOL_STATIC_ASSERT)) {
        parse_assertion(p);
        return;
    }
    fr_specifiers specifiers = fr__parse_specifiers(p, true);
    if (fr__accept_symbol(p, ';')) return;
    do {
        fr_declarator d = fr__parse_declarator(p, &specifiers);
        if (!d.name) fr__refuse_token(p, "identifier");
        if (specifiers.is_typedef) {
            declare_typedef(p, &d);
        } else if (d.is_function) {
            if (fr__parse_function(p, &specifiers, &d)) return;
        } else {
            fr_statement *statement = fr__parse_variable(p, &specifiers, &d);
            if (statement) fr__append_statement(list, statement);
        }
    } while (fr__accept_symbol(p, ','));
    fr__expect_semicolon(p, "declaration");
}

const fr_module *fr__parse(fr_translation *t, const fr_token *tokens)
{
    fr_parser parser = {.t = t,
                        .token = tokens,
                        .arena_limit = t->arena.bytes + FR_MAX_TREE_BYTES,
                        .module = FR_ALLOT(t, fr_module, 1)},
              *p = &parser;
    fr__learn_symbols(t);
    fr__bind_standard_names(p);
    fr__note_definitions(p);
    fr__open_scope(p);
    while (p->token->kind != FR_TOKEN_END)
        if (!fr__accept_symbol(p, ';')) fr__parse_declaration(p, NULL);
    for (size_t i = 0; i < p->early_use_count; i++) {
        const fr_expr *use = p->early_uses[i];
        if (!use->variable->bytes)
            fr__refuse(t, use->place, "variable '%s' is used but never defined",
                       use->variable->name);
    }
    fr__check_call_graph(p);
    return p->module;
}
