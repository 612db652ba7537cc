/* Chooses what runs a routine. */
#include "runtime/pool.h"
#include "schedule/rewrite.h"
#include "schedule/routines/fft.h"
#include "schedule/routines/sorting.h"

/* Each rewrites a routine's term into generated kernels. */
typedef void generator(fr_scheduler *s, fr_term *term, const fr_routine *routine);
static generator *const generators[FR_FAMILY_COUNT] = {
    [FR_FAMILY_SORT] = fr__generate_sort,
    [FR_FAMILY_SEARCH] = fr__generate_search,
    [FR_FAMILY_FFT] = fr__generate_fft,
};

/* The back end's library, if that can run the routine. */
static const fr_routine_library *prepared_library(fr_scheduler *s, const fr_routine *routine)
{
    const fr_routine_library *library = s->device->backend->routines[routine->family];
    if (!library) return NULL;
    uint64_t workspace_bytes = 0;
    fr_error *refusal = library->prepare(s->device->context, routine, &workspace_bytes);
    if (fr__pool_relieves(s->plan->device, refusal))
        refusal = library->prepare(s->device->context, routine, &workspace_bytes);
    /* The plan is cached, so a passing shortage must not decide it. */
    if (refusal && refusal->status == FR_ERROR_NO_MEMORY) fr__give_up(s, refusal);
    fr__error_release(refusal);
    if (refusal) return NULL;
    if (s->workspace_bytes < workspace_bytes) s->workspace_bytes = workspace_bytes;
    return library;
}

void fr__add_routine(fr_scheduler *s, fr_term *term)
{
    fr_routine_call *call = FR_PLANNED(s, fr_routine_call, 1);
    memcpy(&call->routine, term->attributes, sizeof call->routine);
    term->routine = &call->routine;
    call->library = prepared_library(s, term->routine);
    if (!call->library && generators[term->routine->family]) {
        generators[term->routine->family](s, term, term->routine);
        return;
    }
    for (int i = 0; i < term->input_count; i++) {
        call->sizes.element_bytes[i] = fr__dtypes[term->in[i]->dtype].size;
        call->sizes.input_bytes[i] = (size_t)term->in[i]->size * call->sizes.element_bytes[i];
    }
    call->node = term->node;
    term->call = call;
    fr__add_launch(s, term);
    call->sizes.result_bytes = (size_t)term->size * fr__dtypes[term->dtype].size;
}
