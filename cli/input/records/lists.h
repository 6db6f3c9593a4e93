/* Published lists, whose lines the library reads. */
#pragma once

#include "input/chunk.h"

/* One list. Workers copy `start` at any time; only the one that delivers uses the rest. */
typedef struct list_state {
    const bg_filter *filter; /* NULL if the input is no list */
    bg_list start, so_far;
    uint64_t first_junk_line;
} list_state;

/* Replaces the chunk's entries with the keys that they stand for. */
void list_select_keys(chunk *self, list_state *list);

/* At delivery: fails it if a plain list looks like a blocklist. */
void list_inspect(chunk *self, list_state *list);

/* At delivery: adds up its lines, and fails the last one if the list is of no use. */
void list_count(chunk *done, list_state *list);
