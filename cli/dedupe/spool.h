/* Bytes that are written once and then read once, in order. They stay in memory while they fit, and
 * otherwise go to an unnamed file in $TMPDIR. Any failure ends the process. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct spool {
    char *bytes;
    size_t capacity, size, at;
    int file; /* or -1 */
} spool;

/* Zeroed memory that counts only once it is touched, and that returns to the system when freed. */
void *allocate_pages(size_t size);
void free_pages(void *pages, size_t size);

spool spool_open(size_t memory);
void spool_close(spool *held);

void spool_write(spool *held, const void *bytes, size_t size);

/* Ends the writing. */
void spool_rewind(spool *held);

/* Takes up to *size bytes, and sets *size to how many: 0 only at the end. They last until the next
 * call. */
const char *spool_take(spool *held, size_t *size);

/* False at the end. */
bool spool_read(spool *held, void *bytes, size_t size);
