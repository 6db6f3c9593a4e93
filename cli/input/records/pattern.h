/* --match: keys that a regular expression finds, through PCRE2. */
#pragma once

#include "input/chunk.h"

/* NULL, with the reason written, on failure. Any number of threads may use the result. */
pattern *pattern_compile(const char *text, char reason[MAX_REASON]);
void pattern_free(pattern *self);

/* Replaces each of the chunk's keys with the matches in it. */
void pattern_select_matches(chunk *self, const input_options *options);
