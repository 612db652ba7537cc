/* When the CPU starts a compiler, and how it copes with one that is missing or misbehaves. Each
 * case is a child process, since the compiler is chosen once. */
#include "backend/cpu/compiler.h"
#include "backend/cpu/tier.h"
#include "base/fault.h"
#include "base/process.h"
#include "base/system.h"
#include "cpu_kernel.h"
#include "support/scratch.h"
#include "support/start.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LANES = 64, GROUPS = 4096, COUNT = LANES * GROUPS, PATIENCE_SECONDS = 120 };

static char home[PATH_MAX];

static const char *in_home(const char *name)
{
    static char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", home, name);
    return path;
}

/* The cases call the compiler cc. In a cross build, that is to be the one that FERRULE_CC names. */
static void name_the_cross_compiler_cc(void)
{
    static bool is_named;
    const char *compiler = getenv("FERRULE_CC"), *path = getenv("PATH");
    if (is_named || !test_is_emulated() || !compiler || !path) return;
    is_named = true;
    fr_text script = {0}, search = {0};
    fr__text_printf(&script, "#!/bin/sh\nexec '%s' \"$@\"\n", compiler);
    fr__text_printf(&search, "%s:%s", scratch_enter(), path);
    CHECK(scratch_write("cc", script.data, script.length) && chmod("cc", 0700) == 0);
    setenv("PATH", search.data, 1);
    fr__text_free(&script);
    fr__text_free(&search);
}

/* False, with the test skipped, if there is no real compiler. */
static bool start_case(void)
{
    name_the_cross_compiler_cc();
    snprintf(home, sizeof home, "%s", scratch_enter());
    mkdir("tmp", 0700);
    setenv("TMPDIR", in_home("tmp"), 1);
    setenv("FERRULE_CACHE_DIR", in_home("cache"), 1);
    unsetenv("FERRULE_CC");
    fr_text path = {0};
    bool has_compiler = fr__find_program("cc", &path);
    fr__text_free(&path);
    if (!has_compiler) test_skip("there is no C compiler");
    return has_compiler;
}

/* A compiler that notes each run in "runs", and then does as `script` says. */
static void use_script(const char *script)
{
    char text[4 * PATH_MAX];
    int length = snprintf(text, sizeof text, "#!/bin/sh\nH='%s'\necho run >>\"$H/runs\"\n%s\n",
                          home, script);
    CHECK(scratch_write("a compiler; $HOME", text, (size_t)length));
    chmod("a compiler; $HOME", 0700);
    setenv("FERRULE_CC", in_home("a compiler; $HOME"), 1);
}

/* out[i] = i * factor */
static fr_ir multiples(int factor)
{
    fr_ir_builder b = {0};
    fr_value item = item_index(&b, LANES);
    store_output(&b, item, fr__ir_with(&b, FR_OP_MUL, item, factor));
    return finish(&b, LANES);
}

static void *load_multiples(int factor)
{
    fr_ir ir = multiples(factor);
    void *kernel = load_kernel(&ir, level_count() - 1);
    fr__ir_free(&ir);
    return kernel;
}

static bool gives_multiples(void *kernel, int factor)
{
    static int32_t out[COUNT];
    memset(out, 0, sizeof out);
    bool is_right = succeeds(fr__cpu_backend.launch(NULL, kernel, GROUPS, ARGUMENTS(POINTER(out))));
    for (int i = 0; i < COUNT; i++)
        is_right &= out[i] == i * factor;
    return is_right;
}

/* Tells the tier that launches took this long. */
static void spend(void *kernel, int launches, double seconds)
{
    for (int i = 0; i < launches; i++)
        fr__tier_note(((fr_program *)kernel)->tier, &(double){fr__now() - seconds}, true);
}

static bool has_code(void *kernel)
{
    return fr__tier_code(((fr_program *)kernel)->tier) != NULL;
}

static void await_builds(void)
{
    for (int i = 0; fr__count_tiers().unfinished && i < 1000 * PATIENCE_SECONDS; i++)
        usleep(1000);
}

static bool compiles_when_hot(void)
{
    void *kernel = load_multiples(3);
    spend(kernel, 4, 1);
    bool is_right = gives_multiples(kernel, 3);
    await_builds();
    return is_right && has_code(kernel) && gives_multiples(kernel, 3) && scratch_count("tmp") == 0;
}

static bool loads_without_compiling(void)
{
    void *kernel = load_multiples(3);
    spend(kernel, 1, 1e-3);
    return has_code(kernel) && gives_multiples(kernel, 3);
}

