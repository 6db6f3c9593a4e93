/* The keys that find is asked about. */
#pragma once

#include "input/input.h"

/* Each key is a copy, with a NUL after it. */
typedef struct key_array {
    bg_key *items;
    size_t count;
} key_array;

/* A bg_key_callback that appends to a key_array. */
void append_key(void *array, bg_key key);
void free_keys(key_array *array);

/* The literals, and then the lines of the files. */
key_array read_asked_keys(text_list literals, text_list files);

/* The compound keys that these rows of `parts` cells spell out. `separator` may be NUL. */
key_array join_asked_keys(key_array rows, size_t parts, char separator);
