/* Lowering a fusion: the values of its uses, given what its variables are bound to now. */
#ifndef FR_SCHEDULE_LOWER_LOWER_H
#define FR_SCHEDULE_LOWER_LOWER_H

#include "schedule/lower/writer.h"
#include "schedule/tiling/tiling.h"

typedef struct {
    fr_writer w;
    const fr_fusion *fusion;
    fr_index_value bound[FR_MAX_VARIABLES];
    /* A value is good until a variable that it depends on is bound anew. */
    uint64_t bound_at[FR_MAX_VARIABLES];
    uint64_t began_at;
    int row; /* Which of this item's rows the variables stand for. */
} fr_lowering;

void fr__bind(fr_lowering *l, int variable, fr_index_value value);

/* Whether these variables are all within their extents; 0 for always. */
fr_value fr__are_valid(fr_lowering *l, uint64_t variables);

fr_index_value fr__lower_form(fr_lowering *l, const fr_form *form);
fr_element fr__lower_use(fr_lowering *l, fr_use *use);

/* A reduction's running state is a number; an ARG_REDUCE has its position as the second part. */
fr_element fr__reduction_start(fr_lowering *l, const fr_use *reduction);

/* The state of the reduction's input at the present variables, alone. */
fr_element fr__reduction_item(fr_lowering *l, fr_use *reduction);

/* Takes in a later state, if `valid`. */
fr_element fr__reduction_step(fr_lowering *l, const fr_use *reduction, fr_element state,
                              fr_element later, fr_value valid);

/* The items that share a row: `size` of them in each of `gang` neighbouring groups. */
typedef struct {
    int size, stride;
    fr_value member; /* This item's place in its group's share; 0 if it is alone. */
    int gang;
    int64_t groups; /* Of the whole launch. */
    fr_value rank;  /* This group's place in the gang; 0 if it is alone. */
} fr_team;

/* The result, from the states of a team's members. */
fr_element fr__reduction_end(fr_lowering *l, const fr_use *reduction, fr_element state,
                             const fr_team *team);

/* States that a loop carries from step to step. Opening one leaves the states as they are at the
 * top of its body; closing it takes them at the bottom, and leaves them as they are after it. */
typedef struct {
    fr_element *states, *variables;
    int count;
} fr_carried;

fr_value fr__open_loop(fr_lowering *l, fr_carried *carried, fr_value begin, fr_value end,
                       int64_t step);
void fr__close_loop(fr_lowering *l, const fr_carried *carried);

#endif
