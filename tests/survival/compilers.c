/* Compilers that are missing, broken, or too new for the driver. */
#include "backend/cpu/tier.h"
#include "hooks.h"
#include "host.h"
#include "mock/mock.h"
#include "support/kernels.h"
#include "support/scratch.h"
#include "work.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct {
    const char *script;
    bool ends;
} broken[] = {
    {"echo error >&2; exit 1", true},
    {"kill -SEGV $$", true},
    {"head -c 5000 /bin/sh >output", true},
    {"cp /bin/sh output", true},
    {"mkfifo output", true},
    {"exec sleep 1000", false},
};

static pid_t compiler_that_started(void)
{
    size_t count = 0;
    char *noted = scratch_read("started", &count);
    pid_t id = noted ? (pid_t)strtol(noted, NULL, 10) : 0;
    free(noted);
    return id;
}

HOST(computes_with_a_broken_compiler)
{
    while (computes_on(NULL, MANY) && !compiler_that_started()) {
    }
    while (broken[variant].ends && fr__count_tiers().unfinished)
        usleep(1000);
    computes_on(NULL, MANY);
    CHECK(fr__count_tiers().loaded == 0);
}

CASE(the_cpu_is_right_whatever_its_compiler_does)
{
    if (!applies(runs_on("cpu"))) return;
    for (int i = 0; i < COUNT(broken); i++) {
        char script[1000], temporary[300];
        const char *folder = scratch_enter();
        int length =
            snprintf(script, sizeof script, "#!/bin/sh\nulimit -c 0\necho $$ >'%s/started'\n%s\n",
                     folder, broken[i].script);
        (void)snprintf(temporary, sizeof temporary, "TMPDIR=%s/tmp", folder);
        REQUIRE(scratch_write("cc", script, (size_t)length) && chmod("cc", 0700) == 0);
        REQUIRE(mkdir("tmp", 0700) == 0);
        SURVIVES(computes_with_a_broken_compiler, i, "FERRULE_CC=./cc", "FERRULE_CACHE_DIR=cache",
                 temporary);
        CHECK_THAT(scratch_count("tmp") == 0 && kill(compiler_that_started(), 0) != 0, "%s",
                   broken[i].script);
    }
}

/* PoCL runs the system's linker, so a kernel that is in no cache can only be an error there. */
HOST(works_without_a_path)
{
    fr_status status = compute(fr_scope_open(FR_DEFAULT_STREAM), FEW);
    if (status != FR_OK && CHECK(runs_on("opencl"))) FAILS_WITH(status, COMPILE, "\"ld\"");
    if (!runs_on("opencl")) tour(NULL);
    CHECK(fr__count_tiers().loaded == 0);
}

CASE(there_may_be_no_c_compiler_and_no_path)
{
    scratch_enter();
    SURVIVES(works_without_a_path, 0, "PATH=/dev/null", "FERRULE_CC");
}

static void check_cuda_is_refused(const char *advice)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    FAILS_WITH(compute(s, FEW), UNAVAILABLE, "nvrtc", advice);
    FAILS_WITH(compute_custom(s, 3), UNAVAILABLE, "nvrtc", advice);
    CHECK_OK(fr_scope_close(s));
    computes_on("cpu", FEW);
}

HOSTED_CASE(cuda_without_nvrtc_says_what_to_install, runs_on("cuda"))
{
    hooks.missing_library = "libnvrtc";
    check_cuda_is_refused("install the CUDA");
}

/* Only the mock driver can be made older. CUDA 12's cannot load what NVRTC 13 writes. */
HOSTED_CASE(a_driver_older_than_nvrtc_says_which_to_install, runs_on("cuda") && !has_values())
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    mock_state *state = driver ? dlsym(driver, "mock") : NULL;
    REQUIRE(state);
    state->driver_version = 12040;
    hooks.missing_library = "libnvrtc.so.12";
    check_cuda_is_refused("nvidia-cuda-nvrtc-cu12");
}
