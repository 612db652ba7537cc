/* Functions: their declarations, their calls, and the graph of those. */
#include "lang/parse/parser.h"

#include "lang/builtin.h"

static int *is_defined_somewhere(fr_parser *p, const fr_name *name)
{
    return fr__note_about(p->t, p->module, (uintptr_t)name);
}

void fr__note_definitions(fr_parser *p)
{
    const fr_name *last_called = NULL;
    int64_t braces = 0, parentheses = 0;
    for (const fr_token *token = p->token; token->kind != FR_TOKEN_END; token++) {
        int symbol = fr__symbol_of(token);
        if (!braces && !parentheses) {
            if (fr__is_identifier(token) && fr__symbol_of(token + 1) == '(')
                last_called = token->name;
            if (symbol == '{' && last_called) *is_defined_somewhere(p, last_called) = true;
            if (symbol == '{' || symbol == ';' || symbol == '=') last_called = NULL;
        }
        braces += (symbol == '{') - (symbol == '}');
        parentheses += (symbol == '(') - (symbol == ')');
    }
}

static void check_kernel_parameter(fr_translation *t, const fr_declarator *parameter)
{
    const fr_type *type = parameter->type;
    if (type->kind != FR_TYPE_POINTER) {
        if (type->dtype == FR_BOOL)
            fr__refuse(t, parameter->place,
                       "'bool' cannot be used as the type of a kernel parameter");
        if (fr__holds_pointer(type))
            fr__refuse(t, parameter->place, "struct kernel parameters may not contain pointers");
    } else if (fr__innermost_element(type->target)->kind == FR_TYPE_POINTER) {
        fr__refuse(t, parameter->place,
                   "kernel parameter cannot be declared as a pointer to a pointer");
    } else if (type->target->space == FR_SPACE_PRIVATE) {
        fr__refuse(t, parameter->place,
                   "pointer arguments to kernel functions must reside in 'global', 'constant' or "
                   "'local' address space");
    }
}

static void check_signature(fr_translation *t, const fr_declarator *d, bool is_kernel)
{
    if (d->is_variadic) fr__refuse(t, d->place, "variadic functions are not allowed in OpenCL");
    if (d->type->kind == FR_TYPE_ARRAY || d->type->dtype == FR_FLOAT16)
        fr__refuse(t, d->place, "function cannot return type '%s'",
                   fr__spell_value_type(t, d->type));
    if (!is_kernel) return;
    if (d->type->kind != FR_TYPE_VOID) fr__refuse(t, d->place, "kernel must have void return type");
    for (size_t i = 0; i < d->parameter_count; i++)
        check_kernel_parameter(t, &d->parameters[i]);
}

static bool matches(const fr_function_tree *tree, const fr_declarator *d)
{
    if (tree->parameter_count != d->parameter_count) return false;
    for (size_t i = 0; i < d->parameter_count; i++)
        if (!fr__is_same_type(tree->parameters[i]->type, d->parameters[i].type)) return false;
    return fr__is_same_type(tree->result, d->type);
}

static void set_signature(fr_parser *p, fr_function_tree *tree, const fr_declarator *d)
{
    tree->name = d->name->text;
    tree->place = d->place;
    tree->result = fr__unqualified(p->t, d->type);
    tree->parameters = FR_ALLOT(p->t, fr_variable *, d->parameter_count);
    tree->parameter_count = d->parameter_count;
    for (size_t i = 0; i < d->parameter_count; i++) {
        const fr_declarator *parameter = &d->parameters[i];
        tree->parameters[i] = fr__new_variable(p, parameter->name ? parameter->name->text : "",
                                               parameter->place, parameter->type);
    }
}

/* Every declaration of a name, in whichever scope, is of one function. */
static fr_declared_function *find_function(fr_parser *p, const fr_declarator *d)
{
    int *number = fr__note_about(p->t, d->name, 0);
    if (!*number) {
        FR_PUSH(p->t, p->functions, p->function_count, FR_ALLOT(p->t, fr_declared_function, 1));
        *number = (int)p->function_count;
        set_signature(p, &p->functions[*number - 1]->tree, d);
    }
    fr_declared_function *function = p->functions[*number - 1];
    if (!matches(&function->tree, d))
        fr__refuse(p->t, d->place, "conflicting types for '%s'", d->name->text);
    const fr_binding *old = fr__bound_here(p, d->name);
    if (!old || old->kind != FR_BOUND_FUNCTION)
        fr__bind_name(p, d->name, d->place, FR_BOUND_FUNCTION)->function = function;
    return function;
}

