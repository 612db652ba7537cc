/* An X server of the test's own, and what it displays. */
#ifndef FR_TESTS_LOOPS_SCREEN_H
#define FR_TESTS_LOOPS_SCREEN_H

#include <stdbool.h>
#include <stdint.h>

/* Starts Xvfb on a free display, and names that in DISPLAY. */
bool screen_open(int width, int height);
void screen_close(void);

/* Asks the server for whole rows, and writes their pixels as 0xRRGGBB. */
bool screen_capture(int first_row, int row_count, uint32_t *pixels);

/* Writes a capture of every row as a PNG file. */
bool screen_save(uint32_t *pixels, const char *path);

#endif
