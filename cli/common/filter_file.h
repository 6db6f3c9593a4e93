/* Opening the files that hold filters. Each of these dies if it fails. */
#pragma once

#include "options.h"

#include <bloomgate.h>
#include <sys/stat.h>

extern const option_group opening_option_group;   /* --format and --keys */
extern const option_group read_only_option_group; /* those and --no-verify */

typedef struct filter_file {
    bg_filter *filter;
    const char *path;
    int descriptor;
    struct stat opened;
} filter_file;

filter_file open_filter(const char *path);

/* The filter is a mapping, so a program that writes into its file, as cp does, changes its answers.
 * Call this between getting answers and using them. */
void require_unchanged(const filter_file *file);

void close_filter(filter_file *file);

/* Dies if the filter's keys went in as integers and lines would be asked as bytes. */
void require_line_keys(const filter_file *file);
