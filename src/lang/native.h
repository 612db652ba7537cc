/* Sources that go to a vendor's compiler as they are. Only a kernel's signature is read. */
#ifndef FR_LANG_NATIVE_H
#define FR_LANG_NATIVE_H

#include "lang/program.h"

/* Sets the program's name, parameters, parameter_count, required_group and native. `name` is NULL
 * for the only kernel. All but `native` lies in the translation's arena. */
void fr__scan_native(fr_translation *t, const fr_source *source, const char *name,
                     fr_custom_program *program);

#endif
