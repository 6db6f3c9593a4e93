/* Replacing a file atomically and durably. */
#pragma once

#include "core/error.h"
#include "os/files.h"

/* Writes the new contents to `file`, which is empty. */
typedef bg_status bg_file_writer(void *context, const bg_file *file);

typedef struct bg_replacement {
    const char *path; /* a symbolic link is followed */
    unsigned flags;   /* for a file that is new: BG_FILE_PRIVATE or none */
    bg_file_writer *write_contents;
    void *context;
} bg_replacement;

/* Replaces `old`, which is locked, or closed if there was no file. It keeps that file's access, and
 * a failure, a signal or a crash leaves it whole. BG_CONFLICT if another program wrote to the path
 * meanwhile. If the new file took its place, `made` is that file, open and locked. */
bg_status bg_replace_open_file(const bg_replacement *job, const bg_file *old, bg_file *made);

/* The same, within one turn of the file's lock. */
bg_status bg_replace_file(const char *path, unsigned flags, bg_file_writer *write_contents,
                          void *context);
