/* The kernel language, from a source to the text of every dialect.
 *
 * An input is a source, and after form feeds the text of "header.h" and the value that the host
 * gives the macro HOST. Letters in a first line that begins with "//" choose options. */
#include "base/system.h"
#include "emit/host.h"
#include "fuzz/fuzz.h"
#include "fuzz/launch.h"
#include "support/scratch.h"

#include <stdlib.h>
#include <string.h>

#define HEADER_PATH "header.h"

/* The stated limits allow a few bytes of source to take this much, and no source to take more. */
enum { MOST_BYTES = FR_MAX_TRANSLATION_BYTES + (128 << 20) };

enum { MOST_TEXT_AN_INSTRUCTION = 4096, MOST_FIXED_TEXT = 64 << 10, TEXT_A_TABLE_BYTE = 8 };

static const unsigned source_mistakes = STATUS_BIT(FR_ERROR_SOURCE) | STATUS_BIT(FR_ERROR_LIMIT) |
                                        STATUS_BIT(FR_ERROR_ARGUMENT) |
                                        STATUS_BIT(FR_ERROR_UNSUPPORTED);

void fuzz_prepare(void)
{
    make_memory_file(HEADER_PATH);
}

/* By the linker's --wrap, #include finds none of the machine's files. */
bool __wrap_fr__is_regular_file(const char *path)
{
    return strcmp(path, HEADER_PATH) == 0 || strcmp(path, "./" HEADER_PATH) == 0;
}

static bool has_option(const char *text, char letter)
{
    return strncmp(text, "//", 2) == 0 && memchr(text, letter, strcspn(text, "\n"));
}

/* Consumes `error`. */
static bool is_refused(fr_error *error, unsigned allowed)
{
    if (error) expect_refusal(error->status, error->message, allowed);
    fr__error_release(error);
    return error != NULL;
}

/* Frees the text, which is to be ASCII that a compiler can take, of a size that suits the IR. */
static void check_program_text(const fr_ir *ir, fr_text *text)
{
    EXPECT(!text->failed && text->length > 0 && strlen(text->data) == text->length);
    EXPECT_THAT(text->length <= MOST_FIXED_TEXT + (size_t)ir->count * MOST_TEXT_AN_INSTRUCTION +
                                    ir->data.length * TEXT_A_TABLE_BYTE,
                "%zu bytes of text for %u instructions", text->length, ir->count);
    EXPECT_THAT(!strstr(text->data, "(null)"), "a spelling is missing in\n%s", text->data);
    fr__text_free(text);
}

static void emit_all(const fr_ir *ir, const char *options, bool has_shuffles)
{
    fr_text text = {0};
    fr__ir_print(ir, &text);
    check_program_text(ir, &text);
    fr__emit(&fr__cuda_c, ir, &text);
    check_program_text(ir, &text);
    fr__emit(&fr__opencl_c, ir, &text);
    check_program_text(ir, &text);
    if (has_shuffles) return;

    fr_isa isa = (fr_isa)(has_option(options, 'N') + 2 * has_option(options, 'A'));
    size_t scratch_bytes;
    if (!is_refused(fr__emit_custom_for_host(isa, ir, &text, &scratch_bytes),
                    STATUS_BIT(FR_ERROR_UNSUPPORTED)))
        check_program_text(ir, &text);
    fr__text_free(&text);
}

static fr_variant_request request_for(const fr_custom_program *program, const char *options)
{
    static const uint32_t groups[][3] = {{8, 1, 1}, {1, 1, 1}, {5, 3, 3}, {64, 2, 1}};
    static uint64_t local_bytes[FR_MAX_ARGUMENTS];
    for (size_t i = 0; i < program->parameter_count; i++)
        local_bytes[i] = ARRAY_BYTES;
    fr_variant_request request = {
        .dimensions = 3,
        .is_ragged = has_option(options, 'R') && !program->cooperates,
        .gathers_at_barriers = has_option(options, 'G') && !has_option(options, 'S'),
        .has_shuffles = has_option(options, 'S'),
        .has_long_arrays = has_option(options, 'L') && program->is_checked,
        .local_bytes = local_bytes,
    };
    const uint32_t *group = groups[has_option(options, '1') + 2 * has_option(options, '2')];
    if (program->required_group[0]) group = program->required_group;
    memcpy(request.group, group, sizeof request.group);
    EXPECT_THAT((double)group[0] * group[1] * group[2] <= FR_MAX_GROUP_ITEMS,
                "reqd_work_group_size(%u, %u, %u) was accepted", group[0], group[1], group[2]);
    return request;
}

static void check_program(const fr_custom_program *program, const char *text)
{
    fr_variant_request request = request_for(program, text);
    fr_custom_variant *variant;
    if (is_refused(fr__variant_create(program, &request, &variant), source_mistakes)) return;
    fr_error *error = fr__ir_verify(&variant->ir);
    EXPECT_THAT(!error, "%s", error->message);
    if (program->language == FR_LANGUAGE_PORTABLE) {
        emit_all(&variant->ir, text, request.has_shuffles);
        check_launch(variant, &request);
        check_forged_report(variant, text);
    }
    fr__variant_free(variant);
}

/* Of a source with several kernels, each that is listed can be made; the first is. */
static bool create_first_listed(const fr_source *source, fr_custom_program **program)
{
    fr_text names = {0};
    bool has_kernels = !is_refused(fr__list_kernels(source, &names), source_mistakes) && names.data;
    if (has_kernels) {
        *strchr(names.data, '\n') = '\0';
        fr_error *error = fr__program_create(source, names.data, program);
        EXPECT_THAT(!error, "listed, but then: %s", error->message);
    }
    fr__text_free(&names);
    return has_kernels;
}

/* Ends `text` at its first form feed, and returns what follows that. */
static char *cut_part(char *text)
{
    char *end = text + strcspn(text, "\f");
    if (*end) *end++ = '\0';
    return end;
}

bool fuzz_one(const uint8_t *data, size_t size)
{
    char *text = copy_of(data, size), *header = cut_part(text), *host_value = cut_part(header);
    if (strstr(text, "include")) EXPECT(scratch_write(HEADER_PATH, header, strlen(header)));
    fr_source source = {text, .lacks_float64 = has_option(text, 'F')};
    source.options = (fr_kernel_options){
        .language = has_option(text, 'C')   ? FR_LANGUAGE_CUDA
                    : has_option(text, 'O') ? FR_LANGUAGE_OPENCL
                                            : FR_LANGUAGE_PORTABLE,
        .defines = &(fr_define){has_option(text, 'P') ? "HOST(x, ...)" : "HOST", host_value},
        .define_count = *host_value != '\0',
        .include_folders = &(const char *){"."},
        .include_folder_count = 1,
        .unchecked = has_option(text, 'U'),
    };
    watch_memory();
    fr_custom_program *program = NULL;
    bool is_accepted =
        has_option(text, 'K')
            ? create_first_listed(&source, &program)
            : !is_refused(fr__program_create(&source, NULL, &program), source_mistakes);
    if (is_accepted) check_program(program, text);
    expect_memory_within(MOST_BYTES);
    fr__program_free(program);
    free(text);
    return is_accepted;
}
