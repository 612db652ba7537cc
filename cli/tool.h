/* What the tool's commands share. */
#ifndef FR_CLI_TOOL_H
#define FR_CLI_TOOL_H

#include <stdint.h>

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2 };

/* Prints the message to standard error, and returns EXIT_FAILED. */
int fail(const char *message);

/* A line such as "LABEL1.5 MiB". */
void print_size(const char *label, uint64_t bytes);

/* Prints "COMPLAINT 'WORD'" and the usage to standard error, and returns EXIT_USAGE. */
int misused(const char *complaint, const char *word);

int inspect(const char *path);

/* `words` follow "check", and end with NULL. */
int check(int count, char **words);

#endif
