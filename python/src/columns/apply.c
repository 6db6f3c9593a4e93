/* A column is cut into slices, between which Ctrl-C and other threads get their turn. A slice is
 * cut into a part for each thread, and a part into runs for the library. */
#include "apply.h"

#include "reader.h"

#include <pthread.h>

enum {
    MOST_PARTS = 64,
    LEAST_IN_PART = 1 << 16, /* fewer rows are done before a thread has started */
    LEAST_WITHOUT_GIL = 2048 /* for fewer, taking the GIL back can cost more than the work */
};

typedef struct cuts {
    size_t parts, part_rows, run_rows;
} cuts;

typedef struct part {
    const batch *job;
    char *answers; /* those of the whole column */
    reader source;
    rows left, read; /* `read` are the rows of `keys` */
    run keys;
    pthread_t thread;
    bool has_thread;
    bg_error error;
} part;

/* Keys that must be read first are read on threads of our own. Those threads also look them up, in
 * runs that stay in the cache. Other runs are long, and the library spreads them over the cores. */
static cuts choose_cuts(const batch *job, bool needs_reading, size_t length) {
    if (!needs_reading)
        return (cuts){1, 1 << 24, 1 << 24};
    size_t threads = bg_describe(job->self->filter).threads;
    size_t parts = Py_MAX(1, Py_MIN(threads, length / LEAST_IN_PART));
    if (use_of(job->op) == READING)
        return (cuts){Py_MIN(parts, MOST_PARTS), 1 << 19, 1 << 14};
    parts = Py_MIN(parts, 4);
    return (cuts){parts, parts << 18, parts << 18};
}

static bool read_next(part *self) {
    self->read = (rows){self->left.start, Py_MIN(self->left.count, self->source.limit), NULL};
    self->left.start += self->read.count;
    self->left.count -= self->read.count;
    if (read_run(&self->source, self->read, &self->keys))
        return self->read.count > 0;
    self->error.status = BG_INVALID;
    PyOS_snprintf(self->error.message, sizeof self->error.message, "the array %s",
                  self->source.text ? "holds text that has no UTF-8" : "points outside its data");
    return false;
}

static bool apply_read(part *self) {
    operation op = self->job->op;
    char *answers = self->answers + self->read.start * answer_size(op);
    if (self->keys.count && apply_run(self->job->self->filter, op, self->keys, answers) != BG_OK) {
        self->error = *bg_last_error();
        size_t index = Py_MIN(self->error.key_index, self->keys.count - 1);
        const size_t *places = self->source.places;
        self->error.key_index = places ? places[index] : self->read.start + index;
        return false;
    }
    spread_answers(&self->source, self->read, self->keys, answers, answer_size(op));
    return true;
}

static void finish_part(part *self) {
    while (self->error.status == BG_OK && apply_read(self) && read_next(self))
        continue;
}

/* Changes have to wait: they are made in order, by the calling thread. */
static void *start_part(void *argument) {
    part *self = argument;
    if (read_next(self) && use_of(self->job->op) == READING)
        finish_part(self);
    return NULL;
}

/* Returns the first failure, or NULL. */
static const bg_error *run_slice(part *parts, size_t count, rows slice) {
    for (size_t i = count; i--;) {
        size_t start = slice.count * i / count, end = slice.count * (i + 1) / count;
        parts[i].left = (rows){slice.start + start, end - start, NULL};
        parts[i].has_thread = i && !pthread_create(&parts[i].thread, NULL, start_part, &parts[i]);
        if (!parts[i].has_thread)
            start_part(&parts[i]);
    }
    const bg_error *failure = NULL;
    for (part *next = parts; next < parts + count; next++) {
        if (next->has_thread)
            pthread_join(next->thread, NULL);
        if (!failure && use_of(next->job->op) == WRITING)
            finish_part(next);
        if (!failure && next->error.status != BG_OK)
            failure = &next->error;
    }
    return failure;
}

static bool apply_to_slice(batch *job, const column *type, part *parts, size_t count, rows slice) {
    handle *self = job->self;
    bool is_long = slice.count >= LEAST_WITHOUT_GIL;
    if ((is_long && !await_lock(self, use_of(job->op))) || !await_operation(self, job->op) ||
        (encoding_of_keys(type) != NULLS && !check_form(self, job->op, form_of(type))))
        return false;
    PyThreadState *thread = is_long ? begin_work(self, use_of(job->op)) : NULL;
    const bg_error *failure = run_slice(parts, count, slice);
    if (thread)
        end_work(self, thread);
    count_adds(self, job->op, slice.count);
    return !failure || raise_in_batch(failure, job->done);
}

bool apply_to_column(batch *job, const column *chunks, size_t chunk_count) {
    size_t length = chunk_count ? end_row(&chunks[chunk_count - 1]) : 0;
    if (length == 0)
        return true;
    char *answers = reserve_answers(job, length);
    if (!answers || !await_operation(job->self, job->op))
        return false;
    cuts cut = choose_cuts(job, !is_run(chunks, chunk_count), length);
    size_t slice_rows = cut.parts * cut.part_rows;
    size_t run_rows = Py_MIN(cut.run_rows, length / cut.parts + 1);

    part parts[MOST_PARTS];
    bool ok = true;
    for (size_t i = 0; i < cut.parts; i++) {
        parts[i] = (part){.job = job, .answers = answers};
        ok &= open_reader(&parts[i].source, chunks, chunk_count, run_rows);
    }
    ok = ok || PyErr_NoMemory();
    for (size_t row = 0; ok && row < length; row += slice_rows) {
        rows slice = {row, Py_MIN(slice_rows, length - row), NULL};
        ok = apply_to_slice(job, chunks, parts, cut.parts, slice) && PyErr_CheckSignals() == 0;
    }
    for (size_t i = 0; i < cut.parts; i++)
        close_reader(&parts[i].source);
    job->done += length;
    return ok;
}
