/* Statements. */
#include "lang/parse/parser.h"

static void parse_item(fr_parser *p, fr_statement_list *list, bool may_declare);

fr_statement *fr__new_statement(fr_parser *p, fr_statement_kind kind, fr_place place)
{
    fr_statement *statement = FR_ALLOT(p->t, fr_statement, 1);
    statement->kind = kind;
    statement->place = place;
    return statement;
}

void fr__append_statement(fr_statement_list *list, fr_statement *statement)
{
    if (list->last)
        list->last->next = statement;
    else
        list->list->body = statement;
    list->last = statement;
}

static fr_statement_list new_list(fr_parser *p)
{
    return (fr_statement_list){fr__new_statement(p, FR_STATEMENT_LIST, p->token->place), NULL};
}

fr_statement *fr__parse_block(fr_parser *p)
{
    fr_statement_list list = new_list(p);
    fr__expect_symbol(p, '{');
    while (!fr__accept_symbol(p, '}')) {
        if (p->token->kind == FR_TOKEN_END) fr__refuse_token(p, "'}'");
        parse_item(p, &list, true);
    }
    return list.list;
}

/* A statement within another, which is one level of nesting with braces or without. */
static fr_statement *parse_inner(fr_parser *p)
{
    fr_statement *statement;
    fr__nest(p->t, p->token->place, "statements");
    fr__open_scope(p);
    if (fr__comes_next(p, '{')) {
        statement = fr__parse_block(p);
    } else {
        fr_statement_list list = new_list(p);
        parse_item(p, &list, false);
        statement = list.list;
    }
    fr__close_scope(p);
    fr__unnest(p->t);
    return statement;
}

static const fr_expr *parse_enclosed(fr_parser *p)
{
    fr__expect_symbol(p, '(');
    const fr_expr *value = fr__value_of(p->t, fr__parse_expression(p));
    fr__expect_symbol(p, ')');
    return value;
}

static fr_statement *take_keyword(fr_parser *p, fr_statement_kind kind)
{
    return fr__new_statement(p, kind, fr__take_token(p)->place);
}

/* A chain of `else if` is not nesting. It is limited as one of operators is. */
static fr_statement *parse_if(fr_parser *p)
{
    int outer_length = p->chain_length;
    fr_statement *first = take_keyword(p, FR_STATEMENT_IF), *last = first;
    for (;;) {
        last->value = fr__condition_of(p->t, parse_enclosed(p));
        last->body = parse_inner(p);
        if (!fr__accept_symbol(p, FR_SYMBOL_ELSE)) break;
        if (!fr__comes_next(p, FR_SYMBOL_IF)) {
            last->otherwise = parse_inner(p);
            break;
        }
        if (++p->chain_length >= FR_MAX_TREE_DEPTH)
            fr__refuse_as(p->t, FR_ERROR_LIMIT, p->token->place,
                          "chain of 'else if' is longer than the limit of %d", FR_MAX_TREE_DEPTH);
        fr_statement *next = take_keyword(p, FR_STATEMENT_IF);
        last->otherwise = next;
        last = next;
    }
    p->chain_length = outer_length;
    return first;
}

static fr_statement *parse_switch(fr_parser *p)
{
    fr_statement *statement = take_keyword(p, FR_STATEMENT_SWITCH), *outer = p->innermost_switch;
    const fr_expr *value = parse_enclosed(p);
    if (!fr__is_integer_type(value->type))
        fr__refuse(p->t, value->place, "switch requires expression of integer type ('%s' invalid)",
                   fr__spell_value_type(p->t, value->type));
    statement->value = fr__promote_integer(p->t, value);
    p->innermost_switch = statement;
    statement->body = parse_inner(p);
    p->innermost_switch = outer;
    return statement;
}

/* ("case" integer | "default") ":" */
static fr_statement *parse_case(fr_parser *p)
{
    const fr_token *keyword = p->token;
    fr_statement *label = take_keyword(p, FR_STATEMENT_CASE), *owner = p->innermost_switch;
    if (!owner)
        fr__refuse(p->t, label->place, "'%s' statement not in switch statement",
                   keyword->name->text);
    label->is_default = fr__symbol_of(keyword) == FR_SYMBOL_DEFAULT;
    if (label->is_default) {
        if ((*fr__note_about(p->t, &owner->cases, 0))++)
            fr__refuse(p->t, label->place, "multiple default labels in one switch");
    } else {
        const fr_expr *value = fr__coerce(p->t, fr__parse_integer(p, NULL), owner->value->type);
        int64_t number = 0;
        fr__integer_value(value, &number);
        label->bits = value->bits;
        if ((*fr__note_about(p->t, owner, label->bits))++)
            fr__refuse(p->t, value->place, "duplicate case value '%lld'", (long long)number);
    }
    fr__expect_symbol(p, ':');
    FR_PUSH(p->t, owner->cases, owner->case_count, label);
    return label;
}

static void parse_expression_statement(fr_parser *p, fr_statement_list *list)
{
    if (fr__accept_symbol(p, ';')) return;
    fr_statement *statement = fr__new_statement(p, FR_STATEMENT_EXPRESSION, p->token->place);
    statement->value = fr__value_of(p->t, fr__parse_expression(p));
    fr__expect_semicolon(p, "expression");
    fr__append_statement(list, statement);
}

