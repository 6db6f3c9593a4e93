/* The base class of bloomgate.Filter: it owns a bg_filter, and decides who may use it when. */
#pragma once

#include "errors.h"
#include "rwlock.h"

typedef struct handle {
    PyObject ob_base;
    bg_filter *filter; /* NULL once closed */
    rwlock lock;
    bool collecting;          /* it waits for bg_finish */
    bool takes_any_key;       /* it is open and finished, and no lookup can fail */
    unsigned doubtful_forms;  /* the bg_key_form flags that its file may hold no keys in */
    long long adds_to_review; /* left until review_load looks at the load */
} handle;

#define NEVER LLONG_MAX

extern PyTypeObject handle_type;

/* Waits until the filter is free, which lasts for as long as the caller keeps the GIL and runs no
 * Python code. Refuses a closed filter. */
bool await_filter(handle *self, use purpose);

/* The same, having first built a filter that was collecting keys. */
bool await_finished(handle *self, use purpose);

/* Lets those who already wait go first. Work without the GIL starts with this, or a loop of it
 * would starve them. Calls that keep the GIL do not, or threads would take turns key by key. */
bool await_lock(handle *self, use purpose);

static inline bool await_work(handle *self, use purpose) {
    return await_lock(self, purpose) && await_finished(self, purpose);
}

/* Around work without the GIL, straight after awaiting the filter. */
static inline PyThreadState *begin_work(handle *self, use purpose) {
    rwlock_hold(&self->lock, purpose);
    return PyEval_SaveThread();
}

static inline void end_work(handle *self, PyThreadState *thread) {
    PyEval_RestoreThread(thread);
    rwlock_release(&self->lock);
}

/* Gives the handle this filter, or none, in place of the one that it had. */
bool install_filter(handle *self, bg_filter *filter, unsigned doubtful_forms);

bool measure_filter(handle *self, bg_stats *stats);

/* Call after adding keys, once no turn is held. False if the warning was turned into an error. */
bool review_load(handle *self);

static inline bool review_if_due(handle *self) {
    return self->adds_to_review >= 0 || review_load(self);
}
