/* Turning files and pipes into keys, for every command that reads keys.
 *
 * Worker threads each take a chunk of the input and find its keys. The batch goes first to
 * `parallel`, at the same time as other batches, and then to `ordered`, one batch at a time in the
 * order of the input. Both calls for one batch are made by the same worker.
 */
#pragma once

#include "batch.h"
#include "options.h"

/* For either callback: ends the reading with the error "FILE:LINE: reason", at keys[index]. This
 * cuts `count` to `index`, so after `parallel`, `ordered` still gets the keys before. The first
 * failure in the input's order is the one reported. Returns true, for the callback to return. */
bool input_reject(input_batch *batch, size_t index, const char *reason);

/* For `ordered`: writes "FILE:LINE" for keys[index]. It counts lines, so it is slow. */
void input_locate(const input_batch *batch, size_t index, char place[INPUT_MAX_MESSAGE]);

typedef struct input_progress {
    uint64_t bytes;       /* read so far, before decompression */
    uint64_t total_bytes; /* 0 where unknown, as for a pipe */
    uint64_t keys;
    bool idle; /* nothing more has come yet, so flush any output */
} input_progress;

/* Any callback may be NULL. One that returns false stops the reading, which is no error: no later
 * batch reaches `ordered`, nor does a batch that `parallel` refused. */
typedef struct input_handlers {
    bool (*parallel)(void *context, input_batch *batch);
    bool (*ordered)(void *context, input_batch *batch);
    /* For progress, flushing, checkpoints and flags set by signals. It runs after each batch and
     * ten times a second while a pipe is idle, and never at the same time as `ordered`. */
    bool (*tick)(void *context, const input_progress *progress);
    void *context;
    size_t scratch_per_key;
} input_handlers;

typedef enum input_outcome { INPUT_ENDED, INPUT_STOPPED, INPUT_FAILED } input_outcome;

BG_MUST_CHECK input_outcome input_read(const input_options *options, const input_handlers *handlers,
                                       input_report *report);
