/* The kernel cache: damaged, raced for, shared, without a home, and cold in a foreign locale. */
#include "backend/cpu/tier.h"
#include "host.h"
#include "support/scratch.h"
#include "work.h"

#include <glob.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define OWN_CACHE "FERRULE_CACHE_DIR=cache"

enum { NOT_COUNTED = -1 };

/* So that the CPU, too, goes to the cache and the compiler for every kernel. */
static void compile_everything(void)
{
    fr__set_tier_policy(FR_TIER_ALWAYS);
}

/* The variant is how many kernels it must compile, which the CPU does not count. */
HOST(computes)
{
    compile_everything();
    computes_on(NULL, FEW);
    if (variant != NOT_COUNTED && !runs_on("cpu"))
        CHECK(test_stats(FR_DEFAULT_DEVICE).kernels_compiled == (uint64_t)variant);
}

static bool find_only_entry(char *path, size_t capacity)
{
    glob_t found;
    if (!CHECK(glob("cache/*.kernel", 0, NULL, &found) == 0)) return false;
    (void)snprintf(path, capacity, "%s", found.gl_pathv[0]);
    bool is_alone = CHECK(found.gl_pathc == 1);
    globfree(&found);
    return is_alone;
}

typedef enum { EMPTIED, HALVED, FLIPPED, DAMAGE_COUNT } damage;

static void damage_and_compute(const char *path, damage kind)
{
    size_t count = 0, mended_count = 0;
    char *bytes = scratch_read(path, &count);
    REQUIRE(bytes);
    if (kind == FLIPPED) bytes[count - count / 8] ^= 1;
    count = kind == EMPTIED ? 0 : kind == HALVED ? count / 2 : count;
    CHECK(scratch_write(path, bytes, count));
    SURVIVES(computes, 1, OWN_CACHE);
    char *mended = scratch_read(path, &mended_count);
    CHECK(mended && (mended_count != count || memcmp(mended, bytes, count) != 0));
    free(bytes);
    free(mended);
}

CASE(eight_processes_fill_one_cache_and_damaged_entries_are_rebuilt)
{
    char path[100];
    host racers[8];
    scratch_enter();
    computes_on(NULL, FEW); /* The driver's own cache is not the point. */
    CHECK_OK(fr_device_trim(FR_DEFAULT_DEVICE));
    for (int i = 0; i < COUNT(racers); i++)
        racers[i] = START_HOST(computes, NOT_COUNTED, OWN_CACHE);
    for (int i = 0; i < COUNT(racers); i++)
        host_finish(racers[i]);
    REQUIRE(find_only_entry(path, sizeof path));
    for (damage kind = 0; kind < DAMAGE_COUNT; kind++)
        damage_and_compute(path, kind);
    SURVIVES(computes, 0, OWN_CACHE);
}

HOST(runs_kernels_of_one_name)
{
    compile_everything();
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    for (int factor = variant; factor <= 3; factor++)
        CHECK_OK(compute_custom(s, factor));
    CHECK_OK(fr_scope_close(s));
}

CASE(kernels_of_one_name_run_their_own_machine_code)
{
    if (!applies(affords_kernels())) return;
    scratch_enter();
    SURVIVES(runs_kernels_of_one_name, 3, OWN_CACHE);
    SURVIVES(runs_kernels_of_one_name, 2, OWN_CACHE);
}

HOST(computes_without_privileges)
{
    give_up_privileges();
    CHECK(mkdir("home/made", 0700) != 0);
    compile_everything();
    computes_on(NULL, FEW);
}

CASE(home_may_be_read_only_missing_or_unset)
{
    char read_only[300], missing[300];
    const char *folder = scratch_enter();
    REQUIRE(mkdir("home", 0500) == 0);
    (void)snprintf(read_only, sizeof read_only, "HOME=%s/home", folder);
    (void)snprintf(missing, sizeof missing, "HOME=%s/home/missing", folder);
    const char *homes[] = {read_only, missing, "HOME"};
    for (int i = 0; i < COUNT(homes); i++)
        SURVIVES(computes_without_privileges, i, homes[i], "FERRULE_CACHE_DIR", "XDG_CACHE_HOME",
                 "CUDA_CACHE_PATH");
    CHECK(scratch_count("home") == 0);
}

static bool writes_commas(void)
{
    char text[8];
    (void)snprintf(text, sizeof text, "%.2f", 1.25);
    return strcmp(text, "1,25") == 0;
}

/* A scalar is an argument, so the custom kernel is what takes 1.25 through text and back. */
HOST(computes_in_german)
{
    static const char source[] = "kernel void k(global float *x) { x[get_global_id(0)] *= 1.25f; }";
    REQUIRE(setlocale(LC_ALL, "de_DE.UTF-8") && writes_commas());
    compile_everything();
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    CHECK_OK(compute(s, FEW));
    fr_kernel kernel;
    fr_array result;
    fr_argument x = {FR_ARGUMENT_ARRAY, .array = counting(s, FEW)};
    CHECK_OK(fr_kernel_create(source, NULL, NULL, &kernel));
    CHECK_OK(fr_kernel_launch(s, kernel, &x, 1, FR_INTS(FEW), FR_ANY_GROUP, &result, 1));
    CHECK_OK(read_multiples(result, FEW, 1.25f));
    CHECK_OK(fr_kernel_release(kernel));
    double values[2];
    fr_array constants = fr_logaddexp(s, fr_erf(s, counting(s, 2)), fr_float(s, 0.5));
    if (test_read(fr_log10(s, constants), values, 2) && has_values())
        CHECK(values[1] > 0.139 && values[1] < 0.140);
    CHECK_OK(fr_scope_close(s));
    CHECK(writes_commas() && uselocale(NULL) == LC_GLOBAL_LOCALE);
    CHECK(strcmp(setlocale(LC_ALL, NULL), "de_DE.UTF-8") == 0);
}

CASE(a_decimal_comma_changes_no_result_and_stays_the_hosts)
{
    if (!applies(affords_kernels())) return;
    if (access(LOCALES "/de_DE.UTF-8/LC_NUMERIC", R_OK) != 0) {
        test_skip("the German locale could not be built; install the package locales");
        return;
    }
    scratch_enter();
    SURVIVES(computes_in_german, 0, OWN_CACHE, "LOCPATH=" LOCALES, "LC_ALL=de_DE.UTF-8");
}
