/* Merges independent small steps into one launch. On a GPU they are steps of one kernel, and become
 * the members of a merged kernel. On a CPU they are any steps, and become one job for the threads.
 *
 * Each stored value still has a region to itself, so only true dependences and updates in place
 * hold a step back. */
#include "base/memory.h"
#include "ir/arguments.h"
#include "schedule/custom.h"

enum {
    MAX_MEMBERS = 64,
    MAX_MEMBER_GROUPS = INT32_MAX / MAX_MEMBERS,
    LAUNCHES_SEARCHED = 256,
    /* A step that moves keeps temporaries alive for longer. Each sweep may add this many bytes to
     * the peak, and this share of what the plan is given and returns. */
    FREE_BYTES = 128 << 10,
    BYTES_SHARE = 8,
};

/* In additions: a step that is small, for a CPU and for each unit of a GPU; and what repays waking
 * a thread. */
static const double small_on_cpu = 2e6, small_on_unit = 1e6, work_a_thread = 5e5;

typedef struct {
    int place; /* A buffer or a region, as numbered in a run's values. */
    bool is_written;
} access;

typedef struct member {
    fr_fusion *fusion;
    fr_step step;
    fr_kernel_state *kernel;
    access *accesses;
    int access_count;
    struct member *next;
} member;

typedef struct {
    const void *kind; /* Launches of one kind can merge; NULL for one that stays as it is. */
    member *first, *last;
    int count;
} launch;

/* How many members one launch of the kernel can have on a GPU. */
static int room_for_members(const fr_scheduler *s, const fr_kernel_state *kernel)
{
    return (int)fr__lesser(s->device->capabilities.max_arguments / fr__member_words(&kernel->ir),
                           MAX_MEMBERS);
}

static const fr_plan_region *region_at(const fr_plan *plan, int value)
{
    int region = value - plan->buffer_count;
    return region >= 0 && region < plan->region_count ? &plan->regions[region] : NULL;
}

/* Each check and report has a place of its own, so writing them orders nothing. */
static bool is_checks(const fr_plan *plan, int value)
{
    return plan->check_region != FR_NONE && value == plan->buffer_count + plan->check_region;
}

/* Cleared memory is how groups signal one another, and those count on the order of their launch. */
static bool has_waiting_groups(const fr_plan *plan, const fr_step *step)
{
    for (uint32_t i = 0; i < step->argument_count; i++) {
        const fr_plan_region *region = region_at(plan, step->arguments[i].value);
        if (region && region->is_cleared && !is_checks(plan, step->arguments[i].value)) return true;
    }
    return false;
}

static const void *kind_of(const fr_scheduler *s, const member *m)
{
    double small = s->is_cpu ? small_on_cpu : small_on_unit * (double)s->units;
    if (!m->kernel || m->step.custom || m->fusion->work > small ||
        has_waiting_groups(s->plan, &m->step))
        return NULL;
    if (s->is_cpu) return s;
    bool fits = m->step.groups <= MAX_MEMBER_GROUPS && room_for_members(s, m->kernel) > 1;
    return fits ? m->kernel : NULL;
}

static void list_accesses(fr_scheduler *s, member *m)
{
    const fr_plan *plan = s->plan;
    fr_argument_uses uses = {.is_written = {!m->step.custom}}; /* A library's result is first. */
    if (m->step.custom)
        fr__mark_outputs(m->step.custom, uses.is_written);
    else if (m->kernel)
        fr__ir_find_uses(&m->kernel->ir, &uses);
    m->accesses = FR_SCRATCH(s, access, m->step.argument_count);
    for (uint32_t i = 0; i < m->step.argument_count; i++) {
        int value = m->step.arguments[i].value;
        const fr_plan_region *region = region_at(plan, value);
        if (region && region->donor != FR_NONE) value = region->donor;
        if (value != FR_NONE && (region || value < plan->buffer_count) && !is_checks(plan, value))
            m->accesses[m->access_count++] = (access){value, uses.is_written[i]};
    }
}

static double allowance_of(const fr_scheduler *s)
{
    double bytes = 0;
    for (int i = 0; i < s->term_count; i++) {
        const fr_term *term = s->terms[i];
        if (term->kind == FR_NODE_DATA || term->is_result)
            bytes += (double)(term->is_result ? term->size : term->source_size) *
                     fr__dtypes[term->dtype].size;
    }
    return FREE_BYTES + bytes / BYTES_SHARE;
}

