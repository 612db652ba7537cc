/* The parts of a program that only a merged kernel has. */
#ifndef FR_EMIT_MEMBERS_H
#define FR_EMIT_MEMBERS_H

#include "emit/pattern.h"

/* The types that the parameters need. */
void fr__write_member_table(const fr_emitter *w);

void fr__write_member_parameters(const fr_emitter *w);

/* Declares each argument, and `first_group`, as the member that the group belongs to has them. */
void fr__write_member_choice(const fr_emitter *w);

#endif
