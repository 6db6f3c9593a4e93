/* `find` in Parquet files, by their own filters. */
#pragma once

#include "keys.h"

typedef struct parquet_search {
    const char *column;
    bool row_groups, nul_after_path;
    size_t unfiltered; /* row groups that were named for want of a filter */
} parquet_search;

/* Whether it is a folder, or a file that is named as Parquet or starts as Parquet does. */
bool is_parquet_source(const char *path);

/* Returns whether it printed anything, or dies. */
bool find_in_parquet(const char *source, key_array keys, parquet_search *search);

void report_unfiltered(const parquet_search *search);
