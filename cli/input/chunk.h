/* A run of whole records from one source, and the keys found in it. Each worker reuses one. */
#pragma once

#include "batch.h"
#include "buffer.h"
#include "options.h"

enum { MAX_CHUNK_SIZE = 256 << 10 /* stays in a core's own cache */, MAX_REASON = 384 };

#define NO_MEMORY "out of memory"
#define SHRANK "the file shrank while it was read"
#define SKIP_HINT "; --skip-bad leaves such records out"
#define TOO_LONG "a line or record is longer than the limit of 128 MiB"

/* Why a record gave no key, where the user should hear of it. */
typedef enum skip_cause { SKIP_JUNK, SKIP_RULE, SKIP_NO_VALUE, SKIP_BAD, SKIP_CAUSES } skip_cause;

typedef struct key_list {
    bg_key *keys, *records;
    size_t count, capacity;
} key_list;

typedef struct chunk {
    input_batch batch; /* first, so that a batch leads back to its chunk */
    struct source *source;
    uint64_t offset;     /* in the file, if the worker is to read the text itself */
    uint64_t bytes_read; /* of all inputs, up to the end of this chunk */
    bool last;           /* of its source */

    bg_key text; /* inside `storage`; ends with `terminator` unless empty */
    char terminator;
    bool terminator_added;
    uint64_t first_line, lines;

    bool split; /* `found` is filled */
    bool skip_bad;
    key_list found, spare;

    /* One line can hold millions of keys, so a stage that finds the chunk full delivers a piece. */
    size_t piece_size; /* in keys */
    bool more;         /* while a piece other than the last is delivered */

    /* The worker supplies these. `deliver` is false if no more keys are wanted. */
    void (*await_earlier_chunks)(struct chunk *self);
    bool (*deliver)(struct chunk *self);

    buffer storage, scratch;
    buffer values, spelled; /* keys that are not slices of the text */

    struct {
        uint64_t count;
        const char *first;
    } skipped[SKIP_CAUSES];
    bg_list_counts listed;

    char failure[MAX_REASON];
    const char *failed_at; /* in the text, or NULL for the source as a whole */
} chunk;

/* Empties it for the next use. */
void chunk_reset(chunk *self);
void chunk_free(chunk *self);

/* Records a failure, in place of any that lies later in the text. Returns false. */
__attribute__((format(printf, 3, 4))) bool chunk_fail(chunk *self, const void *at,
                                                      const char *format, ...);

/* For a record that gives no valid key: skips it and returns true under --skip-bad, and otherwise
 * fails the chunk. */
__attribute__((format(printf, 3, 4))) bool chunk_refuse(chunk *self, bg_key record,
                                                        const char *format, ...);

void chunk_skip(chunk *self, skip_cause cause, bg_key record);

/* Makes room in `found` for `extra` more keys, or fails the chunk. */
BG_MUST_CHECK bool chunk_reserve(chunk *self, size_t extra);

/* Adds a key to `found`, or fails the chunk. */
bool chunk_add(chunk *self, bg_key key, bg_key record);

/* As chunk_add, for a copy of these cells or fields, joined. If all are empty there is no key,
 * unless `keep_empty`, and the record is reported unless it is `blank`. */
bool chunk_add_value(chunk *self, const bg_key *parts, size_t count, bool blank, bg_key record,
                     bool keep_empty);

static inline bool chunk_is_full(const chunk *self) {
    return self->found.count >= self->piece_size;
}

/* Delivers the keys found so far, and empties `found`. False if no more are wanted. */
bool chunk_deliver_piece(chunk *self);

/* Hands over the keys found so far, and starts `found` afresh for a stage that refines them. */
key_list chunk_refine(chunk *self);

/* Treats keys that are all space as empty: unless `keep_empty` it drops them, and reports those
 * that are `values` of a cell or field. */
void chunk_drop_blank_keys(chunk *self, bool values, bool keep_empty);

/* Drops and counts the keys that do not fit the filter's key type. */
void chunk_drop_bad_keys(chunk *self, const bg_filter *filter, bool keep_empty);
bool fits_key_type(const bg_filter *filter, bg_key key);

/* How many lines of the text end before `at`. */
uint64_t chunk_count_lines(const chunk *self, const char *at);
