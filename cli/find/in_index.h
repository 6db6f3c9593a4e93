/* find, in an index. */
#pragma once

#include "keys.h"

typedef struct index_search {
    bool confirm;   /* print the records that hold a key, and not just the files that may */
    char separator; /* of a compound key's parts, or NUL */
    bool nul_after_path;
} index_search;

/* Returns whether it printed anything. */
bool find_in_index(const char *path, key_array asked, index_search how);
