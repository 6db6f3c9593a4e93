#include "handle.h"

bool await_turn(handle *self, use purpose) {
    return wait_for_turn(&self->turns, purpose) ||
           refuse(PyExc_RuntimeError, "this process was forked while a thread changed the filter");
}

static bool is_open(const handle *self) {
    return self->filter || refuse(PyExc_ValueError, "the filter is closed");
}

bool await_filter(handle *self, use purpose) {
    return (is_free_for(&self->turns, purpose) || await_turn(self, purpose)) && is_open(self);
}

static void note_state(handle *self) {
    bg_info info = bg_describe(self->filter);
    self->collecting = !info.finished;
    self->takes_any_key = info.finished && strcmp(info.keys, "bytes") == 0 &&
                          strcmp(info.format, bg_format_name(0)) == 0;
    self->adds_to_review = info.finished ? 0 : NEVER;
}

static bool finish(handle *self) {
    if (!await_filter(self, WRITING))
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
    if (!await_turn(self, WRITING)) {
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

bool review_load(handle *self) {
    /* Until the review sets a new count, no other thread starts one. */
    self->adds_to_review = NEVER;
    PyObject *result = PyObject_CallMethod((PyObject *)self, "_review", NULL);
    Py_XDECREF(result);
    return result != NULL;
}
