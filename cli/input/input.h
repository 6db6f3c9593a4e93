/* Turning files and pipes into keys, for every command that reads keys.
 *
 * Worker threads each take a chunk of the input and find its keys. The batch goes first to
 * `parallel`, at the same time as other batches, and then to `ordered`, one batch at a time in the
 * order of the input. Both calls for one batch are made by the same worker.
 */
#pragma once

#include <bloomgate.h>
#include <sys/stat.h>

enum {
    INPUT_MAX_THREADS = 64,
    INPUT_MAX_RECORD = 128 << 20, /* bytes in a line or record */
    INPUT_MAX_MESSAGE = 1024
};

/* Zero or NULL means the default. */
typedef struct input_options {
    char *const *paths; /* "-" is standard input, and so is having no paths and no literals */
    size_t path_count;
    char *const *literals; /* keys from the command line: taken as they are, before any path */
    size_t literal_count;

    const char *column;   /* CSV: a name, or a number from 1 */
    const char *field;    /* JSON Lines: a path such as a.b */
    const char *encoding; /* UTF-8, or what a byte-order mark says */
    bool nul_separated;   /* records end in NUL */
    bool keep_empty;      /* an empty line is a key like any other */
    unsigned threads;     /* all cores */

    /* Bytes of text that the workers hold together: 1 MiB, and at least 4 KiB each. A long line
     * adds its length. Every key in that text takes another 48 bytes at most, and its scratch. */
    size_t text_in_flight;

    /* Set where the input is a list of this filter's members (build, add, remove, --confirm). Its
     * key type then brings the syntax of hosts files, or of HASH:count files and range folders. */
    const bg_filter *list_for;
    uint64_t min_count; /* leaves out HASH:count lines with a lower count */

    /* Set where the keys are to be looked up. If the key type of this filter, or of `list_for`,
     * ignores surrounding space, a line of spaces is an empty line. */
    const bg_filter *asked_of;
} input_options;

/* Everything here lasts until `ordered` returns. A batch with no keys is delivered only if it has
 * a header. */
typedef struct input_batch {
    bg_key *keys;
    size_t count;
    const bg_key *records;      /* see input_record */
    bg_key header;              /* a CSV header to print before the records; its size is mostly 0 */
    const char *converted_from; /* the encoding, if the records were converted to UTF-8 */
    void *scratch;              /* count * scratch_per_key bytes, aligned as by malloc */
    unsigned worker; /* below input_threads(), for state that a caller keeps per worker */
} input_batch;

/* The whole record of keys[index], with its ending. A last line is given one if it had none. */
static inline bg_key input_record(const input_batch *batch, size_t index) {
    return batch->records[index];
}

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

/* Each text is one line without a newline, or empty. They quote no key. */
typedef struct input_report {
    char error[INPUT_MAX_MESSAGE];
    char notice[INPUT_MAX_MESSAGE]; /* what was skipped, for standard error */
} input_report;

typedef enum input_outcome { INPUT_ENDED, INPUT_STOPPED, INPUT_FAILED } input_outcome;

BG_MUST_CHECK input_outcome input_read(const input_options *options, const input_handlers *handlers,
                                       input_report *report);

/* The paths to read, counting a standard input that is implied. */
size_t input_path_count(const input_options *options);
const char *input_path(const input_options *options, size_t index);
bool input_stat(const input_options *options, size_t index, struct stat *file);

/* The most workers that input_read uses. The calling thread is worker 0. */
unsigned input_threads(const input_options *options);
