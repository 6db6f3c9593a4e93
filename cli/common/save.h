/* Writing a filter over what is at a path. Each of these dies if it fails. */
#pragma once

#include <bloomgate.h>

/* Dies if `path` cannot be written or, unless forced, holds something other than a filter. */
void require_replaceable(const char *path, bool force);

/* Whether a call that was told not to wait found the file locked. It says so on a terminal. */
bool must_wait(bg_status status, const char *path);

void save_filter(const bg_filter *filter, const char *path);

/* A command that fails changes nothing, but a shared filter shows each change at once. So the draft
 * of one is a copy, which save_draft merges into it; any other is its own draft. That frees both.
 */
bg_filter *draft_of(bg_filter *edited, const char *path);
void save_draft(bg_filter *draft, bg_filter *edited, const char *path);