/* For one place: how many launches a step must come after, to read it and to write it. */
typedef struct {
    int to_read, to_write;
} hazards;

/* The first position that the launch could take. Adds up the temporaries that start with it. */
static int earliest_position(const fr_plan *plan, const launch *moving, const hazards *places,
                             double *new_bytes)
{
    int earliest = 0;
    for (const member *m = moving->first; m; m = m->next) {
        for (int i = 0; i < m->access_count; i++) {
            access a = m->accesses[i];
            hazards h = places[a.place];
            earliest = (int)fr__greater(earliest, a.is_written ? h.to_write : h.to_read);
            const fr_plan_region *region = region_at(plan, a.place);
            if (region && !region->is_lasting && !h.to_write) *new_bytes += (double)region->bytes;
        }
    }
    return earliest;
}

static void note_position(const launch *moved, int position, hazards *places)
{
    for (const member *m = moved->first; m; m = m->next) {
        for (int i = 0; i < m->access_count; i++) {
            hazards *h = &places[m->accesses[i].place];
            h->to_write = (int)fr__greater(h->to_write, position + 1);
            if (m->accesses[i].is_written) h->to_read = position + 1;
        }
    }
}

/* Moves each launch into the first of its kind that it can reach, and returns how many are left. */
static int sweep(fr_scheduler *s, launch *launches, int count, double allowance)
{
    hazards *places = FR_SCRATCH(s, hazards, s->plan->buffer_count + s->plan->region_count);
    int kept = 0, fence = 0;
    double spent = 0; /* By the moves since the fence, which nothing crosses. */
    for (int i = 0; i < count; i++) {
        launch moving = launches[i];
        double bytes = 0;
        int position = (int)fr__greater(earliest_position(s->plan, &moving, places, &bytes),
                                        fr__greater(fence, kept - LAUNCHES_SEARCHED));
        if (!moving.kind || bytes > allowance) position = kept;
        while (position < kept && launches[position].kind != moving.kind)
            position++;
        if (position < kept && (spent += bytes) > allowance) {
            position = fence = kept;
            spent = 0;
        }
        note_position(&moving, position, places);
        launch *host = &launches[position];
        if (position == kept) {
            launches[kept++] = moving;
        } else {
            host->last->next = moving.first;
            host->last = moving.last;
            host->count += moving.count;
        }
    }
    return kept;
}

/* A quick test that spares most short plans the rest. */
static bool has_kind_twice(const launch *launches, int count)
{
    for (int i = 1; i < count; i++)
        for (int j = (int)fr__greater(i - LAUNCHES_SEARCHED, 0); launches[i].kind && j < i; j++)
            if (launches[j].kind == launches[i].kind) return true;
    return false;
}

static void reverse(launch *launches, int count)
{
    for (int i = 0; i < count / 2; i++) {
        launch other = launches[count - 1 - i];
        launches[count - 1 - i] = launches[i];
        launches[i] = other;
    }
}

/* The plan takes over the member's hold on its kernel. */
static void add_step(fr_plan *plan, const member *m)
{
    m->fusion->step = plan->step_count;
    plan->steps[plan->step_count] = m->step;
    plan->kernels[plan->step_count++] = m->kernel;
}

static void add_job(fr_plan *plan, const launch *l)
{
    fr_step *first = &plan->steps[plan->step_count];
    double work = 0;
    for (const member *m = l->first; m; m = m->next) {
        add_step(plan, m);
        work += m->fusion->work;
        plan->steps[m->fusion->step].joins_previous = m != l->first;
    }
    if (l->count > 1) first->threads = 1 + (uint32_t)(work / work_a_thread);
}

/* Kernels are compiled for a few numbers of members only. */
static uint32_t capacity_for(int count, int room)
{
    return (uint32_t)fr__lesser(count <= 4 ? 4 : count <= 16 ? 16 : MAX_MEMBERS, room);
}

