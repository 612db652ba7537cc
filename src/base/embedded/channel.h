/* How the host and an embedded program talk: through files that have no names, and a byte on a
 * socket to say that one is ready. So neither can block or signal the other, and nothing is left
 * behind, however they end. */
#ifndef FR_BASE_EMBEDDED_CHANNEL_H
#define FR_BASE_EMBEDDED_CHANNEL_H

#include "base/embedded/embedded.h"
#include "base/spawn.h"

/* The program's descriptors. */
enum {
    FR_CHANNEL_REQUEST,
    FR_CHANNEL_PRINTED,
    FR_CHANNEL_PRINTED_ERRORS,
    FR_CHANNEL_ANSWER,
    FR_CHANNEL_DOORBELL,
    FR_CHANNEL_IMAGE,
    FR_CHANNELS
};
#define FR_IMAGE_PATH "/proc/self/fd/5"

/* An answer is this, and then its bytes or an error's message. */
typedef struct {
    uint8_t has_begun; /* Written as soon as the request is taken. */
    uint8_t status;
} fr_answer_head;

/* The host's side of a running program. */
typedef struct {
    fr_child child;
    int request, printed, answer;
} fr_embedded_process;

/* The program dies when the calling thread ends. After a failure there is nothing to stop. */
fr_error *fr__start_embedded(const fr_embedded_program *program, fr_embedded_process *process);

/* Leaves no process and no descriptor. */
void fr__stop_embedded(fr_embedded_process *process);

/* Appends no more than `most` bytes of the file. */
fr_error *fr__read_channel(int descriptor, uint64_t most, fr_text *text);

/* Gives 0 or an errno value. */
int fr__ring_channel(int doorbell);

#endif
