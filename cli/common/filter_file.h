/* Opening, locking and replacing the files that hold filters. Each of these dies if it fails. */
#pragma once

#include "options.h"

#include <bloomgate.h>

extern const option_group opening_option_group;   /* --format and --keys */
extern const option_group read_only_option_group; /* those and --no-verify */

bg_filter *open_filter(const char *path);

/* Dies if the filter's keys went in as integers and lines would be asked as bytes. */
void require_line_keys(const bg_filter *filter, const char *path);

/* Waits until no other command is changing the file, and keeps them out until this process ends. */
void lock_filter(const char *path);

/* Dies if `path` cannot be written or, unless forced, holds something other than a filter. */
void require_replaceable(const char *path, bool force);

/* Dies, naming the ways out, if the filter is past its capacity. */
void require_within_capacity(const bg_filter *filter, const char *path);

/* Saves the filter, and frees it. */
void save_filter(bg_filter *filter, const char *path);
