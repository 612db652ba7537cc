#include "backend/helper/helper.h"
#include "base/embedded/embedded.h"
#include "base/library.h"

fr_error *fr__helper_setting_init(fr_helper_setting *setting, const void *function,
                                  const void *driver_function)
{
    *setting = (fr_helper_setting){0};
    fr__copy_environment(&setting->environment);
    fr__library_path(function, &setting->library);
    if (driver_function) fr__library_path(driver_function, &setting->driver);
    if (!setting->environment.failed && !setting->library.failed && !setting->driver.failed)
        return NULL;
    fr__helper_setting_free(setting);
    return fr__no_memory();
}

void fr__helper_setting_free(fr_helper_setting *setting)
{
    fr__text_free(&setting->environment);
    fr__text_free(&setting->library);
    fr__text_free(&setting->driver);
}
