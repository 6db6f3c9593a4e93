/* Bytes that are written once and then read once, in order. They stay in memory while they fit, and
 * otherwise go to an unnamed file in $TMPDIR. Any failure ends the process. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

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

/* The rare cases of the two inline calls: the bytes run past the end of the buffer. */
void spool_write_across(spool *held, const void *bytes, size_t size);
bool spool_read_across(spool *held, void *bytes, size_t size);

static inline void spool_write(spool *held, const void *bytes, size_t size) {
    if (size > held->capacity - held->size) {
        spool_write_across(held, bytes, size);
        return;
    }
    memcpy(held->bytes + held->size, bytes, size);
    held->size += size;
}

/* Ends the writing. */
void spool_rewind(spool *held);

/* Takes up to *size bytes, and sets *size to how many: 0 only at the end. They last until the next
 * call. */
const char *spool_take(spool *held, size_t *size);

/* False at the end. */
static inline bool spool_read(spool *held, void *bytes, size_t size) {
    if (size > held->size - held->at)
        return spool_read_across(held, bytes, size);
    memcpy(bytes, held->bytes + held->at, size);
    held->at += size;
    return true;
}
