/* A column goes to the library in slices. Between them, Ctrl-C and other threads get their turn. */
#include "reader.h"

#include <pthread.h>

enum {
    MOST_PARTS = 64,
    ROWS_A_PART = 1 << 16,   /* fewer are done before a thread has started */
    LEAST_WITHOUT_GIL = 2048 /* for fewer, taking the GIL back can cost more than the work */
};

/* How a column is cut up: into slices, each slice into a part a thread, each part into runs. */
typedef struct cuts {
    size_t slice, parts, run;
} cuts;

typedef struct part {
    const batch *job;
    const column *chunks;
    size_t chunk_count, run_limit;
    rows share;
    char *answers; /* those of the whole column */
    pthread_t thread;
    bool has_thread;
    bg_error error;
} part;

/* Lookups whose keys must be read first run on threads of our own, in runs that stay in the cache.
 * Otherwise runs are long, and the library spreads them over the cores. */
static cuts choose_cuts(const batch *job, const column *chunks, size_t chunk_count) {
    size_t threads = Py_MIN(bg_describe(job->self->filter).threads, MOST_PARTS);
    if (is_run(chunks, chunk_count))
        return (cuts){.slice = 1 << 24, .parts = 1, .run = 1 << 24};
    if (use_of(job->op) == READING)
        return (cuts){.slice = threads << 19, .parts = threads, .run = 1 << 11};
    return (cuts){.slice = threads << 17, .parts = 1, .run = threads << 17};
}

static bool apply_to_rows(part *self, reader *source, rows wanted) {
    run keys;
    if (!read_run(source, wanted, &keys)) {
        self->error.status = BG_INVALID;
        PyOS_snprintf(self->error.message, sizeof self->error.message, "the array %s",
                      source->text ? "holds text that has no UTF-8" : "points outside its data");
        return false;
    }
    operation op = self->job->op;
    char *answers = self->answers + wanted.start * answer_size(op);
    if (keys.count && apply_run(self->job->self->filter, op, keys, answers) != BG_OK) {
        self->error = *bg_last_error();
        size_t index = Py_MIN(self->error.key_index, keys.count - 1);
        self->error.key_index = source->places ? source->places[index] : wanted.start + index;
        return false;
    }
    spread_answers(source, wanted, keys, answers, answer_size(op));
    return true;
}

static void *run_part(void *argument) {
    part *self = argument;
    reader source;
    size_t limit = Py_MIN(self->run_limit, self->share.count);
    bool ok = open_reader(&source, self->chunks, self->chunk_count, limit);
    if (!ok)
        self->error = (bg_error){.status = BG_NO_MEMORY, .message = "no memory to read the array"};
    size_t end = self->share.start + self->share.count;
    for (size_t row = self->share.start; ok && row < end; row += source.limit)
        ok = apply_to_rows(self, &source, (rows){row, Py_MIN(source.limit, end - row), NULL});
    close_reader(&source);
    return NULL;
}

/* Returns the first failure. */
static bg_error run_parts(const part *whole, size_t most_parts) {
    part parts[MOST_PARTS];
    size_t total = whole->share.count, count = Py_MAX(1, Py_MIN(most_parts, total / ROWS_A_PART));
    for (size_t i = 0; i < count; i++) {
        size_t start = total * i / count;
        parts[i] = *whole;
        parts[i].share = (rows){whole->share.start + start, total * (i + 1) / count - start, NULL};
        parts[i].has_thread = i && pthread_create(&parts[i].thread, NULL, run_part, &parts[i]) == 0;
    }
    bg_error first = {0};
    for (size_t i = 0; i < count; i++) {
        if (parts[i].has_thread)
            pthread_join(parts[i].thread, NULL);
        else
            run_part(&parts[i]);
        if (first.status == BG_OK)
            first = parts[i].error;
    }
    return first;
}

/* Does the next slice of the rows that are `left`. */
static bool apply_to_slice(part whole, rows *left) {
    handle *self = whole.job->self;
    operation op = whole.job->op;
    bool is_long = left->count >= LEAST_WITHOUT_GIL;
    if ((is_long && !await_turn(self, use_of(op))) || !await_operation(self, op) ||
        (whole.chunks->layout != NULLS && !check_form(self, op, form_of(whole.chunks))))
        return false;
    cuts cut = choose_cuts(whole.job, whole.chunks, whole.chunk_count);
    whole.share = (rows){left->start, Py_MIN(left->count, cut.slice), NULL};
    whole.run_limit = cut.run;
    *left = (rows){left->start + whole.share.count, left->count - whole.share.count, NULL};

    PyThreadState *thread = is_long ? begin_work(self, use_of(op)) : NULL;
    bg_error error = run_parts(&whole, cut.parts);
    if (thread)
        end_work(self, thread);
    count_adds(self, op, whole.share.count);
    return error.status == BG_OK || raise_in_batch(&error, whole.job->done);
}

bool apply_to_column(batch *job, const column *chunks, size_t chunk_count) {
    size_t length = chunk_count ? end_row(&chunks[chunk_count - 1]) : 0;
    part whole = {job, chunks, chunk_count, .answers = reserve_answers(job, length)};
    bool ok = whole.answers != NULL;
    for (rows left = {.count = length}; ok && left.count;)
        ok = apply_to_slice(whole, &left) && PyErr_CheckSignals() == 0;
    job->done += length;
    return ok;
}
