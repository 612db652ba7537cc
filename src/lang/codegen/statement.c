/* Statements to regions. What follows a jump in its list cannot be reached, and is left out. */
#include "lang/codegen/state.h"

static const fr_statement *next_within(const fr_statement *outer, const fr_statement *inner)
{
    return outer->kind == FR_STATEMENT_LIST ? inner->next : NULL;
}

size_t fr__count_statements(fr_codegen *g, const fr_statement *statement, fr_statement_kind kind)
{
    size_t count = 0;
    for (const fr_statement *at = statement; at; at = at->otherwise) {
        fr__take_step(g, at->place);
        count += at->kind == kind;
        if (at->kind == FR_STATEMENT_LOOP && kind == FR_STATEMENT_CONTINUE) continue;
        if (at->kind == FR_STATEMENT_SWITCH && kind == FR_STATEMENT_CASE) continue;
        for (const fr_statement *inner = at->body; inner; inner = next_within(at, inner))
            count += fr__count_statements(g, inner, kind);
    }
    return count;
}

/* The kind of its last statement, looking into lists. */
static fr_statement_kind last_kind(fr_codegen *g, const fr_statement *statement)
{
    while (statement->kind == FR_STATEMENT_LIST && statement->body)
        for (statement = statement->body; statement->next; statement = statement->next)
            fr__take_step(g, statement->place);
    return statement->kind;
}

static bool ends_in_jump(fr_codegen *g, const fr_statement *statement)
{
    fr_statement_kind kind = last_kind(g, statement);
    return kind == FR_STATEMENT_BREAK || kind == FR_STATEMENT_CONTINUE ||
           kind == FR_STATEMENT_RETURN;
}

/* Nothing follows a jump in its region, so a block's own last statement need not leave it. */
static void jump(fr_codegen *g, fr_value region)
{
    bool is_at_end = region == g->b->region && fr__ir_at(g->b, region)->op == FR_OP_BLOCK;
    if (region && !is_at_end) fr__ir_leave(g->b, region);
}

/* A chain of `else if` shares one block, and needs none if its branches all jump away. */
static bool generate_if(fr_codegen *g, const fr_statement *statement)
{
    bool needs_block = false;
    for (const fr_statement *at = statement; at->otherwise && !needs_block; at = at->otherwise)
        needs_block = !ends_in_jump(g, at->body);
    fr_value block = needs_block ? fr__open_region(g, FR_OP_BLOCK, 0) : 0;

    for (; statement && statement->kind == FR_STATEMENT_IF; statement = statement->otherwise) {
        fr__open_region(g, FR_OP_IF, fr__generate_condition(g, statement->value));
        if (fr__generate_statement(g, statement->body) && statement->otherwise)
            fr__ir_leave(g->b, block);
        fr__end_region(g);
    }
    bool goes_on = !statement || fr__generate_statement(g, statement);
    if (needs_block) fr__end_region(g);
    return goes_on || needs_block;
}

/* Each operand of && leaves by itself, which needs no cell and tells later passes the most. */
static void leave_unless(fr_codegen *g, const fr_expr *test, fr_value loop)
{
    fr__take_step(g, test->place);
    const fr_expr *inner = test->kind == FR_EXPR_CONVERT ? test->left : test;
    if (inner->kind == FR_EXPR_LOGICAL && inner->op == FR_OP_AND) {
        leave_unless(g, inner->left, loop);
        leave_unless(g, inner->right, loop);
    } else {
        fr__ir_leave_if(g->b, fr__opposite(g->b, fr__generate_condition(g, test)), loop);
    }
}

static bool generate_turn(fr_codegen *g, const fr_statement *loop, bool holds_labels)
{
    bool continues = fr__count_statements(g, loop->body, FR_STATEMENT_CONTINUE) > 0, goes_on = true;
    if (continues) g->state->exits.on_continue = fr__open_region(g, FR_OP_BLOCK, 0);
    if (holds_labels)
        fr__generate_labelled(g, loop->body);
    else
        goes_on = fr__generate_statement(g, loop->body);
    if (continues) fr__end_region(g);
    return goes_on || continues;
}

void fr__generate_loop(fr_codegen *g, const fr_statement *loop, fr_value is_running)
{
    fr_exits outer = g->state->exits;
    int64_t test;
    bool runs_once = loop->tests_last && fr__integer_value(loop->value, &test) && !test;
    fr_value region =
        runs_once ? fr__open_region(g, FR_OP_BLOCK, 0) : fr__open_repeat(g, loop->unroll);
    g->state->exits.on_break = region;

    if (loop->value && !loop->tests_last) {
        if (is_running) fr__open_region(g, FR_OP_IF, fr__ir_get(g->b, is_running));
        leave_unless(g, loop->value, region);
        if (is_running) fr__end_region(g);
    }
    if (generate_turn(g, loop, is_running != 0) && !runs_once) {
        if (loop->step) fr__generate_value(g, loop->step);
        if (loop->value && loop->tests_last) leave_unless(g, loop->value, region);
    }
    fr__end_region(g);
    g->state->exits = outer;
}

static FR_OWN_FRAME void generate_return(fr_codegen *g, const fr_statement *statement)
{
    if (statement->value) {
        fr_operand value = fr__generate_value(g, statement->value);
        fr__store_object(g, g->state->exits.result, &value, statement->place);
    }
    jump(g, g->state->exits.on_return);
}

bool fr__generate_statement(fr_codegen *g, const fr_statement *statement)
{
    fr__take_step(g, statement->place);
    const struct fr_temporary *mark = g->state->taken;
    bool goes_on = true;
    switch (statement->kind) {
    case FR_STATEMENT_LIST:
        for (const fr_statement *inner = statement->body; inner && goes_on; inner = inner->next)
            goes_on = fr__generate_statement(g, inner);
        break;
    case FR_STATEMENT_EXPRESSION: fr__generate_value(g, statement->value); break;
    case FR_STATEMENT_DECLARE:
        fr__declare_variable(g, statement->variable, statement->initialiser);
        break;
    case FR_STATEMENT_IF: goes_on = generate_if(g, statement); break;
    case FR_STATEMENT_LOOP: fr__generate_loop(g, statement, 0); break;
    case FR_STATEMENT_SWITCH: fr__generate_switch(g, statement); break;
    case FR_STATEMENT_CASE: break;
    case FR_STATEMENT_BREAK: jump(g, g->state->exits.on_break); return false;
    case FR_STATEMENT_CONTINUE: jump(g, g->state->exits.on_continue); return false;
    case FR_STATEMENT_RETURN:
        generate_return(g, statement);
        goes_on = false;
        break;
    }
    fr__release_temporaries(g, mark);
    return goes_on;
}

fr_operand fr__generate_body(fr_codegen *g, const fr_function_tree *function)
{
    size_t final_returns = last_kind(g, function->body) == FR_STATEMENT_RETURN;
    bool returns_early =
        fr__count_statements(g, function->body, FR_STATEMENT_RETURN) > final_returns;
    fr_object result = fr__temporary_object(g, function->result, returns_early);
    fr_exits outer = g->state->exits;
    g->state->exits = (fr_exits){
        .on_return = returns_early ? fr__open_region(g, FR_OP_BLOCK, 0) : 0,
        .result = &result,
    };
    fr__generate_statement(g, function->body);
    if (returns_early) fr__end_region(g);
    g->state->exits = outer;
    return fr__load_object(g, &result, function->place);
}
