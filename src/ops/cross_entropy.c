#include "ops/axes.h"
#include "ops/formula.h"
#include "ops/layer.h"
#include "ops/promotion.h"
#include "ops/statistics.h"

#include <ferrule/nn.h>

/* A comparison with each class, whose transpose fuses where a gather's would be a scatter. */
static fr_node *picked_tangent(fr_builder *b, const fr_perturbation *p)
{
    fr_node *classes = fr__iota(b, p->x->shape[p->x->rank - 1]);
    fr_node *is_other = differ(b, classes, fr__cast(b, p->y, FR_INT64));
    return fr__sum(b, constant_if(b, is_other, 0, p->dx), fr__last_axis(p->x));
}

static fr_node *loss_of_classes(fr_builder *b, fr_node *logits, fr_node *labels)
{
    labels = fr__insert_axes(b, labels, fr__last_axis(logits));
    fr_node *is_ignored = is_below(b, labels, 0);
    fr_node *picked =
        fr__gather(b, logits, constant_if(b, is_ignored, 0, labels), logits->rank - 1);
    picked = fr__with_rule(b, picked, picked_tangent, logits, labels, 0);
    fr_node *loss = sub(b, fr__logsumexp(b, logits, fr__last_axis(logits)), picked);
    return constant_if(b, is_ignored, 0, loss);
}

/* A class that is ruled out, and has no probability, adds nothing. */
static fr_node *loss_of_probabilities(fr_builder *b, fr_node *logits, fr_node *shares)
{
    fr_node *surprise = neg(b, fr__log_softmax(b, logits, fr__last_axis(logits)));
    fr_node *is_void = both(b, is(b, shares, 0), is(b, surprise, INFINITY));
    return fr__sum(b, mul(b, shares, constant_if(b, is_void, 0, surprise)), fr__last_axis(logits));
}

static bool check_targets(fr_builder *b, const fr_node *logits, const fr_node *targets, int rank)
{
    if (targets->rank == rank &&
        memcmp(targets->shape, logits->shape, (size_t)rank * sizeof *logits->shape) == 0)
        return true;
    return fr__fail(b, FR_ERROR_SHAPE, "logits of shape %s take %s targets of shape %s, not %s",
                    fr__shape_text(fr__shape_of(logits)).text, fr_dtype_name(targets->dtype),
                    fr__shape_text((fr_ints){logits->shape, rank}).text,
                    fr__shape_text(fr__shape_of(targets)).text);
}

static fr_node *cross_entropy(fr_builder *b, fr_node *logits, fr_node *targets)
{
    if (b->error || !fr__check_kind(b, targets->dtype, FR_KIND_REAL, "targets")) return NULL;
    bool has_classes = !fr__is_kind(targets->dtype, FR_KIND_FLOAT);
    fr_dtype dtype = fr__layer_type(b, FR_INPUTS(logits, has_classes ? NULL : targets));
    if (!dtype || !fr__check_least_rank(b, logits, 1, "logits") ||
        !check_targets(b, logits, targets, logits->rank - has_classes))
        return NULL;
    logits = fr__astype(b, logits, fr__working_type(dtype));
    if (!logits) return NULL;
    fr_node *loss = has_classes
                        ? loss_of_classes(b, logits, targets)
                        : loss_of_probabilities(b, logits, fr__cast(b, targets, logits->dtype));
    return fr__drop_axes(b, fr__cast(b, loss, dtype), fr__last_axis(logits));
}

fr_array fr_cross_entropy(fr_scope scope, fr_array logits, fr_array targets)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "cross_entropy");
    fr_node *x = fr__operand(&call, logits);
    fr_node *y = fr__typed(b, fr__operand(&call, targets));
    return fr__call_end(&call, cross_entropy(b, x, y));
}
