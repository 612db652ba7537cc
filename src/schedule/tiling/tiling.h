/* How a fusion's variables are spread over groups, items and registers. */
#ifndef FR_SCHEDULE_TILING_TILING_H
#define FR_SCHEDULE_TILING_TILING_H

#include "schedule/fusion.h"

/* Variables that every address steps through evenly, so that the last can stand for them all. */
typedef struct {
    int variable;
    uint64_t variables;
    int64_t extent;
} fr_dimension;

/* Dimensions taken row-major as one range, and cut into tiles of items * vector * repeat. Within a
 * tile, an item takes `repeat` separate runs of `vector` neighbours. */
typedef struct {
    const fr_dimension *dimensions;
    int count;
    int64_t extent;
    int items, vector, repeat;
} fr_tiled_axis;

static inline int64_t fr__tile_size(const fr_tiled_axis *axis)
{
    return (int64_t)axis->items * axis->vector * axis->repeat;
}

enum { FR_MAX_ROW_AXES = 4, FR_MAX_ROWS_AN_ITEM = 16 };

typedef struct {
    /* Each group takes one tile of each. The first varies fastest, over items and over groups. */
    fr_tiled_axis rows[FR_MAX_ROW_AXES];
    int row_axis_count;
    /* For each space. A team sweeps it a tile at a time; if one tile covers it, values that several
     * sweeps need stay in registers. */
    fr_tiled_axis columns[FR_MAX_SPACES];
    int team_size;
    int gang; /* If more than 1, a team is that many whole groups, each with a share of the columns.
               */
    bool is_team_minor; /* A team's items are neighbours; otherwise neighbours take different rows.
                         */
    /* If not 0, each of this many members takes a stretch of a tile of columns between them, so
     * that a scan can join their runs before it turns to the rest of the team. */
    int strand;
    bool peels_tail; /* Whole tiles go unmasked, and a second loop takes the columns left over. */
    /* If not 0, rows up to this long may keep costly values in local buffers between sweeps. An
     * item then has one row, and one column of a tile. */
    int stash_length;
    int group_size;
    int groups_a_unit; /* As in fr_ir. */
    int rows_an_item;
    int64_t groups;
    /* It reduces or scans so little that compiling costs more than specialising could ever save.
     * One kernel then serves many lengths, whatever their alignment and however small. */
    bool is_slight;
    bool is_wide; /* Indices need 64 bits. */
} fr_tiling;

void fr__choose_tiling(fr_scheduler *s, const fr_fusion *fusion, fr_tiling *tiling);

/* Whether rows this long are too much for one group, but fit a gang's registers. */
bool fr__suits_gang(const fr_scheduler *s, int64_t rows, int64_t columns);

/* The run of columns that each group of a chained scan of x takes; 0 if it is not to be chained. */
int64_t fr__chain_link(const fr_scheduler *s, const fr_term *x, int64_t rows, int64_t columns);

/* The columns that one team sweeps in a space. */
static inline int64_t fr__span(const fr_fusion *fusion, int space)
{
    const fr_space *swept = &fusion->spaces[space];
    return swept->chunk ? swept->chunk : fr__extent_of(fusion, swept->variables);
}

/* Extents up to this are compiled in, and loops over them unrolled. */
enum { FR_SMALL_EXTENT = 16, FR_LONGEST_UNROLLED = 128 };

/* Past this many columns, rows that items store one each fill too little of each line at a time. */
enum { FR_WIDEST_LONE_ROW = 5 };

/* Whether a sequential reduction becomes straight-line code. The runs of a split come in any
 * number. Over a broadcast, a GPU then keeps one side in registers. */
static inline bool fr__is_unrolled(const fr_scheduler *s, const fr_term *reduction)
{
    const fr_term *x = reduction->in[0];
    int64_t count = x->size / reduction->size;
    if (x->reason == FR_STORED_PARTIAL) return false;
    if (count <= FR_SMALL_EXTENT) return reduction->cost <= 256;
    return !s->is_cpu && count <= FR_LONGEST_UNROLLED && reduction->cost <= 8 * count &&
           fr__is_huge_expansion(x) && !x->reduction;
}

#endif
