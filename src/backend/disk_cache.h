/* Compiled kernels on disk, shared between processes. Nothing here fails: a cache that is
 * missing, damaged, read-only or writable by other users only misses. */
#ifndef FR_BACKEND_DISK_CACHE_H
#define FR_BACKEND_DISK_CACHE_H

#include "base/text.h"

/* Appends the value stored for exactly this key, if there is an intact one. */
bool fr__disk_cache_get(const fr_text *key, fr_text *value);

/* Replaces any entry for the key, atomically. */
void fr__disk_cache_put(const fr_text *key, const fr_text *value);

/* Appends the cache's folder. False unless it exists, and only this user can write to it. */
bool fr__disk_cache_folder(fr_text *path);

#endif
