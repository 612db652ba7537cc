/* The queue of text for standard output. */
#include "base/output.h"

#include "support/scratch.h"
#include "support/test.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* It takes 32 MiB, which it never touches. */
static void queue_digit(int digit)
{
    fr_text text = {0};
    REQUIRE(fr__text_extend(&text, 32 << 20));
    text.length = 0;
    fr__text_printf(&text, "%d", digit);
    CHECK(!fr__queue_output(&text));
}

static void write_to_file(const char *name)
{
    (void)fflush(stdout);
    int saved = dup(STDOUT_FILENO), file = creat(name, 0600);
    REQUIRE(saved >= 0 && file >= 0 && dup2(file, STDOUT_FILENO) >= 0);
    fr__write_output();
    CHECK(dup2(saved, STDOUT_FILENO) >= 0 && close(saved) == 0 && close(file) == 0);
}

TEST(text_that_is_never_written_is_cut_with_a_note)
{
    scratch_enter();
    for (int digit = 0; digit < 10; digit++)
        queue_digit(digit);
    write_to_file("cut");
    CHECK(scratch_holds(
        "cut", "01234567[printf output was cut, since too much was waiting to be written]\n"));
    queue_digit(1);
    write_to_file("whole");
    CHECK(scratch_holds("whole", "1"));
}
