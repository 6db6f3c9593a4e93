/* Writing a filter over what is at a path. Each of these dies if it fails. */
#pragma once

#include <bloomgate.h>

/* Dies if `path` cannot be written or, unless forced, holds something other than a filter. */
void require_replaceable(const char *path, bool force);

/* Whether a call that was told not to wait found the file locked. It says so on a terminal. */
bool must_wait(bg_status status, const char *path);

void save_filter(const bg_filter *filter, const char *path);
