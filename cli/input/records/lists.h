/* The syntax of published lists: hosts files and Adblock rules, and HASH:count lines. */
#pragma once

#include "input/chunk.h"

/* Have I Been Pwned serves a file for each five leading hex digits, and leaves those out of it. */
enum { RANGE_DIGITS = 5, RANGE_COUNT = 1 << 20 };

typedef enum list_syntax { LIST_PLAIN, LIST_BLOCKLIST, LIST_DIGESTS } list_syntax;

typedef struct list_rules {
    list_syntax syntax;
    const char *key_type;
    size_t digits; /* of a digest */
    const bg_filter *filter;
    uint64_t min_count;
} list_rules;

/* Call it before the workers start: the filter cannot be described while they add to it. */
list_rules list_rules_for(const input_options *options);

/* Whether the file is named for a range, as 5BAA6.txt is. Only then does it write the digits. */
bool range_of_file(const char *path, char digits[RANGE_DIGITS + 1]);

/* Replaces the chunk's entries with the keys that they stand for. */
void list_select_keys(chunk *self, const list_rules *rules, const char *range);
