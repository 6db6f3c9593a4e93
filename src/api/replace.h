/* Replacing a file atomically and durably. */
#pragma once

#include "core/error.h"

/* Writes the new contents to `file`. Returns false, with errno set, if it cannot. */
typedef bool bg_file_writer(const void *context, int file);

/* Follows a symbolic link, and keeps the old file's permissions. */
bg_status bg_replace_file(const char *path, bg_file_writer *write_contents, const void *context);
