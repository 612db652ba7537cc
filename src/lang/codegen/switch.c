/* A switch runs through its body in order, passing over statements until it meets the label that
 * matches. So its regions stand side by side, however many cases it has, and a label may lie within
 * an inner statement. */
#include "lang/codegen/state.h"

typedef struct fr_selection {
    const fr_statement *statement;
    fr_value value;
    fr_value is_default; /* No other label matches. */
    fr_value is_running; /* A cell: the label that matches has been met. */
    size_t labels_met;
} selection;

static fr_value either(fr_ir_builder *b, fr_value p, fr_value q)
{
    return fr__ir_binary(b, FR_OP_OR, p, q);
}

/* Whether one of the next `count` labels matches. */
static fr_value matches_next(fr_codegen *g, const selection *s, size_t count)
{
    fr_ir_builder *b = g->b;
    fr_value any = 0;
    for (size_t i = 0; i < count; i++) {
        const fr_statement *label = s->statement->cases[s->labels_met + i];
        fr__take_step(g, label->place);
        fr_value matches = s->is_default;
        if (!label->is_default) matches = fr__ir_with(b, FR_OP_EQ, s->value, (int64_t)label->bits);
        any = any ? either(b, any, matches) : matches;
    }
    return any ? any : fr__ir_integer(b, FR_BOOL, false);
}

static size_t count_labels(fr_codegen *g, const fr_statement *statement)
{
    return fr__count_statements(g, statement, FR_STATEMENT_CASE);
}

/* A variable's scope may reach past the next label. */
static void declare_ahead(fr_codegen *g, const fr_statement *statement)
{
    if (statement->kind == FR_STATEMENT_DECLARE) fr__declare_ahead(g, statement->variable);
    if (statement->kind != FR_STATEMENT_LIST) return;
    for (const fr_statement *inner = statement->body; inner; inner = inner->next) {
        fr__take_step(g, inner->place);
        declare_ahead(g, inner);
    }
}

/* The statements from `first` up to `end`, which hold no label. */
static void generate_run(fr_codegen *g, const selection *s, const fr_statement *first,
                         const fr_statement *end)
{
    for (const fr_statement *at = first; at != end; at = at->next)
        declare_ahead(g, at);
    fr__open_region(g, FR_OP_IF, fr__ir_get(g->b, s->is_running));
    bool goes_on = true;
    for (const fr_statement *at = first; at != end && goes_on; at = at->next)
        goes_on = fr__generate_statement(g, at);
    fr__end_region(g);
    /* It is false already, but now the next case is seen to depend on its own label alone. */
    if (!goes_on) fr__ir_set(g->b, s->is_running, fr__ir_integer(g->b, FR_BOOL, false));
}

static void generate_labelled_list(fr_codegen *g, const selection *s, const fr_statement *at)
{
    while (at) {
        const fr_statement *labelled = at;
        while (labelled && !count_labels(g, labelled))
            labelled = labelled->next;
        if (labelled != at) generate_run(g, s, at, labelled);
        if (!labelled) return;
        fr__generate_labelled(g, labelled);
        at = labelled->next;
    }
}

static void generate_labelled_if(fr_codegen *g, const selection *s, const fr_statement *statement)
{
    fr_ir_builder *b = g->b;
    fr_value cell = fr__ir_variable(b, matches_next(g, s, count_labels(g, statement->body)));
    fr__open_region(g, FR_OP_IF, fr__ir_get(b, s->is_running));
    fr__ir_set(b, cell, fr__generate_condition(g, statement->value));
    fr__end_region(g);

    fr_value takes_body = fr__ir_get(b, cell);
    fr__open_region(g, FR_OP_IF, takes_body);
    fr__generate_labelled(g, statement->body);
    fr__end_region(g);
    if (!statement->otherwise) return;
    fr__open_region(g, FR_OP_IF, fr__opposite(b, takes_body));
    fr__generate_labelled(g, statement->otherwise);
    fr__end_region(g);
}

void fr__generate_labelled(fr_codegen *g, const fr_statement *statement)
{
    selection *s = g->state->exits.selection;
    size_t labels = count_labels(g, statement);
    if (!labels) {
        generate_run(g, s, statement, statement->next);
    } else if (statement->kind == FR_STATEMENT_LIST) {
        generate_labelled_list(g, s, statement->body);
    } else if (statement->kind == FR_STATEMENT_IF) {
        generate_labelled_if(g, s, statement);
    } else {
        fr_value is_running = fr__ir_get(g->b, s->is_running);
        fr_value enters = either(g->b, is_running, matches_next(g, s, labels));
        if (statement->kind == FR_STATEMENT_CASE) {
            fr__ir_set(g->b, s->is_running, enters);
            s->labels_met++;
            return;
        }
        fr__open_region(g, FR_OP_IF, enters);
        fr__generate_loop(g, statement, s->is_running);
        fr__end_region(g);
    }
}

void fr__generate_switch(fr_codegen *g, const fr_statement *statement)
{
    fr_ir_builder *b = g->b;
    fr_value no = fr__ir_integer(b, FR_BOOL, false);
    selection s = {statement, fr__generate_value(g, statement->value).lanes[0], .is_default = no};
    s.is_default = fr__opposite(b, matches_next(g, &s, statement->case_count));
    s.is_running = fr__ir_variable(b, no);

    fr_exits outer = g->state->exits;
    g->state->exits.selection = &s;
    g->state->exits.on_break = fr__open_region(g, FR_OP_BLOCK, 0);
    fr__generate_labelled(g, statement->body);
    fr__end_region(g);
    g->state->exits = outer;
}
