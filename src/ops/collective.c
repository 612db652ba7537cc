#include "ops/collective.h"

#include "base/sized.h"
#include "ops/arithmetic.h"
#include "ops/axes.h"
#include "ops/call.h"
#include "ops/promotion.h"
#include "ops/reduction.h"

#include <ferrule/distributed.h>
#include <inttypes.h>

/* What the caller asks for. Ranks that evaluate their collectives in different orders find out by
 * the numbers. A function's have 0, since it fixes their order, and may be traced at any time. */
typedef struct {
    int64_t setting, number;
} request;

static fr_node *exchanged(fr_builder *b, fr_collective kind, fr_node *x, request r)
{
    bool stacks = kind == FR_ALL_GATHER;
    if (!x || !fr__check_rank(b, x->rank + stacks)) return NULL;
    if (x->size > INT32_MAX)
        return fr__fail(b, FR_ERROR_LIMIT, "%" PRId64 " elements are past the limit of 2^31 - 1",
                        x->size);
    int64_t extents[FR_MAX_RANK] = {fr__world_size()};
    memcpy(extents + stacks, x->shape, x->rank * sizeof *extents);
    fr_ints shape = {extents, x->rank + stacks};
    if (fr__world_size() == 1) return fr__reshape(b, x, shape);
    uint32_t root = kind == FR_BROADCAST ? (uint32_t)r.setting : 0;
    fr_routine routine = {FR_FAMILY_COLLECTIVE, x->dtype, kind, root, 1, 1, x->size};
    fr_node *number = fr__scalar(b, fr__integer_number(r.number), FR_INT64);
    return fr__routine(b, &routine, x, number, shape, x->dtype);
}

fr_node *fr__collective(fr_builder *b, fr_collective kind, fr_node *x, int64_t root)
{
    return exchanged(b, kind, x, (request){root, 0});
}

/* MPI has no half types, and some implementations saturate narrow integers. */
static fr_node *wide_sum(fr_builder *b, fr_node *x, request r)
{
    if (!x) return NULL;
    bool is_narrow = fr__dtypes[x->dtype].size < 4;
    if (is_narrow) x = fr__cast(b, x, fr__is_half(x->dtype) ? FR_FLOAT32 : FR_INT32);
    return exchanged(b, FR_ALL_SUM, x, r);
}

fr_node *fr__all_sum(fr_builder *b, fr_node *x)
{
    return x ? fr__astype(b, wide_sum(b, x, (request){0}), x->dtype) : NULL;
}

static fr_node *all_sum(fr_builder *b, fr_node *x, request r)
{
    if (!fr__check_kind(b, x->dtype, FR_KIND_NUMBER, "operands")) return NULL;
    return fr__astype(b, wide_sum(b, x, r), x->dtype);
}

static fr_node *all_mean(fr_builder *b, fr_node *x, request r)
{
    if (!fr__check_kind(b, x->dtype, FR_KIND_INEXACT, "operands")) return NULL;
    fr_node *sum = wide_sum(b, x, r);
    if (!sum) return NULL;
    fr_node *count =
        fr__scalar(b, fr__integer_number(fr__world_size()), fr__dtypes[sum->dtype].part);
    return fr__astype(b, fr__arithmetic(b, FR_OP_DIV, sum, count), x->dtype);
}

static fr_node *all_gather(fr_builder *b, fr_node *x, request r)
{
    return exchanged(b, FR_ALL_GATHER, x, r);
}

/* MPI leaves the extremes of NaN open. */
static fr_node *all_extreme(fr_builder *b, fr_reducer *reduce, fr_node *x, request r)
{
    if (!fr__check_kind(b, x->dtype, FR_ON_ALL, "operands")) return NULL;
    return fr__drop_axes(b, reduce(b, all_gather(b, x, r), 1), 1);
}

static fr_node *all_reduce(fr_builder *b, fr_node *x, request r)
{
    switch (r.setting) {
    case FR_COMBINE_SUM: return all_sum(b, x, r);
    case FR_COMBINE_MEAN: return all_mean(b, x, r);
    case FR_COMBINE_MAX: return all_extreme(b, fr__max, x, r);
    case FR_COMBINE_MIN: return all_extreme(b, fr__min, x, r);
    default: return fr__fail(b, FR_ERROR_ARGUMENT, "%" PRId64 " is not a combination", r.setting);
    }
}

static fr_node *broadcast_from(fr_builder *b, fr_node *x, request r)
{
    if (r.setting < 0 || r.setting >= fr__world_size())
        return fr__fail(b, FR_ERROR_ARGUMENT, "there is no rank %" PRId64 " in a world of %d",
                        r.setting, fr__world_size());
    return exchanged(b, FR_BROADCAST, x, r);
}

static fr_node *barrier(fr_builder *b, fr_node *x, request r)
{
    if (!x->size) return fr__fail(b, FR_ERROR_SHAPE, "an empty array has nothing to wait for");
    return exchanged(b, FR_BARRIER, x, r);
}

typedef fr_node *composition(fr_builder *b, fr_node *x, request r);

/* A call that fails uses up a number too, or this rank's next would be taken for it. */
static fr_array call_collective(fr_scope scope, const char *name, composition *compose, fr_array x,
                                int64_t setting)
{
    static int64_t recorded;
    fr_error *error = fr__join_world();
    if (error) return fr__failed_array(name, scope, fr__error_within(error, "%s", name));
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, name);
    fr_node *node = fr__typed(b, fr__operand(&call, x));
    request r = {setting, node && fr__is_traced(node) ? 0 : ++recorded};
    return fr__call_end(&call, node ? compose(b, node, r) : NULL);
}

#define COLLECTIVE(name, setting) call_collective(scope, #name, name, x, setting)

fr_array fr_all_reduce(fr_scope scope, fr_array x, fr_combination combination)
{
    return COLLECTIVE(all_reduce, combination);
}

fr_array fr_all_gather(fr_scope scope, fr_array x)
{
    return COLLECTIVE(all_gather, 0);
}

fr_array fr_broadcast_from(fr_scope scope, fr_array x, int64_t root)
{
    return COLLECTIVE(broadcast_from, root);
}

fr_array fr_barrier(fr_scope scope, fr_array x)
{
    return COLLECTIVE(barrier, 0);
}

fr_status fr_world_get_info(fr_world_info *info)
{
    fr_error *error = fr__join_world();
    if (error) return fr__report(fr__error_within(error, "world_get_info"));
    fr_world_info full = {.rank = fr__world_rank(), .size = fr__world_size()};
    return fr__report(fr__fill_sized("world_get_info", info, &full, sizeof full));
}
