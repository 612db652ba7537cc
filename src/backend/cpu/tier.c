#include "backend/cpu/tier.h"

#include "backend/cpu/compiler.h"
#include "backend/cpu/custom/calls.h"
#include "base/memory.h"
#include "base/system.h"
#include "base/thread.h"
#include "base/trace.h"

/* In microseconds of interpreting, over all threads. A search takes about as long as the first, and
 * a build about as long as the second. A kernel that keeps coming back, and has had a good share of
 * the time since it first ran, need not wait that long. */
enum { WORTH_SEARCHING = 300, WORTH_BUILDING = 50000, PROMISING = 2000 };
enum { PROMISING_LAUNCHES = 2, PROMISING_SHARE = 25, MOST_BUILDERS = 4 };

/* From QUEUED on, a state is QUEUED plus the number of forks before it was queued. */
enum { COLD, SEARCHED, SETTLED, BUSY, QUEUED };

struct fr_tier {
    const fr_compiled *_Atomic ready;
    atomic_int state, refs;
    _Atomic int64_t microseconds, launches;
    double loaded_at;
    struct fr_tier *next;
    fr_isa isa;
    fr_ir ir;
    fr_compiled compiled;
    fr_code code;
};

typedef struct {
    fr_mutex mutex;
    fr_tier *waiting;
    atomic_int builders;
    _Atomic double last_start;
    _Atomic uint64_t unfinished;
} build_queue;

static build_queue queue = {.mutex = FR_MUTEX_INIT};
static int forks;
static _Atomic uint64_t loaded;
static _Atomic fr_tier_policy policy;

/* The parent's builders are gone, so what they had is queued again when it next runs. */
static void start_afresh(void)
{
    queue = (build_queue){.mutex = FR_MUTEX_INIT};
    forks++;
}

static void prepare(void)
{
    fr__has_compiler();
    fr__on_fork(NULL, NULL, start_afresh);
}

void fr__prepare_tiers(void)
{
    static fr_once once = FR_ONCE_INIT;
    fr__once(&once, prepare);
}

/* One block holds it, and its copies of the code, the data and the calls. NULL without memory. */
static fr_tier *new_tier(fr_isa isa, const fr_ir *ir)
{
    size_t code_bytes = ir->count * sizeof *ir->code;
    size_t data_bytes = (ir->data.length + sizeof(fr_instruction) - 1) & -sizeof(fr_instruction);
    fr_tier *tier = fr__alloc_zeroed(1, sizeof *tier + code_bytes + data_bytes +
                                            ir->count * sizeof(fr_host_call *));
    if (!tier) return NULL;
    tier->refs = 1;
    tier->loaded_at = fr__now();
    tier->isa = isa;
    tier->ir = *ir;
    tier->ir.code = memcpy(tier + 1, ir->code, code_bytes);
    char *data = (char *)tier->ir.code + code_bytes;
    tier->compiled.data = tier->ir.data.data =
        memcpy(data, fr__text_string(&ir->data), ir->data.length);
    tier->compiled.calls = (fr_host_call **)(data + data_bytes);
    return tier;
}

fr_error *fr__tier_for_custom(const fr_loops *loops, const fr_ir *ir, fr_tier **tier)
{
    *tier = NULL;
    fr__prepare_tiers();
    if (!fr__has_compiler()) return NULL;
    if (!(*tier = new_tier(loops->isa, ir))) return fr__no_memory();
    for (fr_value v = 1; v < ir->count; v++) {
        fr_op op = ir->code[v].op;
        if (fr__is_arithmetic(op) || op == FR_OP_CALL || op == FR_OP_FROM_HALF ||
            op == FR_OP_TO_HALF)
            (*tier)->compiled.calls[v] = fr__custom_arithmetic(loops, ir, v).loops->lanes;
    }
    return NULL;
}

fr_error *fr__tier_attach(fr_program *program, const fr_ir *ir)
{
    fr__prepare_tiers();
    if (!fr__has_compiler()) return NULL;
    fr_tier *tier = new_tier(program->loops->isa, ir);
    if (!tier || !(tier->compiled.scales = fr__make_scales(program, ir))) {
        fr__free(tier);
        return fr__no_memory();
    }
    for (const fr_cpu_step *step = program->steps; step != program->end; step++)
        if (step->loops)
            tier->compiled.calls[step->out] =
                step->run == fr__step_scan ? fr__scan_loop(step) : step->loops->lanes;
    program->tier = tier;
    return NULL;
}

void fr__tier_release(fr_tier *tier)
{
    if (!tier || --tier->refs > 0) return;
    fr__code_free(&tier->code);
    fr__free(tier->compiled.scales);
    fr__free(tier);
}

