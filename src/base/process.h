/* Running another program, such as a compiler, out of the host's sight. */
#ifndef FR_BASE_PROCESS_H
#define FR_BASE_PROCESS_H

#include "base/error.h"
#include "base/text.h"

/* Appends the path of an executable file: `name` if it has a slash, else the first in the absolute
 * folders of PATH. False if there is none. */
bool fr__find_program(const char *name, fr_text *path);

/* A program that reads the file FR_TOOL_INPUT and writes FR_TOOL_OUTPUT in its working folder. */
#define FR_TOOL_INPUT "input.c"
#define FR_TOOL_OUTPUT "output"

typedef struct {
    const char *const *arguments; /* The program's absolute path first, and NULL last. */
    int most_milliseconds;
} fr_tool;

/* Reads what tools inherit from the environment, and prepares for a fork. Call it before
 * fr__run_tool, from one of the host's threads. */
fr_error *fr__prepare_for_tools(void);

/* Runs the tool in a private temporary folder, and appends its output. It gets no shell and none of
 * the host's descriptors or signal settings, and what it prints goes into the error. It is killed,
 * with its children, at its time limit (FR_ERROR_LIMIT) and when the process exits. A host that
 * ignores or reaps children hides the exit status, so check the output. */
fr_error *fr__run_tool(const fr_tool *tool, const char *input, fr_text *output);

#endif
