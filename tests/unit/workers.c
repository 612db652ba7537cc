/* The pool of threads, and how many processors it is told of. */
#include "base/workers.h"
#include "base/quota.h"
#include "support/scratch.h"
#include "support/test.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { THREADS = FR_JOB_PARTS + 4, MOST_ITEMS = 1000 };

__attribute__((constructor)) static void choose_thread_count(void)
{
    setenv("FERRULE_THREADS", "20", 1);
}

static void visit(fr_parallel_job *job, int64_t begin, int64_t end)
{
    for (; begin < end; begin++)
        ((int *)job->context)[begin]++;
}

static void visit_claimed(fr_parallel_job *job)
{
    for (int64_t begin, end; fr__job_claim(job, &begin, &end);)
        visit(job, begin, end);
}

/* The owner works alone for some claims, and then asks for help in two steps. */
static bool visits_each_once(int64_t count, int claims_alone, int threads)
{
    int visits[MOST_ITEMS + 1] = {0};
    fr_parallel_job job = {visit_claimed, visits, .count = count};
    for (int64_t begin, end; claims_alone-- > 0 && fr__job_claim(&job, &begin, &end);)
        visit(&job, begin, end);
    fr__job_share(&job, threads / 2);
    fr__job_run(&job, threads);
    bool is_right = true;
    for (int64_t i = 0; i <= MOST_ITEMS; i++)
        is_right &= visits[i] == (i < count);
    return is_right;
}

static atomic_int wrong_jobs;

static void run_many_jobs(void *unused)
{
    (void)unused;
    for (int i = 0; i < 300; i++) {
        wrong_jobs += !visits_each_once(i % 3 ? i % 23 : MOST_ITEMS - i, i % 7 * 3, 1 + i % 31);
        if (i % 100 == 0) usleep(2000); /* Workers fall asleep. */
    }
}

TEST(each_item_is_claimed_once_among_several_owners)
{
    REQUIRE(fr__thread_count() == THREADS);
    fr_thread owners[3];
    for (size_t i = 0; i < FR_COUNT(owners); i++)
        REQUIRE(!fr__thread_start("test", run_many_jobs, NULL, &owners[i]));
    for (size_t i = 0; i < FR_COUNT(owners); i++)
        fr__thread_join(owners[i]);
    CHECK(wrong_jobs == 0);
}

static void put(const char *path, const char *text)
{
    CHECK(scratch_write(path, text, strlen(text)));
}

static int64_t quota_of(const char *listing)
{
    put("listing", listing);
    return fr__processor_quota("listing", ".");
}

TEST(the_quota_is_the_least_of_a_group_and_those_above_it)
{
    scratch_enter();
    REQUIRE(!mkdir("a", 0700) && !mkdir("a/b", 0700) && !mkdir("cpu", 0700));
    CHECK(fr__processor_quota("absent", ".") == INT64_MAX);
    CHECK(quota_of("0::/a/b\n") == INT64_MAX);
    put("a/b/cpu.max", "max 100000\n");
    CHECK(quota_of("0::/a/b\n") == INT64_MAX);
    put("cpu.max", "800000 100000\n");
    put("a/cpu.max", "250000 100000\n");
    CHECK(quota_of("0::/a/b\n") == 3);
    CHECK(quota_of("0::/\n") == 8 && quota_of("0::/unseen/group") == 8);
    put("a/b/cpu.max", "5 0\n");
    CHECK(quota_of("nonsense\n:\n0::/a/b\n") == 3);

    put("cpu/cpu.cfs_period_us", "100000\n");
    put("cpu/cpu.cfs_quota_us", "-1\n");
    CHECK(quota_of("2:cpuacct,cpu:/docker/1\n") == INT64_MAX);
    put("cpu/cpu.cfs_quota_us", "50000\n");
    CHECK(quota_of("3:memory:/\n2:cpuacct,cpu:/docker/1\n") == 1);
    CHECK(quota_of("2:cpuset:/\n") == INT64_MAX);
}

TEST(the_memory_quota_is_read_from_either_hierarchy)
{
    scratch_enter();
    REQUIRE(!mkdir("a", 0700) && !mkdir("memory", 0700) && !mkdir("memory/b", 0700));
    put("unified", "0::/a\n");
    put("a/memory.max", "max\n");
    CHECK(fr__memory_quota("unified", ".") == INT64_MAX);
    put("memory.max", "8589934592\n");
    CHECK(fr__memory_quota("unified", ".") == 8589934592);
    put("separate", "4:memory:/b\n1:cpu:/a\n");
    put("memory/memory.limit_in_bytes", "9223372036854771712\n");
    put("memory/b/memory.limit_in_bytes", "4096\n");
    CHECK(fr__memory_quota("separate", ".") == 4096);
}