TEST(a_hot_kernel_is_compiled_once_and_then_found_on_disk)
{
    if (!start_case()) return;
    use_script("exec cc \"$@\"");
    CHECK(scratch_in_child(compiles_when_hot, false));
    CHECK(scratch_in_child(loads_without_compiling, false));
    CHECK(scratch_holds("runs", "run\n"));
}

static bool leaves_cheap_kernels(void)
{
    void *kernel = load_multiples(3);
    spend(kernel, 1, 0);
    return fr__count_tiers().unfinished == 0 && !has_code(kernel);
}

TEST(a_kernel_that_ran_once_briefly_starts_no_compiler)
{
    if (!start_case()) return;
    use_script("exit 1");
    CHECK(scratch_in_child(leaves_cheap_kernels, false));
    CHECK(access("runs", F_OK) != 0);
}

static bool keeps_interpreting(void)
{
    bool is_right = true;
    for (int factor = 2; factor < 8; factor++) {
        void *kernel = load_multiples(factor);
        spend(kernel, 4, 1);
        await_builds();
        is_right &= gives_multiples(kernel, factor) && !has_code(kernel);
        fr__cpu_backend.unload(NULL, kernel);
    }
    fr_text description = {0};
    return is_right && fr__compiler_probe(&description) && scratch_count("tmp") == 0;
}

TEST(without_a_compiler_the_interpreter_carries_on)
{
    static const char *const settings[] = {"", "none", "no-such-compiler", "/dev/null", "/"};
    if (!start_case()) return;
    for (size_t i = 0; i < FR_COUNT(settings); i++) {
        setenv("FERRULE_CC", settings[i], 1);
        CHECK_THAT(scratch_in_child(keeps_interpreting, false), "'%s'", settings[i]);
    }
}

