/* Telling whether the file at a path is still the one that a filter read or wrote. */
#pragma once

#include "core/filter.h"
#include "os/files.h"

/* Differs once the file is replaced or written to. 0 if the file cannot be read. */
uint64_t bg_file_version(const bg_file *file);

/* Of `file`, which is at `path`. */
bg_file_stamp bg_stamp_file(const bg_file *file, const char *path);

static inline bool bg_same_place(bg_file_stamp a, bg_file_stamp b) {
    return a.name == b.name || a.target == b.target;
}
