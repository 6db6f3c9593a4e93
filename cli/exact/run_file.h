/* One sorted run of digests, as an LMDB file that is written once. A block of digests is filed
 * under its last, so one search finds the only block that can hold a digest. Any failure ends the
 * process. */
#pragma once

#include "digest.h"

#include <string.h>

enum {
    BLOCK_DIGESTS = 255,      /* these fill a page of 4 KiB */
    WRITING_MEMORY = 3 << 20, /* the most that a file holds before writing */
};

typedef struct run_file run_file;

/* Lasts until its file is closed. */
typedef struct block {
    const char *bytes;
    size_t count;
} block;

static inline digest block_digest(block from, size_t index) {
    digest value = 0;
    memcpy(&value, from.bytes + (index * sizeof value), sizeof value);
    return value;
}

/* Append `count` digests in order, a block at a time, and then finish the file to read it. NULL
 * gives a file in $TMPDIR that leaves no trace. */
run_file *run_file_create(const char *path, uint64_t count);
void run_file_append(run_file *file, const digest *sorted, size_t count);
void run_file_finish(run_file *file);

/* LMDB trusts every byte that it reads, so verify the file first. */
run_file *run_file_open(const char *path, uint64_t count);
void run_file_close(run_file *file);

/* The first block that ends at or after `value`, and the block after the one last given. The count
 * is 0 if there is none. */
block run_file_find(run_file *file, digest value);
block run_file_next(run_file *file);
