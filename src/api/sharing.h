/* A filter that lives in its file, where any number of processes add to it. */
#pragma once

#include "core/filter.h"

/* BG_UNSUPPORTED, naming the kinds that can be shared. */
bg_status bg_check_shareable(const bg_filter *filter);

/* Leaves *filter NULL if there is no file. */
bg_status bg_join_file(const char *path, const bg_options *options, bg_filter **filter);

/* Whether the filter is shared, and `path` leads to its file. */
bool bg_is_shared_at(const bg_filter *filter, const char *path);
