/* Replacing a file atomically and durably. */
#pragma once

#include "core/error.h"
#include "os/files.h"

/* Writes the new contents to `file`, which is empty. */
typedef bg_status bg_file_writer(void *context, const bg_file *file);

/* Follows a symbolic link, and keeps the old file's access. A file that is new gets `flags`:
 * BG_FILE_PRIVATE or none. A failure, a signal or a crash leaves the old file whole. */
bg_status bg_replace_file(const char *path, unsigned flags, bg_file_writer *write_contents,
                          void *context);
