/* Plans by signature. When it is full, the least recently used go. */
#include "schedule/plan.h"

enum { BUCKETS = 2048, MAX_PLANS = 1024, MAX_BYTES = 64 << 20 };

static fr_plan *buckets[BUCKETS];
static fr_plan *newest, *oldest;
static size_t plan_count, total_bytes;

static void unlink_by_age(fr_plan *plan)
{
    *(plan->newer ? &plan->newer->older : &newest) = plan->older;
    *(plan->older ? &plan->older->newer : &oldest) = plan->newer;
}

static void link_as_newest(fr_plan *plan)
{
    plan->newer = NULL;
    plan->older = newest;
    *(newest ? &newest->newer : &oldest) = plan;
    newest = plan;
}

fr_plan *fr__plan_cache_find(const fr_signature *signature)
{
    fr_plan *plan = buckets[signature->hash % BUCKETS];
    while (plan && !fr__plan_matches(plan, signature))
        plan = plan->next_in_bucket;
    if (plan) {
        unlink_by_age(plan);
        link_as_newest(plan);
    }
    return plan;
}

static void evict(fr_plan *plan)
{
    fr_plan **link = &buckets[plan->signature.hash % BUCKETS];
    while (*link != plan)
        link = &(*link)->next_in_bucket;
    *link = plan->next_in_bucket;
    unlink_by_age(plan);
    plan_count--;
    total_bytes -= plan->arena.bytes;
    fr__plan_release(plan);
}

static bool launches_closed_kernel(const fr_plan *plan)
{
    for (size_t i = 0; i < fr__signed_launch_count(&plan->signature); i++)
        if (fr__signed_variants(&plan->signature)[i]->owner->is_closed) return true;
    return false;
}

void fr__plan_cache_sweep(void)
{
    for (fr_plan *plan = oldest, *newer; plan; plan = newer) {
        newer = plan->newer;
        if (launches_closed_kernel(plan)) evict(plan);
    }
}

void fr__plan_cache_clear(void)
{
    while (oldest)
        evict(oldest);
}

void fr__plan_cache_add(fr_plan *plan)
{
    if (launches_closed_kernel(plan)) return;
    while (oldest && (plan_count >= MAX_PLANS || total_bytes + plan->arena.bytes > MAX_BYTES))
        evict(oldest);
    fr_plan **bucket = &buckets[plan->signature.hash % BUCKETS];
    plan->next_in_bucket = *bucket;
    *bucket = fr__plan_retain(plan);
    link_as_newest(plan);
    plan_count++;
    total_bytes += plan->arena.bytes;
}
