#include "base/doorbell.h"

#include "base/posix.h"

#include <sys/eventfd.h>

fr_error *fr__doorbell_open(int *descriptor)
{
    *descriptor =
        fr__avoid_standard_numbers(FR_SYSTEM_CALL(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)));
    return fr__file_error(*descriptor < 0 ? errno : 0, "open", "eventfd");
}

void fr__doorbell_close(int descriptor)
{
    fr__close(descriptor);
}

void fr__doorbell_ring(int descriptor)
{
    FR_DEFER_CANCELLATION;
    eventfd_write(descriptor, 1);
}

void fr__doorbell_silence(int descriptor)
{
    FR_DEFER_CANCELLATION;
    eventfd_t rings;
    eventfd_read(descriptor, &rings);
}
