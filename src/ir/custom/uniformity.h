/* Where in a custom kernel the items of a group are sure to be together. */
#ifndef FR_IR_CUSTOM_UNIFORMITY_H
#define FR_IR_CUSTOM_UNIFORMITY_H

#include "ir/custom.h"

/* For each instruction, whether part of a group may run it without the rest. For one that opens a
 * region that is about arriving there, and the next instruction tells of its inside. It errs toward
 * true. NULL if the arena fails. */
bool *fr__find_divergence(const fr_ir *ir, fr_arena *arena);

#endif
