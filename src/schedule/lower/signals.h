/* Values that the groups of one launch tell each other, through memory that is zero when the plan
 * starts. Each word carries 32 bits and a mark, so it needs no ordering with any other access.
 *
 * Rewriting must have set the scheduler's `has_signals`. */
#ifndef FR_SCHEDULE_LOWER_SIGNALS_H
#define FR_SCHEDULE_LOWER_SIGNALS_H

#include "schedule/lower/writer.h"

/* Slots for values of one type, each written at most once. */
typedef struct {
    fr_value words, first;
    fr_dtype type;
} fr_board;

fr_board fr__new_board(fr_writer *w, fr_dtype type, int64_t slots);

/* `slot` is of any integer type. Where the predicate is false, the second gives `otherwise`. */
void fr__publish(fr_writer *w, fr_board board, fr_value slot, fr_value predicate, fr_value x);
fr_value fr__await(fr_writer *w, fr_board board, fr_value slot, fr_value predicate,
                   fr_value otherwise);

#endif
