/* Going over a tiled kernel's elements: an item's rows, its team's sweeps of their columns, and the
 * stores that end them. */
#ifndef FR_SCHEDULE_LOWER_SWEEP_H
#define FR_SCHEDULE_LOWER_SWEEP_H

#include "schedule/lower/lower.h"

typedef struct {
    fr_lowering l;
    fr_tiling tiling;
    fr_index_value row_starts[FR_MAX_ROW_AXES];
    fr_team team;
    struct fr_stash *stashes;
} fr_tiled_kernel;

/* Finds this item's team, and where its rows start. */
void fr__locate_item(fr_tiled_kernel *k);

void fr__bind_row(fr_tiled_kernel *k, int row);

typedef struct fr_sweep fr_sweep;

/* One pass of a team over a space of columns. */
struct fr_sweep {
    int space;
    void (*visit_tile)(fr_tiled_kernel *k, const fr_sweep *pass);
    fr_use **reductions; /* Their states, for each row of the item, come in this order. */
    int reduction_count;
    fr_element *states;
    int state_count;

    /* Set by fr__run_sweep, for each tile. */
    fr_tiled_axis columns;
    fr_index_value tile_start;
    bool is_whole; /* All its columns exist. */
    bool is_sketch;
};

fr_element *fr__started_states(fr_tiled_kernel *k, const fr_sweep *pass);
void fr__run_sweep(fr_tiled_kernel *k, fr_sweep *pass);

static inline int fr__columns_an_item(const fr_sweep *pass)
{
    return pass->is_sketch ? 1 : pass->columns.vector * pass->columns.repeat;
}

/* Binds one of the item's rows, and its nth column of the tile. Returns whether that exists. */
fr_value fr__bind_element(fr_tiled_kernel *k, const fr_sweep *pass, int row, int nth);

/* stash.c. The first needs the uses' stages. The second follows each binding of an element, and
 * saves or recalls what is stashed for it. */
void fr__choose_stashes(fr_tiled_kernel *k);
void fr__use_stashes(fr_tiled_kernel *k, const fr_sweep *pass, fr_value valid);

/* A store waits until all values of its tile are computed, since no load can move past one. */
typedef struct {
    const fr_term *term;
    fr_address address;
    fr_element value;
} fr_pending_store;

/* For every output, at this many columns of each of the item's rows. */
fr_pending_store *fr__room_for_stores(fr_tiled_kernel *k, int columns);
fr_pending_store fr__prepare_store(fr_tiled_kernel *k, const fr_output *output, fr_element value,
                                   fr_value condition);
void fr__make_stores(fr_tiled_kernel *k, const fr_pending_store *stores, int count);

/* Writes the whole kernel, or a sketch of it. */
void fr__write_fusion(fr_scheduler *s, fr_fusion *fusion, const fr_tiling *tiling, bool is_sketch,
                      fr_step *step, fr_ir *ir);

/* The sweep of a kernel whose root is a scan. */
void fr__lower_scan(fr_tiled_kernel *k);

#endif
