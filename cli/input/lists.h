/* The syntax of published lists: hosts files and Adblock rules, and HASH:count lines. */
#pragma once

#include "chunk.h"

/* Have I Been Pwned serves a file for each five leading hex digits, and leaves those out of it. */
enum { RANGE_DIGITS = 5, RANGE_COUNT = 1 << 20 };

typedef enum list_syntax { LIST_PLAIN, LIST_BLOCKLIST, LIST_DIGESTS } list_syntax;

list_syntax list_syntax_of(const input_options *options);

/* Whether the file is named for a range, as 5BAA6.txt is. Only then does it write the digits. */
bool range_of_file(const char *path, char digits[RANGE_DIGITS + 1]);

/* Replaces the chunk's entries with the keys that they stand for. */
void list_select_keys(chunk *self, const input_options *options, const char *range);
