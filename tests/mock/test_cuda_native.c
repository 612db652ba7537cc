/* What the driver is given for native and custom kernels, one by one and in graphs. */
#include "backend/backend.h"
#include "base/fault.h"
#include "ir/custom.h"
#include "mock.h"
#include "support/scratch.h"
#include "support/test.h"

#include <sys/wait.h>

enum { WORD_OUTPUT = FR_FIXED_WORDS, WORD_TRIPLE = WORD_OUTPUT + 2, WORDS = WORD_TRIPLE + 2 };
enum { SHARED_BYTES = 100, MOST_SEEN = 4 };

static const fr_backend *const cuda = &fr__cuda_backend;
static void *context, *queue, *native, *custom;

static mock_launch seen[MOST_SEEN];
static int seen_count;

static void note_launch(const mock_launch *launch)
{
    seen[seen_count++ % MOST_SEEN] = *launch;
}

static bool works(fr_error *error)
{
    bool has_worked = CHECK_THAT(!error, "%s", error ? error->message : "");
    fr__error_release(error);
    return has_worked;
}

static bool build(fr_ir_form form, void **kernel)
{
    static const char entry_and_source[] =
        "f\0__global__ void f(int *out, int3 triple) { *out = triple.z; }";
    fr_instruction code[] = {
        {0},
        {FR_OP_BUFFER, FR_UINT8, 1, .bits = WORD_OUTPUT},
        {FR_OP_LOCAL_BUFFER, FR_UINT8, 1, .bits = SHARED_BYTES},
        {FR_OP_PARAMETER, FR_UINT8, 1, .alignment = 12, .bits = WORD_TRIPLE},
    };
    fr_ir ir = {code,         form == FR_IR_NATIVE ? 4 : 3, 30, WORDS,
                .form = form, .group_shape = {2, 3, 5}};
    if (form == FR_IR_NATIVE)
        fr__text_append(&ir.data, entry_and_source, sizeof entry_and_source - 1);
    fr_text source = {0}, binary = {0};
    bool is_built = works(fr__ir_verify(&ir));
    if (is_built) cuda->emit(context, &ir, &source);
    is_built = is_built && works(cuda->compile_apart(context, &ir, source.data, &binary)) &&
               works(cuda->load(context, &ir, &binary, kernel));
    fr__text_free(&ir.data);
    fr__text_free(&source);
    fr__text_free(&binary);
    return is_built;
}

static bool begin(void)
{
    seen_count = 0;
    mock.on_launch = note_launch;
    if (custom) return true;
    fr_capabilities can;
    fr_error *error = cuda->open(0, &context, &can);
    if (error && error->status == FR_ERROR_UNAVAILABLE && strstr(error->message, "libnvrtc")) {
        fr__error_release(error);
        test_skip("no NVRTC");
        return false;
    }
    return works(error) && works(cuda->open_queue(context, &queue)) &&
           build(FR_IR_NATIVE, &native) && build(FR_IR_CUSTOM, &custom);
}

static const uint64_t words[WORDS] = {[FR_WORD_GROUPS] = 7, 11, 13, 0x1000, 4, 0x200000001, 3};
enum { GROUPS = 7 * 11 * 13 };

static bool is_native_launch(const mock_launch *launch)
{
    static const fr_cu_extents expected = {{7, 11, 13}, {2, 3, 5}, SHARED_BYTES};
    return memcmp(&launch->extents, &expected, sizeof expected) == 0 && !launch->starts_early &&
           launch->parameter_count == 2 && launch->parameters[0] == words[WORD_OUTPUT] &&
           memcmp(&launch->parameters[1], &words[WORD_TRIPLE], 12) == 0;
}

static bool is_custom_launch(const mock_launch *launch)
{
    static const fr_cu_extents expected = {{GROUPS, 1, 1}, {30, 1, 1}, 0};
    return memcmp(&launch->extents, &expected, sizeof expected) == 0;
}

TEST(only_a_custom_kernel_is_flat_and_neither_starts_early)
{
    if (!begin()) return;
    REQUIRE(works(cuda->launch(queue, native, GROUPS, words)));
    REQUIRE(works(cuda->launch(queue, custom, GROUPS, words)));
    CHECK(is_native_launch(&seen[0]) && is_custom_launch(&seen[1]) && !seen[1].starts_early);
}

TEST(a_graph_keeps_that_and_takes_another_grid)
{
    if (!begin()) return;
    fr_launch launches[] = {
        {custom, GROUPS, words}, {native, GROUPS, words}, {custom, GROUPS, words}};
    void *recording;
    REQUIRE(works(cuda->recorder->record(queue, launches, FR_COUNT(launches), &recording)));
    CHECK(works(cuda->recorder->replay(recording)) && seen_count == 3);
    CHECK(is_native_launch(&seen[1]) && is_custom_launch(&seen[2]) && !seen[2].starts_early);

    const uint64_t turned[WORDS] = {[FR_WORD_GROUPS] = 13, 7, 11};
    seen_count = 0;
    CHECK(works(cuda->recorder->rebind(recording, 1, &(fr_launch){native, GROUPS, turned})));
    CHECK(works(cuda->recorder->replay(recording)));
    CHECK(seen[1].extents.grid[0] == 13 && seen[1].extents.grid[2] == 11 && !seen[1].starts_early);
    cuda->recorder->discard(recording);
}

TEST(a_compile_that_fails_at_any_step_leaves_no_process_or_descriptor)
{
    static const fr_fault kinds[] = {FR_FAULT_HOST_MEMORY, FR_FAULT_THREAD, FR_FAULT_FILE};
    if (!begin()) return;
    const fr_ir ir = {.form = FR_IR_CUSTOM};
    int descriptors = scratch_count("/proc/self/fd");
    for (size_t i = 0; i < FR_COUNT(kinds); i++) {
        for (uint64_t nth = 1, has_fired = true; has_fired; nth++) {
            fr_text binary = {0};
            fr__fault_arm(kinds[i], nth, true);
            fr_error *error = cuda->compile_apart(context, &ir, "__global__ void f() {}", &binary);
            has_fired = fr__fault_disarm();
            CHECK(error ? has_fired : binary.length > 0);
            CHECK(waitpid(-1, NULL, WNOHANG) < 0 && scratch_count("/proc/self/fd") == descriptors);
            fr__error_release(error);
            fr__text_free(&binary);
        }
    }
}
