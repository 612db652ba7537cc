/* What the parts of the code generator share. */
#ifndef FR_LANG_CODEGEN_STATE_H
#define FR_LANG_CODEGEN_STATE_H

#include "lang/codegen/kernel.h"

/* Keeps a function's locals out of its caller's frame, which may be on the stack thousands of
 * times.
 */
#define FR_OWN_FRAME __attribute__((noinline))

/* A pointer in memory is its offset, with its reference in the low bits. */
enum { FR_REFERENCE_BITS = 20, FR_UNSET_REFERENCE = (1 << FR_REFERENCE_BITS) - 1 };
_Static_assert(2 * FR_MAX_INSTRUCTIONS < FR_UNSET_REFERENCE, "every label fits");

/* Where something lies in memory. */
typedef struct {
    fr_value reference, offset;
    fr_address_space space;
    bool is_volatile;
    int64_t alignment;     /* What the offset can be taken to be a multiple of. */
    int64_t element_bytes; /* As in fr_site. */
} fr_location;

typedef enum { FR_IN_VALUES, FR_IN_CELLS, FR_IN_MEMORY } fr_residence;

/* Something that can be loaded and stored. A cell is a VARIABLE of the IR. */
typedef struct {
    const fr_type *type;
    fr_residence residence;
    /* A value or a cell for each lane, or for each half of a pointer. In memory, each lane's number
     * there, counted from 1. Padding is 0. */
    fr_value parts[FR_MAX_LANES];
    int part_count;
    fr_value chosen_lane; /* If not 0, the object is only the part that this int64 numbers. */
    fr_location location;
} fr_object;

static inline bool fr__is_aggregate(const fr_type *type)
{
    return type->kind == FR_TYPE_ARRAY || type->kind == FR_TYPE_RECORD;
}

/* How many values make up a number or a pointer. */
static inline int fr__part_count_of(const fr_type *type)
{
    return type->kind == FR_TYPE_POINTER ? 2 : type->lanes;
}

/* Where jumps go from the statement in hand: regions to leave. */
typedef struct {
    fr_value on_break, on_continue, on_return;
    fr_object *result;
    struct fr_selection *selection; /* Of the nearest switch. */
} fr_exits;

struct fr_codegen_state {
    fr_place place; /* Of what was last begun. */
    int64_t steps;
    uintptr_t stack_base;
    int open_regions;

    struct fr_home **homes; /* By variable. */
    struct fr_temporary *taken, *spare;
    int64_t private_bytes;
    fr_text *tables; /* The kernel's data. */

    fr_exits exits;
    struct fr_assignment *assignment; /* The one that an OLD belongs to. */
};

/* ---- kernel.c */

/* Accounts for some work at `place`, and refuses a kernel that has passed a limit. */
void fr__take_step(fr_codegen *g, fr_place place);

/* As fr__ir_open, fr__ir_repeat and fr__ir_end, within a limit. */
fr_value fr__open_region(fr_codegen *g, fr_op op, fr_value condition);
fr_value fr__open_repeat(fr_codegen *g, uint16_t unroll);
void fr__end_region(fr_codegen *g);

/* Refuses double, if the device lacks it. */
void fr__require_supported(fr_codegen *g, const fr_type *type, fr_place place);

/* ---- storage.c */

/* Labels a BUFFER, LOCAL_BUFFER, PRIVATE_BUFFER or TABLE, and adds it. */
fr_value fr__add_buffer(fr_codegen *g, fr_instruction buffer, fr_label label);
fr_value fr__add_local_buffer(fr_codegen *g, const fr_variable *variable, uint64_t bytes);
fr_value fr__reference_to(fr_codegen *g, fr_value buffer);

fr_object fr__variable_object(fr_codegen *g, const fr_variable *variable);

/* Begins the life of a private variable, with an initialiser or NULL; or with a value. */
void fr__declare_variable(fr_codegen *g, const fr_variable *variable,
                          const fr_initialiser *initialiser);
void fr__bind_variable(fr_codegen *g, const fr_variable *variable, const fr_operand *value);

/* Makes a variable last as long as the current region, though it is declared in an inner one. */
void fr__declare_ahead(fr_codegen *g, const fr_variable *variable);

/* Room for a value of any type, until the statement ends. Unless it `is_set_within` an inner
 * region, a number or pointer needs no cells. */
fr_object fr__temporary_object(fr_codegen *g, const fr_type *type, bool is_set_within);

/* Ends the lives of those made since `mark` was the state's `taken`. */
void fr__release_temporaries(fr_codegen *g, const struct fr_temporary *mark);

/* ---- object.c */

fr_object fr__object_at(const fr_type *type, fr_location location);
fr_object fr__object_of_values(const fr_operand *value);

/* What lies `offset` bytes into an object in memory. */
fr_object fr__object_within(fr_codegen *g, const fr_object *whole, const fr_type *type,
                            int64_t offset);

/* Evaluates an expression, and leaves it unread if it is an object. */
fr_object fr__generate_object(fr_codegen *g, const fr_expr *expr);

fr_operand fr__load_object(fr_codegen *g, const fr_object *object, fr_place place);
void fr__store_object(fr_codegen *g, fr_object *object, const fr_operand *value, fr_place place);

/* ---- memory.c */

/* Of an object of type `target`, which `pointer` points to. */
fr_location fr__location_of(const fr_operand *pointer, const fr_type *target);

/* The lanes whose bits are set in `mask`. */
void fr__read_numbers(fr_codegen *g, const fr_location *at, fr_dtype dtype, unsigned mask,
                      fr_value *lanes, fr_place place);
void fr__write_numbers(fr_codegen *g, const fr_location *at, fr_dtype dtype, unsigned mask,
                       const fr_value *lanes, fr_place place);

/* Copies an array or a record, or clears it if `from` is NULL. */
void fr__copy_memory(fr_codegen *g, const fr_location *to, const fr_location *from,
                     const fr_type *type, fr_place place);

/* The size of the scalar at this offset of an object, or less if it is not aligned; 1 for padding.
 */
int64_t fr__scalar_size_at(fr_codegen *g, const fr_type *type, int64_t offset);

/* The number of type `dtype` that begins at this byte of an unsigned `word`. */
fr_value fr__part_of_word(fr_ir_builder *b, fr_value word, int64_t byte, fr_dtype dtype);

/* ---- expression.c and choice.c */

fr_value fr__generate_condition(fr_codegen *g, const fr_expr *expr);
fr_value fr__opposite(fr_ir_builder *b, fr_value condition);

/* A LOGICAL of scalars, and any CHOICE. */
fr_operand fr__generate_logical(fr_codegen *g, const fr_expr *expr);
fr_operand fr__generate_choice(fr_codegen *g, const fr_expr *expr);

/* ---- statement.c and switch.c. Those that give a bool say whether control goes on after. */

bool fr__generate_statement(fr_codegen *g, const fr_statement *statement);

/* If `is_running` is not 0, the loop holds labels, and that cell says whether one has been met. */
void fr__generate_loop(fr_codegen *g, const fr_statement *loop, fr_value is_running);

/* The body of a function whose parameters are bound. */
fr_operand fr__generate_body(fr_codegen *g, const fr_function_tree *function);

/* How many RETURN, CONTINUE or CASE statements it holds that belong to something around it. */
size_t fr__count_statements(fr_codegen *g, const fr_statement *statement, fr_statement_kind kind);

void fr__generate_switch(fr_codegen *g, const fr_statement *statement);

/* A statement within a switch, which may be entered at a label that it holds. */
void fr__generate_labelled(fr_codegen *g, const fr_statement *statement);

#endif
