/* `ferrule check`: verifies a file of kernels, and shows what they become. It opens no device. */
#include "tool.h"

#include <errno.h>
#include <ferrule/ferrule.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Past the library's own limit, which gives the refusal. */
enum { MOST_FILE_BYTES = 16 << 20 };

typedef struct {
    fr_kernel_options options;
    fr_define *defines;
    const char **folders;
    const char *kernel;
    fr_target target; /* 0 for none. */
    int64_t extents[3];
    fr_ints group;
} request;

static void add_define(request *r, char *text)
{
    char *equals = strchr(text, '=');
    if (equals) *equals = '\0';
    r->defines[r->options.define_count++] = (fr_define){text, equals ? equals + 1 : NULL};
}

static bool set_target(request *r, const char *name)
{
    static const char *const names[] = {[FR_TARGET_IR] = "ir",
                                        [FR_TARGET_CUDA] = "cuda",
                                        [FR_TARGET_OPENCL] = "opencl",
                                        [FR_TARGET_C] = "c"};
    for (r->target = FR_TARGET_IR; r->target <= FR_TARGET_C; r->target++)
        if (strcmp(name, names[r->target]) == 0) return true;
    return false;
}

static bool set_group(request *r, char *text)
{
    r->group = (fr_ints){r->extents, 0};
    for (char *end;; text = end + 1) {
        r->extents[r->group.count++] = strtoll(text, &end, 10);
        if (end == text) return false;
        if (*end != ',' || r->group.count == 3) return !*end;
    }
}

/* The value of the option `name` at `words[*at]`: joined to it, or the next word. NULL for another
 * word. */
static char *value_of(const char *name, char **words, int *at)
{
    size_t length = strlen(name);
    char *word = words[*at];
    if (strncmp(word, name, length) != 0) return NULL;
    if (!word[length]) return words[*at + 1] ? words[++*at] : NULL;
    bool is_long = name[1] == '-';
    return !is_long ? word + length : word[length] == '=' ? word + length + 1 : NULL;
}

static int read_request(request *r, char **words)
{
    for (int at = 0; words[at]; at++) {
        char *value;
        if ((value = value_of("-D", words, &at))) {
            add_define(r, value);
        } else if ((value = value_of("-I", words, &at))) {
            r->folders[r->options.include_folder_count++] = value;
        } else if ((value = value_of("--kernel", words, &at))) {
            r->kernel = value;
        } else if ((value = value_of("--emit", words, &at))) {
            if (!set_target(r, value))
                return misused("--emit takes ir, cuda, opencl or c, not", value);
        } else if ((value = value_of("--group", words, &at))) {
            if (!set_group(r, value)) return misused("--group takes X, X,Y or X,Y,Z, not", value);
        } else if (strcmp(words[at], "--unchecked") == 0) {
            r->options.unchecked = true;
        } else if (words[at][0] == '-') {
            return misused("check has no such option, or it lacks its value:", words[at]);
        } else if (r->options.path) {
            return misused("check takes one file, and not also", words[at]);
        } else {
            r->options.path = words[at];
        }
    }
    return r->options.path ? EXIT_DONE : misused("check needs a file, such as", "kernels.cl");
}

static int read_source(const char *path, char *source)
{
    FILE *file = fopen(path, "rb");
    size_t length = file ? fread(source, 1, MOST_FILE_BYTES, file) : 0;
    const char *problem = !file || ferror(file) ? strerror(errno) : NULL;
    if (file) fclose(file);
    source[length] = '\0';
    if (!problem && strlen(source) != length) problem = "it holds a NUL byte; save it as UTF-8";
    if (problem) fprintf(stderr, "ferrule: cannot read '%s': %s\n", path, problem);
    return problem ? EXIT_FAILED : EXIT_DONE;
}

/* A diagnostic starts with its place, where editors look for it. */
static int report(fr_status status)
{
    if (status == FR_OK) return EXIT_DONE;
    if (!strstr(fr_last_error(), ": error: ")) return fail(fr_last_error());
    fflush(stdout);
    fprintf(stderr, "%s\n", fr_last_error());
    return EXIT_FAILED;
}

static fr_status print_signature(fr_kernel kernel)
{
    fr_kernel_info info = {.struct_size = sizeof info};
    fr_status status = fr_kernel_get_info(kernel, &info);
    if (status != FR_OK) return status;
    printf("kernel %s(", info.name);
    for (size_t i = 0; i < info.parameter_count; i++) {
        fr_parameter_info parameter = {.struct_size = sizeof parameter};
        if ((status = fr_kernel_get_parameter(kernel, i, &parameter)) != FR_OK) return status;
        printf("%s%s%s%s", i ? ", " : "", parameter.type,
               parameter.type[strlen(parameter.type) - 1] == '*' ? "" : " ", parameter.name);
    }
    puts(")");
    return FR_OK;
}

static int print_translation(const request *r, fr_kernel kernel)
{
    size_t length;
    fr_status status = fr_kernel_emit(kernel, r->target, r->group, NULL, 0, &length);
    if (status != FR_OK) return report(status);
    char *text = malloc(length + 1);
    if (!text) return fail("out of memory");
    status = fr_kernel_emit(kernel, r->target, r->group, text, length + 1, NULL);
    if (status == FR_OK) fputs(text, stdout);
    free(text);
    return report(status);
}

static int show_kernel(const request *r, const char *source, const char *name)
{
    fr_kernel kernel;
    fr_status status = fr_kernel_create(source, name, &r->options, &kernel);
    if (status != FR_OK) return report(status);
    if (r->target) printf("// ");
    int outcome = report(print_signature(kernel));
    if (outcome == EXIT_DONE && r->target) outcome = print_translation(r, kernel);
    fr_kernel_release(kernel);
    return outcome;
}

static int show_kernels(const request *r, const char *source)
{
    if (r->kernel) return show_kernel(r, source, r->kernel);
    size_t length;
    fr_status status = fr_kernel_list(source, &r->options, NULL, 0, &length);
    if (status != FR_OK) return report(status);
    if (!length) printf("%s defines no kernel\n", r->options.path);
    char *names = malloc(length + 1);
    if (!names) return fail("out of memory");
    int outcome = report(fr_kernel_list(source, &r->options, names, length + 1, NULL));
    for (char *name = names, *end; outcome == EXIT_DONE && (end = strchr(name, '\n'));
         name = end + 1) {
        *end = '\0';
        outcome = show_kernel(r, source, name);
    }
    free(names);
    return outcome;
}

int check(int count, char **words)
{
    request r = {
        .defines = calloc((size_t)count + 1, sizeof *r.defines),
        .folders = calloc((size_t)count + 1, sizeof *r.folders),
    };
    r.options =
        (fr_kernel_options){sizeof r.options, .defines = r.defines, .include_folders = r.folders};
    char *source = malloc(MOST_FILE_BYTES + 1);
    int outcome =
        source && r.defines && r.folders ? read_request(&r, words) : fail("out of memory");
    if (outcome == EXIT_DONE) outcome = read_source(r.options.path, source);
    if (outcome == EXIT_DONE) outcome = show_kernels(&r, source);
    free(source);
    free(r.defines);
    free(r.folders);
    return outcome;
}