static void parse_loop_body(fr_parser *p, fr_statement *loop)
{
    p->loop_depth++;
    loop->body = parse_inner(p);
    p->loop_depth--;
}

/* Gives the LIST of its first clause and `loop`. */
static fr_statement *parse_for(fr_parser *p, fr_statement *loop)
{
    fr_statement_list list = new_list(p);
    fr__open_scope(p);
    fr__expect_symbol(p, '(');
    if (fr__starts_declaration(p->token))
        fr__parse_declaration(p, &list);
    else
        parse_expression_statement(p, &list);
    if (!fr__comes_next(p, ';')) loop->value = fr__condition_of(p->t, fr__parse_expression(p));
    fr__expect_semicolon(p, "the condition of 'for'");
    if (!fr__comes_next(p, ')')) loop->step = fr__value_of(p->t, fr__parse_expression(p));
    fr__expect_symbol(p, ')');
    parse_loop_body(p, loop);
    fr__close_scope(p);
    fr__append_statement(&list, loop);
    return list.list;
}

static fr_statement *parse_loop(fr_parser *p, uint16_t unroll)
{
    const fr_token *keyword = p->token;
    fr_statement *loop = take_keyword(p, FR_STATEMENT_LOOP);
    loop->unroll = keyword->unroll ? keyword->unroll : unroll;
    if (fr__symbol_of(keyword) == FR_SYMBOL_FOR) return parse_for(p, loop);
    loop->tests_last = fr__symbol_of(keyword) == FR_SYMBOL_DO;
    if (loop->tests_last) {
        parse_loop_body(p, loop);
        if (!fr__accept_symbol(p, FR_SYMBOL_WHILE)) fr__refuse_token(p, "'while' in do/while loop");
    }
    loop->value = fr__condition_of(p->t, parse_enclosed(p));
    if (loop->tests_last)
        fr__expect_semicolon(p, "do/while statement");
    else
        parse_loop_body(p, loop);
    return loop;
}

static fr_statement *parse_jump(fr_parser *p)
{
    bool breaks = fr__comes_next(p, FR_SYMBOL_BREAK);
    fr_statement *jump = take_keyword(p, breaks ? FR_STATEMENT_BREAK : FR_STATEMENT_CONTINUE);
    if (!p->loop_depth && !(breaks && p->innermost_switch))
        fr__refuse(p->t, jump->place, "%s",
                   breaks ? "'break' statement not in loop or switch statement"
                          : "'continue' statement not in loop statement");
    fr__expect_semicolon(p, breaks ? "break statement" : "continue statement");
    return jump;
}

/* `list` gets a void expression that is returned. */
static fr_statement *parse_return(fr_parser *p, fr_statement_list *list)
{
    const fr_function_tree *function = &p->function->tree;
    fr_statement *statement = take_keyword(p, FR_STATEMENT_RETURN);
    bool is_void = function->result->kind == FR_TYPE_VOID;
    fr_place place = p->token->place;
    if (fr__accept_symbol(p, ';')) {
        if (!is_void)
            fr__refuse(p->t, statement->place, "non-void function '%s' should return a value",
                       function->name);
    } else if (is_void) {
        parse_expression_statement(p, list);
        if (list->last->value->type->kind != FR_TYPE_VOID)
            fr__refuse(p->t, statement->place, "void function '%s' should not return a value",
                       function->name);
    } else {
        statement->value =
            fr__convert_as(p->t, fr__parse_expression(p), function->result, "converting", place);
        fr__expect_semicolon(p, "return statement");
    }
    return statement;
}

/* Other labels than those of a switch are harmless without goto. Gives whether there were any. */
static bool parse_labels(fr_parser *p, fr_statement_list *list)
{
    for (const fr_token *first = p->token;;) {
        if (fr__comes_next(p, FR_SYMBOL_CASE) || fr__comes_next(p, FR_SYMBOL_DEFAULT)) {
            fr__append_statement(list, parse_case(p));
        } else if (fr__is_identifier(p->token) && fr__symbol_of(p->token + 1) == ':') {
            p->token += 2;
        } else {
            return p->token != first;
        }
    }
}

/* item = label* attribute* (declaration | statement) */
static void parse_item(fr_parser *p, fr_statement_list *list, bool may_declare)
{
    if (parse_labels(p, list) && may_declare && fr__comes_next(p, '}')) return;
    fr_attributes attributes = {0};
    fr__parse_attributes(p, &attributes);
    fr_statement *statement;
    switch (fr__symbol_of(p->token)) {
    case '{': statement = parse_inner(p); break;
    case FR_SYMBOL_IF: statement = parse_if(p); break;
    case FR_SYMBOL_SWITCH: statement = parse_switch(p); break;
    case FR_SYMBOL_FOR:
    case FR_SYMBOL_WHILE:
    case FR_SYMBOL_DO: statement = parse_loop(p, attributes.unroll); break;
    case FR_SYMBOL_BREAK:
    case FR_SYMBOL_CONTINUE: statement = parse_jump(p); break;
    case FR_SYMBOL_RETURN: statement = parse_return(p, list); break;
    default:
        if (may_declare && fr__starts_declaration(p->token))
            fr__parse_declaration(p, list);
        else
            parse_expression_statement(p, list);
        return;
    }
    fr__append_statement(list, statement);
}
