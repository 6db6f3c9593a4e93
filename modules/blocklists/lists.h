/* Published lists of domains: hosts files, plain lists, Adblock rules and resolvers' lists. */
#pragma once

#include "blocklists/entries.h"

/* Of a line that has been trimmed. An empty one is too. */
bool bg_is_comment(bg_key text);

bg_status bg_read_domain_line(const bg_list_line *line);

/* Whether the line could only come from a blocklist. A plain name could come from anywhere. */
bool bg_is_blocklist_line(bg_key text);
