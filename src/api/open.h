/* The loader's way in for files that are already open. */
#pragma once

#include "core/error.h"
#include "os/files.h"

/* As bg_open, from `file`, which is at `path`. */
bg_status bg_open_file(const bg_file *file, const char *path, const bg_options *options,
                       bg_filter **filter);

/* The same, but the filter's tables are the file's own bytes. `file` is writable. */
bg_status bg_map_file_to_change(const bg_file *file, const char *path, const bg_options *options,
                                bg_filter **filter);
