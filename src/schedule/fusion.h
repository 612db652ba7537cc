/* A fusion is the terms of one kernel, each at the indices where the kernel needs it.
 *
 * The term that starts it, its root, gives it a loop variable for each axis. Pushing those indices
 * back through the root's producers makes the uses. Once a reduction is fused in, the root's
 * variables are split into rows and columns: a team of items takes each row, and sweeps over one
 * space of columns after another, to reduce or to store. Sets of variables are bit masks. */
#ifndef FR_SCHEDULE_FUSION_H
#define FR_SCHEDULE_FUSION_H

#include "schedule/form.h"
#include "schedule/lower/element.h"

enum { FR_MAX_VARIABLES = 64, FR_MAX_SPACES = 6, FR_MAX_OUTPUTS = 8 };

typedef struct fr_use {
    fr_term *term;
    struct fr_fusion *fusion;
    const fr_form **index; /* For each axis. */
    uint64_t variables;
    double repeats;       /* How often the kernel may compute it. */
    int nesting;          /* Sequential reductions around it. */
    bool holds_arguments; /* It is its term's first in the fusion. */
    struct fr_use *next_of_term;
    struct fr_use *next_in_fusion; /* Inputs before their consumers. */

    bool is_loaded;
    struct fr_use *in[FR_MAX_INPUTS];
    /* A load's address, in parts of an element; or the position along an iota, a concatenation, a
     * gather's axis, a reduction's axes, or the runs of a scan. */
    const fr_form *form;
    int *loops, loop_count; /* A sequential reduction's variables, outermost first. */
    int space;              /* A cooperative reduction's, or a scan's. */

    /* Lowering's. */
    int stage;        /* Cooperative reductions that must finish, one after another, to get it. */
    uint64_t sweeps;  /* The stages that need it, as bits. */
    fr_element value; /* As of `time`. */
    uint64_t time;
    struct fr_use *caller;
    fr_element *results; /* A cooperative reduction's, for each row of an item. */
    struct fr_loop_memo *memos;
} fr_use;

typedef struct {
    uint64_t variables; /* Row-major in the order of their numbers. */
    int64_t chunk;      /* If not 0, a row is only the run of columns that variable 0 picks. */
    bool is_ordered;    /* Columns must be taken in row-major order. */
} fr_space;

typedef struct {
    fr_term *term;
    fr_use *value;
    const fr_form *address;
    uint64_t variables;    /* It stores once for each of their values. */
    fr_use *indices;       /* A scatter's, */
    const fr_form *lookup; /* and the position that they give. */
} fr_output;

typedef struct fr_fusion {
    fr_term *root;
    int position; /* The root's. Fusions are launched in this order, unless they merge. */
    struct fr_fusion *next;
    int step; /* FR_NONE if it turned out to need no launch. */
    uint32_t groups;
    double work; /* In additions; an estimate. */

    int64_t extents[FR_MAX_VARIABLES];
    int variable_count;
    uint64_t root_variables, sequential_variables;
    bool has_rows;
    uint64_t row_variables; /* All the root's, until it has rows. */
    fr_space spaces[FR_MAX_SPACES];
    int space_count;
    const fr_term *first_cooperative;
    bool needs_single_item;

    fr_use *product; /* A matrix product that it computes first, as if loaded; or NULL. */
    const fr_term
        *bias; /* If the library computes that: the row that it adds, which is all else. */
    fr_use *uses;
    fr_output outputs[FR_MAX_OUTPUTS];
    int output_count;
    int outputs_promised; /* To its root and the root's siblings, with the results on their way. */
    int operations;
    int arguments; /* At most this many, counting the uses that are not yet placed. */
    uint64_t sources;

    int report_region; /* A custom kernel's own; or FR_NONE, for an offset in the checks'. */
    uint64_t report_offset;
} fr_fusion;

/* The matrix product that the fusion is, or computes first; or NULL. */
static inline const fr_term *fr__product_of(const fr_fusion *fusion)
{
    return fusion->product ? fusion->product->term : fusion->root->product ? fusion->root : NULL;
}

/* Takes the lowest variable out of a set that is not empty. */
static inline int fr__pop_variable(uint64_t *variables)
{
    int variable = __builtin_ctzll(*variables);
    *variables &= *variables - 1;
    return variable;
}

int64_t fr__extent_of(const fr_fusion *fusion, uint64_t variables);

/* Starts a fusion that stores `root`. */
fr_fusion *fr__fusion_new(fr_scheduler *s, fr_term *root);

/* The term's use in the fusion at this position, if it has exactly one there; else NULL. */
fr_use *fr__only_use(const fr_term *term, int position);

/* Whether the term's axes longer than 1 have the extents of these variables, in order. */
bool fr__has_extents(const fr_term *term, const fr_fusion *fusion, uint64_t variables);

/* A use of such a term, with those variables as its indices. */
fr_use *fr__use_over(fr_scheduler *s, fr_fusion *fusion, fr_term *term, uint64_t variables);

/* Whether the use reaches each element exactly once as its variables range. */
bool fr__is_one_to_one(fr_scheduler *s, const fr_use *use);

/* Makes the use's kernel store its term. */
void fr__add_output(fr_scheduler *s, fr_use *use);

/* Makes these of the root's variables the rows, and the rest the first space of columns. */
void fr__set_rows(fr_fusion *fusion, uint64_t variables);

/* The two ways to place a use: read the term from memory, or compute it from uses of its inputs. */
void fr__load_use(fr_scheduler *s, fr_use *use);
void fr__expand_use(fr_scheduler *s, fr_use *use);

/* The most that expanding the term adds to a fusion's `arguments`. */
int fr__arguments_to_expand(const fr_term *term);

/* Sets `settled` in the kernel that has just been written for the fusion. */
void fr__mark_settled(const fr_scheduler *s, const fr_fusion *fusion, const fr_step *step,
                      fr_ir *ir);

/* From explain.c: what a term does, and what a fusion launches and stores, in words; and how many
 * fusions, from this one on, one launch does. */
void fr__describe_work(const fr_term *term, fr_text *text);
void fr__describe_fusion(const fr_plan *plan, const fr_fusion *fusion, fr_text *text);
int fr__members_from(const fr_plan *plan, const fr_fusion *first);

#endif
