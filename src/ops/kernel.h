/* Checking a launch of a custom kernel. The errors name neither the operation nor the kernel. */
#ifndef FR_OPS_KERNEL_H
#define FR_OPS_KERNEL_H

#include "graph/launch.h"

static inline size_t fr__result_count(const fr_custom_program *program)
{
    size_t count = 0;
    for (size_t i = 0; i < program->parameter_count; i++)
        count += program->parameters[i].kind == FR_PARAMETER_OUTPUT;
    return count;
}

/* Puts "argument 2 (const global float *x): " before an error, which may be NULL. */
fr_error *fr__about_argument(fr_error *error, const fr_custom_program *program, size_t index);

/* Checks an argument against its parameter, and sets the words that it takes, but for memory.
 * `array` is its node if it is one. */
fr_error *fr__read_argument(const fr_parameter_info *parameter, const fr_argument *argument,
                            const fr_node *array, uint64_t *words);

/* Checks a group that is not FR_ANY_GROUP, and gives its extents. */
fr_error *fr__read_group(const fr_custom_program *program, fr_ints group, uint32_t extents[3]);

/* Checks a launch's grid and group, and chooses the latter if it is FR_ANY_GROUP. Sets the grid's
 * words unless it `is_empty`, and the dimensions, group and raggedness of `request`. */
fr_error *fr__read_grid(const fr_custom_program *program, fr_ints grid, fr_ints group,
                        uint32_t most_chosen_items, fr_variant_request *request, uint64_t *words,
                        bool *is_empty);

#endif