/* Takes the code from the disk cache, or else from the compiler if `may_compile`. */
static fr_error *obtain(fr_tier *tier, bool may_compile)
{
    fr_text source = {0};
    double start = fr__now();
    fr_error *error =
        (tier->ir.form == FR_IR_CUSTOM ? fr__emit_custom_for_host : fr__emit_for_host)(
            tier->isa, &tier->ir, &source, &tier->compiled.scratch_bytes);
    bool is_cached = !error && fr__load_cached(tier->isa, source.data, &tier->code);
    if (!error && !is_cached && may_compile)
        error = fr__compile_and_load(tier->isa, source.data, &tier->code);
    fr__text_free(&source);
    if (!tier->code.entry) return error;
    fr__trace_end(
        (fr_span){"compile", is_cached ? "load machine code" : "compile", "cpu", .start = start});
    fr__log("%s a CPU kernel of %u instructions in %d ms", is_cached ? "loaded" : "compiled",
            tier->ir.count, (int)(1e3 * (fr__now() - start)));
    memcpy(&tier->compiled.run, &tier->code.entry, sizeof tier->code.entry);
    tier->ready = &tier->compiled;
    loaded++;
    return NULL;
}

/* After a shortage, the kernel has to become hot again before the next try. */
static void cool(fr_tier *tier)
{
    tier->microseconds = 0;
    tier->state = COLD;
}

static void try_to_obtain(fr_tier *tier, bool may_compile)
{
    fr_error *error = obtain(tier, may_compile);
    if (error) fr__log("a CPU kernel stays interpreted: %s", error->message);
    if (error && fr__is_shortage(error))
        cool(tier);
    else
        tier->state = error || tier->ready ? SETTLED : SEARCHED;
    fr__error_release(error);
}

/* The builder retires if there is none. */
static fr_tier *take_hottest(void)
{
    fr__lock(&queue.mutex);
    fr_tier **hottest = &queue.waiting;
    for (fr_tier **link = hottest; *link; link = &(*link)->next)
        if ((*link)->microseconds > (*hottest)->microseconds) hottest = link;
    fr_tier *tier = *hottest;
    if (tier) *hottest = tier->next;
    if (tier) queue.last_start = fr__now();
    queue.builders -= !tier;
    fr__unlock(&queue.mutex);
    return tier;
}

static void build_all(void *unused)
{
    (void)unused;
    for (fr_tier *tier; (tier = take_hottest());) {
        bool is_evicted = tier->refs == 1;
        if (!is_evicted && fr__has_compiler()) try_to_obtain(tier, true);
        fr__tier_release(tier);
        queue.unfinished--;
    }
}

static void enqueue(fr_tier *tier)
{
    fr__lock(&queue.mutex);
    if (queue.builders < fr__lesser(fr__thread_count(), MOST_BUILDERS)) {
        fr_error *error = fr__thread_start("ferrule-cc", build_all, NULL, NULL);
        queue.builders += !error;
        fr__error_release(error);
    }
    if (queue.builders) {
        tier->refs++;
        queue.unfinished++;
        tier->next = queue.waiting;
        queue.waiting = tier;
    } else {
        cool(tier);
    }
    fr__unlock(&queue.mutex);
}

const fr_compiled *fr__tier_code(const fr_tier *tier)
{
    return tier && policy != FR_TIER_NEVER ? tier->ready : NULL;
}

void fr__tier_note(fr_tier *tier, double *since, bool ends_launch)
{
    if (!tier || policy != FR_TIER_WHEN_HOT) return;
    int state = tier->state;
    if (state == SETTLED || tier->ready) return;
    double now = fr__now();
    tier->microseconds += (int64_t)(1e6 * (now - *since) + 0.5);
    tier->launches += ends_launch;
    *since = now;
    int64_t spent = tier->microseconds;
    bool is_hot = spent >= WORTH_BUILDING ||
                  (spent >= PROMISING && tier->launches >= PROMISING_LAUNCHES &&
                   (double)(spent * PROMISING_SHARE) >= 1e6 * (now - tier->loaded_at));
    bool is_idle = state == SEARCHED || (state >= QUEUED && state != QUEUED + forks);
    if (state == COLD && spent >= WORTH_SEARCHING) {
        if (atomic_compare_exchange_strong(&tier->state, &state, BUSY)) try_to_obtain(tier, false);
    } else if (is_idle && is_hot) {
        if (atomic_compare_exchange_strong(&tier->state, &state, QUEUED + forks)) enqueue(tier);
    }
}

/* A build that has taken a second may never end. */
int fr__threads_to_spare(void)
{
    int builders = queue.builders;
    return builders && fr__now() - queue.last_start < 1 ? builders : 0;
}

void fr__set_tier_policy(fr_tier_policy chosen)
{
    policy = chosen;
}

fr_error *fr__tier_before_launch(fr_tier *tier)
{
    int state = COLD;
    if (policy != FR_TIER_ALWAYS) return NULL;
    if (!tier) return fr__error(FR_ERROR_UNAVAILABLE, "launch: there is no C compiler");
    if (!atomic_compare_exchange_strong(&tier->state, &state, SETTLED)) return NULL;
    fr_error *error = obtain(tier, true);
    if (!error || error->status != FR_ERROR_UNSUPPORTED) return error;
    fr__error_release(error);
    return NULL;
}

fr_tier_counts fr__count_tiers(void)
{
    return (fr_tier_counts){loaded, queue.unfinished};
}
