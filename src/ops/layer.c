#include "ops/layer.h"

#include "ops/promotion.h"

fr_dtype fr__layer_type(fr_builder *b, fr_node *const *operands)
{
    fr_promotion promotion = {0};
    for (int i = 0; i < FR_MAX_INPUTS && !b->error; i++)
        if (operands[i]) fr__promote_with(b, &promotion, operands[i]);
    if (b->error || !fr__check_kind(b, fr__promoted(promotion), FR_ON_ALL, "operands"))
        return FR_DTYPE_DEFAULT;
    return fr__inexact_type(fr__promoted(promotion));
}

bool fr__check_least_rank(fr_builder *b, const fr_node *x, int rank, const char *name)
{
    return x->rank >= rank ||
           fr__fail(b, FR_ERROR_SHAPE, "the shape of %s is %s, and needs at least %d %s", name,
                    fr__shape_text(fr__shape_of(x)).text, rank, rank == 1 ? "axis" : "axes");
}
