/* Going through the inputs in order: literals, paths, the files of folders, and the members of
 * archives. */
#pragma once

#include "folder.h"
#include "source.h"

enum { RANGE_COUNT = 1 << 20 }; /* files in the whole of Have I Been Pwned */

typedef struct walk {
    source_plan plan;
    stream_host host;
    bool took_literals;
    size_t next_path;

    file_list range_files;
    size_t next_range_file;
    const char *partial_folder; /* the first that lacks some ranges */
    size_t partial_ranges;

    buffer path; /* of the open file, with a NUL */
    int descriptor;
    stream *top;
    source *current;
} walk;

/* Takes the next chunk, or returns false at the end. A chunk that has failed ends the walk, and may
 * have no source. The caller frees each source, once its last chunk is done. */
bool walk_take(walk *self, chunk *into);

void walk_close(walk *self);

/* The size of all inputs, or 0 if any is unknown. */
uint64_t walk_total_bytes(const input_options *options);
