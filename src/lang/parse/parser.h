/* The parser's state, and the parts of it that read tokens. It checks as it reads, in one pass. */
#ifndef FR_LANG_PARSE_PARSER_H
#define FR_LANG_PARSE_PARSER_H

#include "lang/parse/check.h"
#include "lang/parse/symbols.h"

/* What a name means in a scope. */
typedef struct fr_binding {
    enum {
        FR_BOUND_VARIABLE,
        FR_BOUND_FUNCTION,
        FR_BOUND_CONSTANT,
        FR_BOUND_TYPEDEF,
        FR_BOUND_TAG,
    } kind;
    int scope;
    struct fr_binding **slot, *hidden, *earlier;
    union {
        fr_variable *variable;
        struct fr_declared_function *function;
        const fr_expr *constant;
        const fr_type *type;
    };
    bool has_body; /* Of a tag. */
} fr_binding;

/* A function, with its place in the graph of calls. */
typedef struct fr_declared_function {
    fr_function_tree tree;
    struct fr_call_site {
        struct fr_declared_function *callee;
        fr_place place;
    } * calls;
    size_t call_count;
    int height; /* Of the calls below it, itself included: 0 until it is known, -1 meanwhile. */
} fr_declared_function;

typedef struct {
    fr_translation *t;
    const fr_token *token; /* The next one. */
    size_t arena_limit;
    fr_module *module;

    fr_binding *bindings; /* The latest. */
    int scope;
    fr_declared_function **functions;
    size_t function_count;
    const fr_expr **early_uses; /* Of extern variables that were not yet defined. */
    size_t early_use_count;
    int64_t constant_bytes;
    size_t override_steps; /* Spent on designators that go backwards. */

    fr_declared_function *function; /* The one whose body this is in, or NULL. */
    fr_statement *innermost_switch;
    int loop_depth, chain_length;
    int unevaluated; /* How many sizeofs this is within. */
} fr_parser;

/* ---- symbols.c */

/* Gives keywords and punctuators their fr_symbol. */
void fr__learn_symbols(fr_translation *t);

static inline int fr__symbol_of(const fr_token *token)
{
    return token->name->keyword;
}

static inline bool fr__is_identifier(const fr_token *token)
{
    return token->kind == FR_TOKEN_WORD && !fr__symbol_of(token);
}

static inline bool fr__comes_next(const fr_parser *p, int symbol)
{
    return fr__symbol_of(p->token) == symbol;
}

/* Never goes past the END. */
const fr_token *fr__take_token(fr_parser *p);
bool fr__accept_symbol(fr_parser *p, int symbol);
void fr__expect_symbol(fr_parser *p, char symbol);
const fr_token *fr__expect_identifier(fr_parser *p);

/* `after` is such as "expression". */
void fr__expect_semicolon(fr_parser *p, const char *after);

/* Refuses the next token: as what the language leaves out, or else because `wanted` is missing. */
_Noreturn void fr__refuse_token(fr_parser *p, const char *wanted);

/* ---- scope.c */

enum { FR_FILE_SCOPE = 1 }; /* OpenCL C's own names lie outside it. */

void fr__open_scope(fr_parser *p);
void fr__close_scope(fr_parser *p);

/* `slot` is a name's `meaning` or `tag`. */
fr_binding *fr__bind_slot(fr_parser *p, fr_binding **slot, int kind);

/* What `name` means, if it got that meaning in this very scope. */
fr_binding *fr__bound_here(const fr_parser *p, const fr_name *name);

/* Refuses a second meaning in one scope. */
fr_binding *fr__bind_name(fr_parser *p, fr_name *name, fr_place place, int kind);

void fr__bind_standard_names(fr_parser *p);

/* ---- attributes.c */

typedef struct {
    bool is_packed;
    uint16_t alignment, unroll;
    int lanes; /* From ext_vector_type. */
    uint32_t required_group[3];
} fr_attributes;

/* Adds those that come next, if any do. */
void fr__parse_attributes(fr_parser *p, fr_attributes *attributes);

/* ---- specifiers.c */