static bool keeps_interpreting_silently(void)
{
    int printed = open("printed", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    return dup2(printed, 1) == 1 && dup2(printed, 2) == 2 && keeps_interpreting();
}

TEST(a_broken_compiler_is_tried_only_a_few_times)
{
    static const char *const scripts[] = {
        "echo out; echo error >&2; mkdir litter; exit 1",
        "kill -KILL $$",
        "exit 0",
        "echo nonsense >output",
        "cc \"$@\" && head -c 600 output >part && mv part output",
        "echo 'void f(void); void g(void) { f(); }' >>input.c; exec cc \"$@\"",
    };
    for (size_t i = 0; i < FR_COUNT(scripts); i++) {
        if (!start_case()) return;
        use_script(scripts[i]);
        CHECK_THAT(scratch_in_child(keeps_interpreting_silently, false), "%s", scripts[i]);
        CHECK(scratch_holds("runs", "run\nrun\nrun\nrun\n")); /* The last is the probe. */
        CHECK(scratch_holds("printed", ""));
    }
}

static bool compiles_for_an_awkward_host(void)
{
    (void)signal(SIGCHLD, SIG_IGN);
    umask(0);
    close(0);
    return dup2(2, 9) == 9 && compiles_when_hot();
}

TEST(the_hosts_signals_and_descriptors_do_not_matter)
{
    if (!start_case()) return;
    use_script("true >&9 && exit 1\nexec cc \"$@\"");
    CHECK(scratch_in_child(compiles_for_an_awkward_host, false));
    setenv("TMPDIR", in_home("missing"), 1);
    unsetenv("FERRULE_CC");
    CHECK(scratch_in_child(compiles_when_hot, false));
}

TEST(the_compiler_does_not_work_where_others_could_swap_its_folder)
{
    if (!start_case()) return;
    use_script("case $(pwd -P) in \"$(cd \"$H\" && pwd -P)\"/*) exit 1 ;; esac\nexec cc \"$@\"");
    REQUIRE(chmod("tmp", 0777) == 0);
    CHECK(scratch_in_child(compiles_when_hot, false));
    CHECK(scratch_holds("runs", "run\n"));
}

static bool survives_each_fault(fr_fault kind, const fr_ir *ir)
{
    bool is_sound = true, has_fired = true;
    for (uint64_t nth = 1; has_fired; nth++) {
        fr_text source = {0};
        fr_code code = {0};
        size_t scratch_bytes;
        fr__fault_arm(kind, nth, false);
        fr_error *error = fr__emit_for_host(FR_ISA_PORTABLE, ir, &source, &scratch_bytes);
        if (!error) error = fr__compile_and_load(FR_ISA_PORTABLE, source.data, &code);
        has_fired = fr__fault_disarm();
        is_sound &= (error ? has_fired && !code.entry : !!code.entry) && scratch_count("tmp") == 0;
        fr__error_release(error);
        fr__code_free(&code);
        fr__text_free(&source);
    }
    return is_sound;
}

static bool survives_faults(void)
{
    fr_ir ir = multiples(3);
    return fr__has_compiler() && survives_each_fault(FR_FAULT_HOST_MEMORY, &ir) &&
           survives_each_fault(FR_FAULT_FILE, &ir);
}

TEST(a_build_survives_each_failed_allocation_and_file_operation)
{
    if (!start_case()) return;
    use_script("[ -e \"$H/built\" ] || cc \"$@\" -o \"$H/built\"\nexec cp \"$H/built\" output");
    CHECK(scratch_in_child(survives_faults, false));
}

static bool stops_at_the_time_limit(void)
{
    fr__prepare_for_tools();
    fr_text output = {0};
    const char *const arguments[] = {getenv("FERRULE_CC"), NULL};
    fr_error *error = fr__run_tool(&(fr_tool){arguments, 50}, "", &output);
    return error && error->status == FR_ERROR_LIMIT && wait(NULL) < 0 && errno == ECHILD &&
           scratch_count("tmp") == 0;
}

static void *start_a_build(void)
{
    void *kernel = load_multiples(3);
    spend(kernel, 4, 1);
    for (int i = 0; access("runs", F_OK) != 0 && i < 1000 * PATIENCE_SECONDS; i++)
        usleep(1000);
    return kernel;
}

static bool reports_litter;

/* Destructors run after the library's exit handler. */
__attribute__((destructor)) static void report_litter(void)
{
    if (reports_litter) _exit(scratch_count("tmp") != 0 || wait(NULL) >= 0);
}

static bool exits_while_compiling(void)
{
    reports_litter = true;
    if (!gives_multiples(start_a_build(), 3)) return false;
    exit(1);
}

TEST(a_compiler_that_hangs_is_stopped)
{
    if (!start_case()) return;
    use_script("sleep 600");
    CHECK(scratch_in_child(exits_while_compiling, false));
    CHECK(scratch_in_child(stops_at_the_time_limit, false));
}

static void *inherited;

static bool compiles_what_the_parent_had_begun(void)
{
    bool is_right = scratch_write("go", "", 0) && gives_multiples(inherited, 3);
    await_builds();
    return is_right && has_code(inherited) && gives_multiples(inherited, 3);
}

static bool forks_and_unloads_while_compiling(void)
{
    inherited = start_a_build();
    void *evicted = load_multiples(5);
    spend(evicted, 4, 1);
    fr__cpu_backend.unload(NULL, evicted);
    bool is_right = scratch_in_child(compiles_what_the_parent_had_begun, false);
    await_builds();
    return is_right && has_code(inherited) && scratch_count("tmp") == 0;
}

TEST(forking_and_unloading_are_safe_while_compiling)
{
    if (test_defeats_emulator(THREADS_AFTER_FORK) || !start_case()) return;
    use_script("while [ ! -e \"$H/go\" ]; do sleep 0.01; done\nexec cc \"$@\"");
    CHECK(scratch_in_child(forks_and_unloads_while_compiling, false));
}

#ifdef __x86_64__
static int dirty_halves;

static void count_dirty_halves(void)
{
    uint64_t halves[16][2] = {{0}};
    __asm__(".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
            "vextractf128 $1, %%ymm\\n, 16*\\n(%1)\n"
            ".endr"
            : "+m"(halves)
            : "r"(halves));
    for (size_t i = 0; i < FR_COUNT(halves); i++)
        dirty_halves += halves[i][0] || halves[i][1];
}

static bool clears_upper_halves(void)
{
    static const char source[] = "typedef int wide __attribute__((vector_size(32), aligned(1)));\n"
                                 "void " FR_KERNEL_NAME "(wide *x, void (*call)(void))\n"
                                 "{ *x += 1; call(); *x += 1; }\n";
    fr_code code = {0};
    if (!fr__has_compiler() || !succeeds(fr__compile_and_load(FR_ISA_AVX2, source, &code)))
        return false;
    void (*kernel)(int *, void (*)(void));
    memcpy(&kernel, &code.entry, sizeof kernel);
    int x[8] = {0};
    kernel(x, count_dirty_halves);
    count_dirty_halves();
    fr__code_free(&code);
    return x[7] == 2 && dirty_halves == 0;
}

/* Otherwise the SSE code that runs next, the host's too, is several times slower. */
TEST(kernels_clear_the_upper_halves_of_registers_before_calls_and_returns)
{
    if (!__builtin_cpu_supports("avx2"))
        test_skip("the processor has no AVX2");
    else if (start_case())
        CHECK(scratch_in_child(clears_upper_halves, false));
}
#endif
