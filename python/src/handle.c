#include "handle.h"

#include <math.h>

bool await_lock(handle *self, use purpose) {
    return rwlock_wait(&self->lock, purpose) ||
           refuse(PyExc_RuntimeError, "this process was forked while a thread changed the filter");
}

static bool is_open(const handle *self) {
    return self->filter || refuse(PyExc_ValueError, "the filter is closed");
}

bool await_filter(handle *self, use purpose) {
    return (rwlock_is_free(&self->lock, purpose) || await_lock(self, purpose)) && is_open(self);
}

static void note_state(handle *self) {
    bg_info info = bg_describe(self->filter);
    self->collecting = !info.finished;
    self->takes_any_key = info.finished && strcmp(info.keys, "bytes") == 0 &&
                          strcmp(info.format, bg_format_name(0)) == 0;
    self->adds_to_review = info.finished ? 0 : NEVER;
}

static bool finish(handle *self) {
    if (!await_lock(self, WRITING) || !is_open(self))
        return false;
    if (!self->collecting)
        return true;
    PyThreadState *thread = begin_work(self, WRITING);
    bg_status status = bg_finish(self->filter);
    end_work(self, thread);
    note_state(self);
    return succeeded(status);
}

bool await_finished(handle *self, use purpose) {
    while (await_filter(self, purpose)) {
        if (!self->collecting)
            return true;
        if (!finish(self))
            break;
    }
    return false;
}

bool install_filter(handle *self, bg_filter *filter, unsigned doubtful_forms) {
    if (!await_lock(self, WRITING)) {
        bg_free(filter);
        return false;
    }
    bg_free(self->filter);
    self->filter = filter;
    self->doubtful_forms = doubtful_forms;
    self->takes_any_key = self->collecting = false;
    if (filter)
        note_state(self);
    return true;
}

bool measure_filter(handle *self, bg_stats *stats) {
    enum { MOST_BYTES_WITH_GIL = 1 << 20 };
    if (!await_work(self, READING))
        return false;
    bool is_large = bg_describe(self->filter).bytes > MOST_BYTES_WITH_GIL;
    PyThreadState *thread = is_large ? begin_work(self, READING) : NULL;
    *stats = bg_measure(self->filter);
    if (thread)
        end_work(self, thread);
    return true;
}

/* Measuring reads the whole filter, so the adds in between are in proportion to its size. */
static long long adds_between_reviews(bg_info info, bg_stats stats) {
    double room = (double)info.capacity - stats.estimated_keys;
    return (long long)fmax(room, (double)Py_MAX(info.capacity / 8, info.bytes / 64));
}

bool review_load(handle *self) {
    /* Until the review sets a new count, no other thread starts one. */
    self->adds_to_review = NEVER;
    bg_stats stats;
    if (!measure_filter(self, &stats))
        return false;
    if (!stats.over_capacity) {
        self->adds_to_review = adds_between_reviews(bg_describe(self->filter), stats);
        return true;
    }
    PyObject *result = PyObject_CallMethod((PyObject *)self, "_warn", "d", stats.current_fp_rate);
    Py_XDECREF(result);
    return result != NULL;
}
