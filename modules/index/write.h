/* Writing an index's file. */
#pragma once

#include "index/scan.h"

typedef struct bg_index_contents {
    const bg_index_recipe *recipe;
    const char *const *roots;
    size_t root_count;
    const bg_scan *scan;
    const bg_file *spool; /* has the filters of changed files; the old index has the rest */
} bg_index_contents;

bg_status bg_write_index(const char *path, bg_index_contents contents);
