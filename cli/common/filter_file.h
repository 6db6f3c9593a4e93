/* Opening the files that hold filters. Each of these dies if it fails. */
#pragma once

#include "options.h"

#include <bloomgate.h>
#include <sys/stat.h>

extern const option_group opening_option_group;   /* --format and --keys */
extern const option_group read_only_option_group; /* those and --no-verify */

/* Of a file. In ours, they hold the header and the tables' checksums. */
typedef struct file_ends {
    char first[4096], last[4096];
} file_ends;

typedef struct filter_file {
    bg_filter *filter;
    const char *path;
    int descriptor;
    struct stat seen;
    file_ends ends;
} filter_file;

/* To ask, map it. To save, load it: a mapping could change under the save, and get new checksums.
 * To save it where it came from, edit it, which keeps other writers out until it is freed. */
filter_file map_filter(const char *path);
bg_filter *load_filter(const char *path);
bg_filter *edit_filter(const char *path, bool guard_capacity);

/* A program that writes into the file, as cp does, changes a mapped filter's answers. Call this
 * between getting answers and using them. Keys that sharers add are no such change. */
void require_unchanged(filter_file *file);

void close_filter(filter_file *file);

/* Dies if the filter's keys went in as integers and lines would be asked as bytes. */
void require_line_keys(const bg_filter *filter, const char *path);
