#include "fuzz/launch.h"

#include "backend/cpu/custom/interpreter.h"
#include "backend/cpu/machine.h"
#include "base/memory.h"
#include "fuzz/fuzz.h"
#include "lang/builtin.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

enum {
    GROUPS = 2,
    GUARD_BYTES = 64,
    SLOT_BYTES = GUARD_BYTES + ARRAY_BYTES + GUARD_BYTES,
    MOST_INTERPRETER_BYTES = 4 << 20,
    MOST_STEPS = 1 << 20,
    MOST_TURNS = 200,
    FORGED_WORDS = 8,
};

/* Small as an index of any width, or else a small negative one. */
static uint8_t first_byte_at(size_t at)
{
    return at % 64 >= 56 ? 0xff : at % 8 ? 0 : (uint8_t)(at / 8 % 13);
}

static bool is_worth_running(const fr_custom_variant *variant, const fr_variant_request *request)
{
    const fr_ir *ir = &variant->ir;
    return variant->program->is_checked && !request->has_shuffles &&
           variant->local_bytes <= MOST_INTERPRETER_BYTES &&
           (uint64_t)ir->count * ir->group_size <= MOST_STEPS;
}

static jmp_buf out_of_turns;
static int turns;

/* An interpreter that has a job calls this at each turn of a loop, until it is given an allowance.
 * By the linker's --wrap, that is where an endless kernel is stopped. */
void __wrap_fr__overspend(fr_machine *machine)
{
    (void)machine;
    if (++turns > MOST_TURNS) longjmp(out_of_turns, 1);
}

static bool runs_to_its_end(const fr_decoded *decoded, const uint64_t *words, char *memory)
{
    static fr_parallel_job job;
    turns = 0;
    if (setjmp(out_of_turns)) return false;
    fr__interpret_groups(fr__interpreter_start(decoded, words, &job, memory), 0, GROUPS);
    return true;
}

static void read_report(const fr_custom_variant *variant, const uint64_t *words,
                        const fr_report *report, const uint64_t *log, bool is_forged)
{
    fr_error *error = fr__reported_error(variant, words, report);
    EXPECT((error != NULL) == (report->mishap != FR_MISHAP_NONE));
    if (error) {
        expect_refusal(error->status, error->message,
                       STATUS_BIT(FR_ERROR_INDEX) | STATUS_BIT(FR_ERROR_KERNEL));
        EXPECT_THAT(is_forged || !strstr(error->message, "its report of why is damaged"), "%s",
                    error->message);
    }
    fr__error_release(error);
    fr_text printed = {0};
    if (variant->program->prints) fr__format_log(variant, log, report->log_words, &printed);
    EXPECT(!printed.failed);
    fr__text_free(&printed);
}

static void set_words(const fr_custom_variant *variant, bool is_ragged, const uint8_t *slots,
                      uint64_t *words)
{
    const fr_custom_program *program = variant->program;
    const uint32_t *group = variant->group;
    fr__set_grid_words(
        (int64_t[]){GROUPS * group[0] - (is_ragged && group[0] > 1), group[1], group[2]}, group,
        words);
    for (uint32_t word = FR_WORD_PARAMETERS; word < program->word_count; word++)
        words[word] = word % 5;
    for (size_t i = 0; i < program->parameter_count; i++) {
        fr_parameter_kind kind = program->parameters[i].kind;
        if (kind != FR_PARAMETER_INPUT && kind != FR_PARAMETER_OUTPUT) continue;
        words[program->first_words[i]] = (uintptr_t)(slots + i * SLOT_BYTES + GUARD_BYTES);
        words[program->first_words[i] + 1] = ARRAY_BYTES;
    }
}

static void expect_only_outputs_changed(const fr_custom_program *program, const uint8_t *slots)
{
    for (size_t at = 0; at < program->parameter_count * SLOT_BYTES; at++) {
        bool is_output = program->parameters[at / SLOT_BYTES].kind == FR_PARAMETER_OUTPUT &&
                         at % SLOT_BYTES - GUARD_BYTES < ARRAY_BYTES;
        EXPECT_THAT(is_output || slots[at] == first_byte_at(at),
                    "the kernel changed byte %td of parameter %zu",
                    (ptrdiff_t)(at % SLOT_BYTES) - GUARD_BYTES, at / SLOT_BYTES);
    }
}

static void interpret(const fr_custom_variant *variant, const fr_decoded *decoded, bool is_ragged)
{
    size_t slot_bytes = variant->program->parameter_count * SLOT_BYTES;
    uint8_t *slots = fr__alloc_aligned(slot_bytes);
    char *memory = fr__alloc_aligned(fr__interpreter_bytes(decoded));
    fr_report *report = fr__alloc_aligned(fr__greater(variant->report_bytes, sizeof *report));
    EXPECT(slots && memory && report);
    *report = (fr_report){0};
    for (size_t at = 0; at < slot_bytes; at++)
        slots[at] = first_byte_at(at);
    uint64_t words[FR_MAX_ARGUMENTS] = {(uintptr_t)report, variant->report_bytes};
    set_words(variant, is_ragged, slots, words);

    if (runs_to_its_end(decoded, words, memory))
        read_report(variant, words, report, (const uint64_t *)(report + 1), false);
    expect_only_outputs_changed(variant->program, slots);
    fr__free(report);
    fr__free(memory);
    fr__free(slots);
}

void check_launch(const fr_custom_variant *variant, const fr_variant_request *request)
{
    if (!is_worth_running(variant, request)) return;
    fr_decoded *decoded;
    fr_error *error = fr__custom_decode(&variant->ir, &fr__baseline_loops, &decoded);
    EXPECT_THAT(!error, "%s", error->message);
    if (fr__interpreter_bytes(decoded) <= MOST_INTERPRETER_BYTES)
        interpret(variant, decoded, request->is_ragged);
    fr__free(decoded);
}

void check_forged_report(const fr_custom_variant *variant, const char *text)
{
    uint64_t log[FORGED_WORDS], words[FR_MAX_ARGUMENTS] = {0};
    size_t length = strlen(text);
    /* Letters give small numbers, which may be sites and labels; the rest give huge ones. */
    for (size_t i = 0; i < FORGED_WORDS; i++)
        log[i] = (uint64_t)(text[length - 1 - i % length] - 'a');
    fr_report report = {(uint32_t)log[1],
                        (uint32_t)log[2],
                        (uint32_t)log[3],
                        (uint32_t)log[4],
                        (uint32_t)log[5],
                        FORGED_WORDS,
                        (int64_t)(log[6] << log[7] % 64)};
    read_report(variant, words, &report, log, true);
}