/* Makes the step `into` launch the `count` steps from `from`, which give up their kernel. */
static void merge_steps(fr_scheduler *s, int from, int count, uint32_t capacity, int into)
{
    fr_plan *plan = s->plan;
    const fr_ir *single = &plan->kernels[from]->ir;
    uint32_t words = fr__member_words(single), groups = 0;
    fr_step_argument *arguments = FR_PLANNED(s, fr_step_argument, capacity * words);
    for (uint32_t i = 0; i < capacity; i++) {
        const fr_step *step = i < (uint32_t)count ? &plan->steps[from + (int)i] : NULL;
        for (uint32_t word = 0; word + 1 < words; word++)
            arguments[i * words + word] =
                step ? step->arguments[word] : (fr_step_argument){.value = FR_NONE};
        arguments[i * words + words - 1] = (fr_step_argument){FR_NONE, .constant = groups};
        if (step) groups += step->groups;
    }

    fr_ir ir = *single;
    ir.members = capacity;
    ir.code = fr__alloc(ir.count * sizeof *ir.code);
    if (!ir.code) fr__give_up(s, fr__no_memory());
    memcpy(ir.code, single->code, ir.count * sizeof *ir.code);
    fr_kernel_state *merged = fr__planned_kernel(s, &ir);
    for (int i = from; i < from + count; i++) {
        fr__kernel_release(plan->kernels[i]);
        plan->kernels[i] = NULL;
    }
    plan->kernels[into] = merged;
    plan->steps[into] =
        (fr_step){.groups = groups, .argument_count = capacity * words, .arguments = arguments};
}

static void move_step(fr_plan *plan, int from, int into)
{
    fr_kernel_state *kernel = plan->kernels[from];
    plan->kernels[from] = NULL;
    plan->kernels[into] = kernel;
    plan->steps[into] = plan->steps[from];
}

/* The steps stand in the order of the launches. Members that do not fit one kernel's arguments are
 * dealt evenly to several launches, which can then share a kernel. */
static void merge_kernels(fr_scheduler *s, const launch *launches, int count)
{
    int steps = 0;
    for (const launch *l = launches; l < launches + count; l++) {
        int room = l->kind ? room_for_members(s, l->first->kernel) : 1;
        int parts = (int)fr__ceil_div(l->count, room);
        uint32_t capacity = capacity_for((int)fr__ceil_div(l->count, parts), room);
        const member *m = l->first;
        for (int left = l->count; left > 0; parts--, steps++) {
            int members = (int)fr__ceil_div(left, parts);
            if (members > 1)
                merge_steps(s, m->fusion->step, members, capacity, steps);
            else
                move_step(s->plan, m->fusion->step, steps);
            for (left -= members; members > 0; members--, m = m->next)
                m->fusion->step = steps;
        }
    }
    s->plan->step_count = steps;
}

void fr__merge_launches(fr_scheduler *s)
{
    fr_plan *plan = s->plan;
    int count = plan->step_count;
    if (count < 2) return;
    member *members = FR_SCRATCH(s, member, count);
    launch *launches = FR_SCRATCH(s, launch, count);
    for (fr_fusion *fusion = s->fusions; fusion; fusion = fusion->next) {
        if (fusion->step == FR_NONE) continue;
        member *m = &members[fusion->step];
        *m = (member){fusion, plan->steps[fusion->step], .kernel = plan->kernels[fusion->step]};
        launches[fusion->step] = (launch){kind_of(s, m), m, m, 1};
    }
    if (!has_kind_twice(launches, count)) return;
    for (int i = 0; i < count; i++)
        list_accesses(s, &members[i]);
    /* Hazards read the same from either end: steps move earlier, and then later. */
    double allowance = allowance_of(s);
    for (int direction = 0; direction < 2; direction++) {
        count = sweep(s, launches, count, allowance);
        reverse(launches, count);
    }
    if (count == plan->step_count) return;

    plan->step_count = 0;
    fr_fusion **link = &s->fusions;
    for (int i = 0; i < count; i++) {
        for (const member *m = launches[i].first; m; m = m->next) {
            if (!s->is_cpu) add_step(plan, m);
            *link = m->fusion;
            link = &m->fusion->next;
        }
        if (s->is_cpu) add_job(plan, &launches[i]);
    }
    *link = NULL;
    if (!s->is_cpu) merge_kernels(s, launches, count);
}
