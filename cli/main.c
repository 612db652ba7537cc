/* The `ferrule` tool: what this machine can run on, array files, custom kernels, and the kernel
 * cache. */
#include "tool.h"

#include <ferrule/ferrule.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char usage[] =
    "usage: ferrule COMMAND\n"
    "\n"
    "  devices        List the devices, and the drivers and libraries behind them\n"
    "  inspect FILE   List the arrays and metadata in a .npy, .npz or .safetensors file\n"
    "  check FILE.cl  Verify a file of OpenCL C kernels, with no device, and list them\n"
    "    -D NAME[=VALUE]            Define a macro\n"
    "    -I FOLDER                  Look there for included files\n"
    "    --kernel NAME              Show only this kernel\n"
    "    --emit ir|cuda|opencl|c    Show what the kernels become\n"
    "    --group X[,Y[,Z]]          For groups of this size\n"
    "    --unchecked                Without bounds checks\n"
    "  cache          Show the disk cache of compiled kernels\n"
    "  cache clear    Empty it\n"
    "  -h, --help     Show this text\n"
    "  --version      Show the library's version\n"
    "\n"
    "Environment:\n"
    "  FERRULE_DEVICE        The default device: cpu, cuda, cuda:1, opencl:0 and so on\n"
    "  FERRULE_CAPABILITIES  Set to phone to lower every device's capabilities, for testing\n"
    "  FERRULE_CACHE_DIR     Where the cache is kept\n"
    "  FERRULE_CACHE_MAX_MB  Its limit in MiB; 0 turns it off\n"
    "  FERRULE_TRACE         A file for a timeline of the work, which Perfetto can show\n"
    "  FERRULE_LOG           Set to 1 to hear what is chosen, and why\n";

int misused(const char *complaint, const char *word)
{
    fprintf(stderr, "ferrule: %s '%s'\n%s", complaint, word, usage);
    return EXIT_USAGE;
}

static const char *yes_or_no(bool answer)
{
    return answer ? "yes" : "no";
}

static void print_capabilities(const fr_device_info *info, bool is_default)
{
    printf("  %s%s: %s\n", info->name, is_default ? " (default)" : "", info->description);
    printf("    GPU:                %s\n", yes_or_no(info->is_gpu));
    printf("    compute units:      %" PRIu32 "\n", info->compute_units);
    print_size("    memory:             ", info->memory_bytes);
    print_size("    largest allocation: ", info->max_allocation_bytes);
    if (info->local_memory_bytes) {
        print_size("    local memory:       ", info->local_memory_bytes);
        printf("    largest group:      %" PRIu32 "\n", info->max_group_size);
    }
    if (info->subgroup_size) printf("    subgroup size:      %" PRIu32 "\n", info->subgroup_size);
    printf("    float64:            %s\n", yes_or_no(info->has_float64));
    printf("    64-bit atomics:     %s\n", yes_or_no(info->has_atomics64));
}

static void print_device(const char *name, const char *default_name)
{
    fr_device device;
    fr_device_info info = {.struct_size = sizeof info};
    bool is_open = fr_device_open(name, &device) == FR_OK;
    if (is_open && fr_device_get_info(device, &info) == FR_OK)
        print_capabilities(&info, strcmp(info.name, default_name) == 0);
    else
        printf("  %s: unavailable: %s\n", name, fr_last_error());
    if (is_open) fr_device_release(device);
}

static void print_gpu_backend(const char *backend, const char *default_name)
{
    size_t count = 0;
    if (fr_device_count(backend, &count) != FR_OK)
        printf("  %s: unavailable: %s\n", backend, fr_last_error());
    else if (count == 0)
        printf("  %s: no devices\n", backend);
    for (size_t index = 0; index < count; index++) {
        char name[32];
        snprintf(name, sizeof name, "%s:%zu", backend, index);
        print_device(name, default_name);
    }
}

static int show_devices(void)
{
    fr_device_info chosen = {.struct_size = sizeof chosen};
    char why_no_default[1024] = "";
    if (fr_device_get_info(FR_DEFAULT_DEVICE, &chosen) != FR_OK)
        snprintf(why_no_default, sizeof why_no_default, "no default device: %s", fr_last_error());

    puts("Devices");
    print_device("cpu", chosen.name);
    print_gpu_backend("cuda", chosen.name);
    print_gpu_backend("opencl", chosen.name);

    puts("\nDrivers and libraries");
    for (size_t index = 0; index < fr_component_count(); index++) {
        fr_component_info info = {.struct_size = sizeof info};
        if (fr_component_get_info(index, &info) != FR_OK) return fail(fr_last_error());
        printf("  %s (%s): %s%s\n", info.name, info.backend,
               info.is_available ? "" : "unavailable: ", info.detail);
    }
    return why_no_default[0] ? fail(why_no_default) : EXIT_DONE;
}

static int show_cache(void)
{
    fr_cache_info info = {.struct_size = sizeof info};
    if (fr_cache_get_info(&info) != FR_OK) return fail(fr_last_error());
    printf("directory: %s\n", info.directory[0] ? info.directory : "none");
    printf("entries:   %" PRIu64 "\n", info.entries);
    print_size("size:      ", info.bytes);
    print_size("limit:     ", info.max_bytes);
    if (info.problem[0]) printf("problem:   %s\n", info.problem);
    return EXIT_DONE;
}

static int clear_cache(void)
{
    if (fr_cache_clear() != FR_OK) return fail(fr_last_error());
    puts("The kernel cache is empty.");
    return EXIT_DONE;
}

static int show_version(void)
{
    printf("ferrule %s\n", fr_version());
    return EXIT_DONE;
}

static const struct {
    const char *word, *second_word;
    int (*run)(void);
} commands[] = {
    {"devices", NULL, show_devices},
    {"cache", NULL, show_cache},
    {"cache", "clear", clear_cache},
    {"--version", NULL, show_version},
};

static int run(int count, char **words)
{
    for (int i = 0; i < count; i++) {
        if (strcmp(words[i], "--help") != 0 && strcmp(words[i], "-h") != 0) continue;
        fputs(usage, stdout);
        return EXIT_DONE;
    }
    for (size_t i = 0; i < sizeof commands / sizeof commands[0]; i++) {
        const char *second = commands[i].second_word;
        if (count == (second ? 2 : 1) && strcmp(words[0], commands[i].word) == 0 &&
            (!second || strcmp(words[1], second) == 0))
            return commands[i].run();
    }
    if (count > 0 && strcmp(words[0], "check") == 0) return check(count - 1, words + 1);
    if (count > 0 && strcmp(words[0], "inspect") == 0) {
        if (count == 2 && words[1][0] != '-') return inspect(words[1]);
        fprintf(stderr, "ferrule: inspect takes one file, and no options\n%s", usage);
        return EXIT_USAGE;
    }
    fputs(count > 0 ? "ferrule: unknown command:" : "ferrule: no command given", stderr);
    for (int i = 0; i < count; i++)
        fprintf(stderr, " %s", words[i]);
    fprintf(stderr, "\n%s", usage);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    int status = run(argc - 1, argv + 1);
    return fflush(stdout) == 0 && !ferror(stdout) ? status : fail("cannot write the output");
}
