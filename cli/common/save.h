/* Writing a filter over what is at a path. Each of these dies if it fails. */
#pragma once

#include <bloomgate.h>

/* Dies if `path` cannot be written or, unless forced, holds something other than a filter. */
void require_replaceable(const char *path, bool force);

/* Waits until no other command is making or changing the file, and keeps them out until this
 * process ends. */
void lock_filter(const char *path);

void save_filter(const bg_filter *filter, const char *path);
