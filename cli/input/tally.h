/* What is added up over the chunks, in their order: line numbers, headers, skips and the report. */
#pragma once

#include "walk.h"

typedef struct tally {
    input_report *report;
    source *source; /* owned */
    uint64_t lines; /* of that source */
    buffer header;  /* the latest that was passed on */
    struct {
        uint64_t count;
        char first[INPUT_MAX_MESSAGE];
    } skipped[SKIP_CAUSES];
} tally;

/* Numbers the chunk's lines and drops a header that repeats the last. Every chunk comes here, even
 * after a stop, as this frees the source before. */
void tally_begin(tally *self, chunk *next);

/* False, with the report's error written, if the chunk has failed or shows its source to be junk.
 */
bool tally_end(tally *self, chunk *done);

/* Writes "FILE:LINE" for a place in a chunk that has begun, or "FILE" if `at` is NULL. */
void tally_locate(const chunk *within, const char *at, char place[INPUT_MAX_MESSAGE]);

/* Writes the report's notice, and frees all. */
void tally_close(tally *self, const walk *inputs);
