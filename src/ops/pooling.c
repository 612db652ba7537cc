#include "ops/axes.h"
#include "ops/formula.h"
#include "ops/layer.h"
#include "ops/promotion.h"
#include "ops/reduction.h"
#include "ops/window.h"

#include <ferrule/nn.h>
#include <inttypes.h>

/* Otherwise some window would hold nothing but padding. */
static bool check_padding(fr_builder *b, const fr_windows *w)
{
    for (int i = 0; i < w->rank; i++)
        if (w->before[i] >= w->taps[i] || w->after[i] >= w->taps[i])
            return fr__fail(b, FR_ERROR_ARGUMENT,
                            "the padding %" PRId64 " is not less than the window, %" PRId64,
                            fr__greater(w->before[i], w->after[i]), w->taps[i]);
    return true;
}

static fr_node *least_of(fr_builder *b, const fr_node *x)
{
    if (fr__is_kind(x->dtype, FR_KIND_FLOAT)) return constant(b, x, -INFINITY);
    return fr__literal(b, fr__integer_number(fr__least_integer(x->dtype)), x->dtype);
}

static fr_array call_pool(fr_scope scope, const char *name, fr_reducer *reduce, fr_array x,
                          fr_ints window, fr_ints stride, fr_ints padding)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, name);
    fr_node *node = fr__typed(b, fr__operand(&call, x));
    fr_windows w;
    if (!node || !fr__check_kind(b, node->dtype, FR_KIND_REAL, "operands") ||
        !fr__resolve_windows(b, window, stride.count ? stride : window, padding, (fr_ints){0},
                             &w) ||
        !check_padding(b, &w) || !fr__check_least_rank(b, node, w.rank, "x"))
        return fr__call_end(&call, NULL);
    fr_node *margin = reduce == fr__max ? least_of(b, node) : constant(b, node, 0);
    fr_node *windows = fr__windows_of(b, node, &w, margin);
    uint32_t taps = windows ? ((1U << w.rank) - 1) << node->rank : 0;
    return fr__call_end(&call, fr__drop_axes(b, reduce(b, windows, taps), taps));
}

fr_array fr_max_pool(fr_scope scope, fr_array x, fr_ints window, fr_ints stride, fr_ints padding)
{
    return call_pool(scope, "max_pool", fr__max, x, window, stride, padding);
}

fr_array fr_avg_pool(fr_scope scope, fr_array x, fr_ints window, fr_ints stride, fr_ints padding)
{
    return call_pool(scope, "avg_pool", fr__mean, x, window, stride, padding);
}
