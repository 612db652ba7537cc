/* The analyses behind fr__custom_check_accesses. Their results are by value, in the arena, and NULL
 * without memory. */
#ifndef FR_IR_CUSTOM_CHECKS_H
#define FR_IR_CUSTOM_CHECKS_H

#include "ir/custom/passes.h"

/* A stray read gives 0, so a loop that waits for another value would never end. An item that has
 * had a mishap therefore leaves such a loop, at the start of a turn. */
typedef enum {
    FR_ESCAPE_NEVER,
    FR_ESCAPE_ON_ENTRY, /* Only what was read before the loop decides when it ends. */
    FR_ESCAPE_EACH_TURN,
} fr_escape;

/* Each REPEAT's fr_escape. */
uint8_t *fr__find_escapes(fr_arena *arena, const fr_ir *ir, const fr_nesting *nesting);

enum { FR_MAY_STRAY = 1, FR_MAY_MISALIGN = 2 };

/* For each access with a site, the mishaps that could not be ruled out. */
uint8_t *fr__find_doubts(fr_arena *arena, const fr_ir *ir, const fr_nesting *nesting,
                         const uint8_t *escapes);

#endif