typedef struct {
    fr_address_space space;
    bool has_space, is_const, is_volatile;
} fr_qualifiers;

typedef struct {
    const fr_type *type;
    bool is_typedef, is_static, is_extern, is_kernel;
    fr_attributes attributes;
} fr_specifiers;

bool fr__starts_specifiers(const fr_token *token);
bool fr__accept_qualifier(fr_parser *p, fr_qualifiers *qualifiers);

/* Storage classes and the like are refused unless it `is_declaration`. */
fr_specifiers fr__parse_specifiers(fr_parser *p, bool is_declaration);

/* ---- tags.c */

/* From the `struct`, `union` or `enum`. */
const fr_type *fr__parse_tagged_type(fr_parser *p);

/* ---- declarators.c */

typedef struct fr_declarator {
    fr_name *name; /* NULL in an abstract one. */
    fr_place place;
    const fr_type *type; /* A function's is its result. */
    bool is_function, is_variadic;
    struct fr_declarator *parameters;
    size_t parameter_count;
    fr_attributes attributes; /* With those of the specifiers. */
} fr_declarator;

fr_declarator fr__parse_declarator(fr_parser *p, const fr_specifiers *specifiers);
const fr_type *fr__parse_type_name(fr_parser *p);

/* ---- initialisers.c */

/* Completes `*type` if it is an array of unknown length. */
const fr_initialiser *fr__parse_initialiser(fr_parser *p, const fr_type **type);

/* ---- variables.c */

fr_variable *fr__new_variable(fr_parser *p, const char *name, fr_place place, const fr_type *type);

/* Refuses a variable whose type cannot be stored in its space, and counts constant memory. */
void fr__reserve_storage(fr_parser *p, const fr_variable *variable);

/* With its initialiser. Gives the DECLARE of a private one, and otherwise NULL. */
fr_statement *fr__parse_variable(fr_parser *p, const fr_specifiers *specifiers,
                                 const fr_declarator *declarator);

/* ---- functions.c */

/* Looks ahead, so that a prototype hides a built-in function only if a definition follows. */
void fr__note_definitions(fr_parser *p);

/* With its body, if one comes next, and then it returns true. */
bool fr__parse_function(fr_parser *p, const fr_specifiers *specifiers,
                        const fr_declarator *declarator);

/* From the parenthesis. */
const fr_expr *fr__parse_call(fr_parser *p, const fr_token *name);

/* Refuses recursion, and calls of functions that were never defined. */
void fr__check_call_graph(fr_parser *p);

/* ---- statements.c */

/* A LIST that is being made. */
typedef struct {
    fr_statement *list, *last;
} fr_statement_list;

fr_statement *fr__new_statement(fr_parser *p, fr_statement_kind kind, fr_place place);
void fr__append_statement(fr_statement_list *list, fr_statement *statement);

/* From the brace. The caller opens the scope. */
fr_statement *fr__parse_block(fr_parser *p);

/* ---- module.c */

bool fr__starts_declaration(const fr_token *token);

/* `list` gets what has to be run; it is NULL outside functions. */
void fr__parse_declaration(fr_parser *p, fr_statement_list *list);

/* ---- primaries.c */

/* The name of the variables that hold string literals. */
extern const char fr__string_literal_name[];

const fr_expr *fr__parse_primary(fr_parser *p);

/* From the brace. */
const fr_expr *fr__parse_compound_literal(fr_parser *p, const fr_type *type, fr_place place);

/* ---- expressions.c. These give objects as they are, and arrays as arrays. */

const fr_expr *fr__parse_expression(fr_parser *p);
const fr_expr *fr__parse_assignment(fr_parser *p);

/* From the parenthesis. Gives values. */
const fr_expr **fr__parse_arguments(fr_parser *p, size_t *count);

/* An integer constant expression, as a CONSTANT. `otherwise`, if not NULL, is the refusal. */
const fr_expr *fr__parse_integer(fr_parser *p, const char *otherwise);

/* The same, which is refused unless it lies within these bounds. `what` is such as "alignment". */
int64_t fr__parse_bounded(fr_parser *p, const char *what, int64_t least, int64_t most);

#endif
