#include "schedule/run/inheritance.h"

#include "base/memory.h"

/* What has been found out about one of the plan's flows. */
typedef struct fr_lineage {
    fr_error *error; /* Borrowed. Of what it reads; its own step's is not among that. */
    int32_t reader;  /* The way back, during a search. */
    bool is_known;
} fr_lineage;

void fr__inheritance_free(fr_inheritance *h)
{
    fr__free(h->flows);
    fr__free(h->flow_of_step);
    h->flows = NULL;
    h->flow_of_step = NULL;
}

static bool begin(fr_inheritance *h)
{
    const fr_plan *plan = h->plan;
    h->flows = fr__alloc_zeroed((size_t)plan->flow_count, sizeof *h->flows);
    h->flow_of_step = fr__alloc_zeroed((size_t)plan->step_count, sizeof *h->flow_of_step);
    if (!h->flows || !h->flow_of_step) {
        fr__inheritance_free(h);
        return false;
    }
    for (int32_t i = plan->flow_count - 1; i >= 0; i--)
        if (plan->flows[i].step != FR_NONE) h->flow_of_step[plan->flows[i].step] = i;
    return true;
}

/* Works out the flow from its inputs, or else gives one of those that is not known yet. */
static int32_t settle(fr_inheritance *h, int32_t at)
{
    const fr_flow *flow = &h->plan->flows[at];
    fr_error *error = flow->buffer == FR_NONE ? NULL : h->inputs[flow->buffer]->error;
    for (int i = 0; i < FR_MAX_INPUTS && flow->in[i] != FR_NONE && !error; i++) {
        int32_t input = flow->in[i], step = h->plan->flows[input].step;
        if (!h->flows[input].is_known) return input;
        error = h->flows[input].error;
        if (!error && step != FR_NONE) error = h->step_errors[step];
    }
    h->flows[at].error = error;
    h->flows[at].is_known = true;
    return FR_NONE;
}

fr_error *fr__inherited_error(fr_inheritance *h, int step)
{
    if (!h->flows && !begin(h)) return fr__no_memory();
    int32_t target = h->flow_of_step[step];
    for (int32_t at = target; !h->flows[target].is_known;) {
        int32_t unknown = settle(h, at);
        if (unknown != FR_NONE) h->flows[unknown].reader = at;
        at = unknown == FR_NONE ? h->flows[at].reader : unknown;
    }
    return fr__error_retain(h->flows[target].error);
}
