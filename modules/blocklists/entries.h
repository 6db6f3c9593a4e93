/* The names in a list's entries. A list is held to a stricter standard than a lookup, so that a
 * stray word or path cannot block a whole site. */
#pragma once

#include "blocklists/address.h"

/* BG_UNSUPPORTED, for a rule that is no set of names. */
bg_status bg_refuse_rule(const char *what);

/* The machine's own names, with which lists open. */
bool bg_is_local_name(bg_key name);

/* Checks a name, which may have marks or be a URL with no path. */
bg_status bg_check_listed_name(bg_key name, bool needs_dot);

/* Checks a bare name, and passes it on with the marks for its reach. */
bg_status bg_list_name(const bg_list_line *line, bg_key name, bg_reach reach);
