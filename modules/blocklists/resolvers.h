/* Lists in the syntax of a DNS server: dnsmasq, unbound, and response policy zones (RPZ). */
#pragma once

#include "keys/key_type.h"

/* False if the line is in none of those. `text` is the line, trimmed. */
bool bg_read_resolver_line(const bg_list_line *line, bg_key text, bg_status *status);