static void check_result(fr_translation *t, const fr_function_tree *tree, fr_place place)
{
    if (tree->result->kind != FR_TYPE_VOID && !fr__is_complete(tree->result))
        fr__refuse(t, place, "'%s' has incomplete result type '%s'", tree->name,
                   fr__spell_type(t, tree->result));
}

static void define(fr_parser *p, fr_declared_function *function, const fr_declarator *d)
{
    fr_function_tree *tree = &function->tree;
    if (p->function) fr__refuse(p->t, p->token->place, "function definition is not allowed here");
    if (tree->body) fr__refuse(p->t, d->place, "redefinition of '%s'", tree->name);
    set_signature(p, tree, d);
    check_result(p->t, tree, d->place);
    fr__open_scope(p);
    for (size_t i = 0; i < d->parameter_count; i++) {
        fr_name *name = d->parameters[i].name;
        fr__reserve_storage(p, tree->parameters[i]);
        if (name)
            fr__bind_slot(p, &name->meaning, FR_BOUND_VARIABLE)->variable = tree->parameters[i];
    }
    p->function = function;
    tree->body = fr__parse_block(p);
    p->function = NULL;
    fr__close_scope(p);
    if (tree->is_kernel) FR_PUSH(p->t, p->module->kernels, p->module->kernel_count, tree);
}

bool fr__parse_function(fr_parser *p, const fr_specifiers *s, const fr_declarator *d)
{
    bool has_body = fr__comes_next(p, '{');
    if (!has_body && !*is_defined_somewhere(p, d->name) && fr__find_builtin(p->t, d->name))
        return false;
    fr_declared_function *function = find_function(p, d);
    fr_function_tree *tree = &function->tree;
    if (!tree->body) tree->is_kernel |= s->is_kernel;
    check_signature(p->t, d, tree->is_kernel);
    if (d->attributes.required_group[0])
        memcpy(tree->required_group, d->attributes.required_group, sizeof tree->required_group);
    if (has_body) define(p, function, d);
    return has_body;
}

static const fr_expr *call_function(fr_parser *p, fr_declared_function *callee, fr_place place,
                                    const fr_expr **arguments, size_t count)
{
    const fr_function_tree *tree = &callee->tree;
    size_t expected = tree->parameter_count;
    if (count != expected)
        fr__refuse(p->t, count < expected ? p->token[-1].place : arguments[expected]->place,
                   "too %s arguments to function call, expected %zu, have %zu",
                   count < expected ? "few" : "many", expected, count);
    check_result(p->t, tree, place);
    for (size_t i = 0; i < count; i++)
        arguments[i] = fr__convert_implicitly(p->t, arguments[i], tree->parameters[i]->type);
    if (p->function && !p->unevaluated)
        FR_PUSH(p->t, p->function->calls, p->function->call_count, {callee, place});
    fr_expr *call = fr__new_expr(p->t, FR_EXPR_CALL, tree->result, place);
    call->function = tree;
    call->arguments = arguments;
    call->argument_count = count;
    return fr__finish_expr(p->t, call);
}

const fr_expr *fr__parse_call(fr_parser *p, const fr_token *name)
{
    const fr_binding *binding = name->name->meaning;
    const fr_builtin *builtin = binding ? NULL : fr__find_builtin(p->t, name->name);
    if (!binding && !builtin)
        fr__refuse(p->t, name->place, "use of undeclared function '%s'", name->name->text);
    size_t count;
    const fr_expr **arguments = fr__parse_arguments(p, &count);
    if (builtin) return fr__call_builtin(p->t, builtin, name->place, arguments, count);
    return call_function(p, binding->function, name->place, arguments, count);
}

static void measure_calls(fr_translation *t, fr_declared_function *function, int depth)
{
    int height = 1;
    function->height = -1;
    for (size_t i = 0; i < function->call_count; i++) {
        fr_declared_function *callee = function->calls[i].callee;
        fr_place place = function->calls[i].place;
        if (!callee->tree.body)
            fr__refuse(t, place, "function '%s' is called but never defined", callee->tree.name);
        if (callee->height < 0)
            fr__refuse(t, place, "recursive call of '%s': recursion is not allowed in OpenCL",
                       callee->tree.name);
        if (depth + fr__greater(callee->height, 1) > FR_MAX_NESTING)
            fr__refuse_as(t, FR_ERROR_LIMIT, place, "calls are nested past the limit of %d",
                          FR_MAX_NESTING);
        if (!callee->height) measure_calls(t, callee, depth + 1);
        height = (int)fr__greater(height, callee->height + 1);
    }
    function->height = height;
}

void fr__check_call_graph(fr_parser *p)
{
    for (size_t i = 0; i < p->function_count; i++)
        if (!p->functions[i]->height) measure_calls(p->t, p->functions[i], 1);
}
