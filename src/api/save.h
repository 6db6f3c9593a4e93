/* The first file of a filter that several processes may be making at once. */
#pragma once

#include "core/error.h"

/* Saves the filter only if there is no file at `path`. Losing that race is no failure. */
bg_status bg_save_if_missing(const bg_filter *filter, const char *path);
