#include "graph/launch.h"

#include "base/memory.h"

fr_node *fr__argument(fr_builder *b, fr_node *array, int word, bool is_written, fr_node *rest)
{
    fr_node *node =
        fr__bare_node(b, FR_NODE_ARGUMENT, FR_SCALAR_SHAPE, FR_UINT8, FR_INPUTS(array, rest));
    if (!node) return NULL;
    node->axis = is_written;
    fr__attributes(node)[0] = word;
    return node;
}

fr_node *fr__launch(fr_builder *b, fr_user_variant *variant, const uint64_t *words, fr_node *chain)
{
    fr_node *node = fr__bare_node(b, FR_NODE_LAUNCH, FR_SCALAR_SHAPE, FR_UINT8, FR_INPUTS(chain));
    if (!node) return NULL;
    int result_count = 0;
    for (const fr_node *argument = chain; argument; argument = fr__next_argument(argument))
        result_count += argument->axis;
    const fr_custom_program *program = fr__program_of(variant);
    size_t word_bytes = program->word_count * sizeof *words;
    size_t result_bytes = (size_t)result_count * sizeof(fr_node *);
    fr_launch_record *record = fr__alloc(sizeof *record + word_bytes + result_bytes);
    if (!record) return fr__fail_with(b, fr__no_memory());
    record->variant = fr__user_variant_retain(variant);
    record->results = memset(record->words + program->word_count, 0, result_bytes);
    record->result_count = result_count;
    memcpy(record->words, words, word_bytes);
    node->record = record;
    return node;
}

fr_node *fr__launch_result(fr_builder *b, fr_node *launch, int nth, const fr_node *first_contents)
{
    fr_node *node = fr__bare_node(b, FR_NODE_RESULT, fr__shape_of(first_contents),
                                  first_contents->dtype, FR_INPUTS(launch));
    if (!node) return NULL;
    node->axis = (uint8_t)nth;
    return launch->record->results[nth] = node;
}
