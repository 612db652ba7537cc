#include "backend/opencl/pocl.h"

#include "base/headroom.h"
#include "base/mappings.h"
#include "base/stack.h"
#include "base/system.h"

#include <limits.h>

/* Several times what compiling and linking take. */
enum {
    CACHE_BYTES = 32 << 20,
    COMPILER_STACK_BYTES = 1 << 20,
    LINKER_DESCRIPTORS = 32,
    LINKER_PROCESSES = 4,
    SPARE_MAPPINGS = 1024,
};

static bool has_room_in_cache(void)
{
    static const struct {
        const char *variable, *rest;
    } places[] = {{"POCL_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/pocl"}, {"HOME", "/.cache/pocl"}};
    char folder[PATH_MAX] = "/tmp/pocl";
    for (size_t i = 0; i < FR_COUNT(places); i++) {
        const char *start = fr__getenv(places[i].variable);
        if (!start) continue;
        snprintf(folder, sizeof folder, "%s%s", start, places[i].rest);
        break;
    }
    return fr__has_room_for_library(folder, CACHE_BYTES);
}

static bool has_linker(void)
{
    char found[PATH_MAX];
    const char *folders = fr__getenv("PATH");
    return fr__next_on_path(&folders, "ld", found, sizeof found);
}

/* NULL if there is none. */
static const char *find_obstacle(void)
{
    if (!fr__can_await_children()) return "the host ignores or handles SIGCHLD";
    if (!has_linker()) return "there is no ld on PATH";
    if (!has_room_in_cache()) return "PoCL's cache folder is full, unwritable or not executable";
    if (!fr__has_room_for_descriptors(LINKER_DESCRIPTORS)) return "few descriptors are left";
    if (fr__default_stack_bytes() < COMPILER_STACK_BYTES) return "threads have small stacks";
    if (!fr__has_room_to_map(FR_OPENCL_COMPILER_BYTES)) return "little memory is left";
    if (!fr__has_room_for_threads(LINKER_PROCESSES)) return "few more processes may start";
    return NULL;
}

fr_error *fr__pocl_check_mappings(void)
{
    if (fr__mappings_left() >= SPARE_MAPPINGS) return NULL;
    return fr__error(FR_ERROR_LIMIT, "the process has nearly as many mappings as vm.max_map_count "
                                     "allows, and PoCL keeps four for each kernel that it has run");
}

const char *fr__pocl_obstacle(const fr_opencl_context *context)
{
    const char *obstacle = context->is_pocl_processor ? find_obstacle() : NULL;
    if (obstacle) fr__log("opencl: PoCL cannot compile in this process, since %s", obstacle);
    return obstacle;
}
