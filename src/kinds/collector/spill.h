/* An unnamed file in $TMPDIR, for what does not fit in memory. */
#pragma once

#include "core/error.h"
#include "os/files.h"

/* Starts as all zeros. The first append makes the file. */
typedef struct bg_spill {
    bg_file file;
    uint64_t size;
} bg_spill;

/* On failure the size stays as it was. */
bg_status bg_spill_append(bg_spill *spill, const void *bytes, size_t size);

/* These two stay within what was appended. Threads may use them at once, on different bytes. */
bg_status bg_spill_read(const bg_spill *spill, uint64_t offset, void *bytes, size_t size);
bg_status bg_spill_write(const bg_spill *spill, uint64_t offset, const void *bytes, size_t size);

void bg_spill_close(bg_spill *spill);
