/* Running a program whose file the library carries in its own bytes; and being that program. */
#ifndef FR_BASE_EMBEDDED_EMBEDDED_H
#define FR_BASE_EMBEDDED_EMBEDDED_H

#include "base/file.h"
#include "base/text.h"

typedef struct {
    const char *name;
    fr_piece image;
    const fr_text *environment; /* From fr__copy_environment. */
    /* Where the system runs nothing from memory, the file is written here or in a temporary folder,
     * for a moment. May be NULL. */
    const char *spare_folder;
    int most_milliseconds;
    const char *advice_on_time; /* For the error, when it meets that limit. */
    /* A process stays this long after an answer, for another request of the same `kind`. */
    int idle_milliseconds;
    uint64_t kind;
} fr_embedded_program;

/* Appends each variable, as NAME=value and a NUL. */
void fr__copy_environment(fr_text *environment);

/* Gives the program `request`, and appends its answer or returns its error. It gets none of the
 * host's descriptors or signal settings, dies with the host, and leaves no file. If it crashes or
 * meets its time limit, the error is FR_ERROR_COMPILE, with the cause and what it printed. */
fr_error *fr__run_embedded(const fr_embedded_program *program, const fr_text *request,
                           fr_text *answer);

typedef fr_error *fr_request_handler(const fr_text *request, fr_text *answer);

/* The whole of such a program's main. */
__attribute__((noreturn)) void fr__serve_requests(int argc, char **argv,
                                                  fr_request_handler *handle);

/* For such a program, before it loads a driver that reads the variable. */
void fr__set_variable(const char *name, const char *value);

#endif
