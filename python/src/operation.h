/* What can be done with a key, and the one place that picks the library's call for it. */
#pragma once

#include "handle.h"

typedef enum operation { ADD, MAY_CONTAIN, TEST_AND_ADD, REMOVE, COUNT } operation;

/* Keys of one form: uint64_t for BG_INTEGER_KEYS, and otherwise bg_key. */
typedef struct run {
    bg_key_form form;
    const void *keys;
    size_t count;
} run;

static inline use use_of(operation op) {
    return op == MAY_CONTAIN || op == COUNT ? READING : WRITING;
}

/* The bytes in one key's answer. */
static inline size_t answer_size(operation op) {
    return op == COUNT ? sizeof(uint64_t) : op == MAY_CONTAIN || op == TEST_AND_ADD;
}

/* As await_filter. Any operation but an add builds a filter that was collecting keys. */
static inline bool await_operation(handle *self, operation op) {
    return op == ADD ? await_filter(self, WRITING) : await_finished(self, use_of(op));
}

/* Refuses to ask a file of integers with bytes, or the reverse. */
bool check_form(handle *self, operation op, bg_key_form form);

/* Needs no GIL. */
bg_status apply_run(bg_filter *filter, operation op, run keys, void *answers);

static inline void count_adds(handle *self, operation op, size_t count) {
    if (op == ADD || op == TEST_AND_ADD)
        self->adds_to_review -= (long long)count;
}

/* Does all of the above for one key. `index` is its place in a batch, or NO_INDEX. */
#define NO_INDEX SIZE_MAX
bool apply_to_key(handle *self, operation op, PyObject *key, size_t index, void *answer);

/* One call over many keys. */
typedef struct batch {
    handle *self;
    operation op;
    size_t done;       /* keys so far */
    PyObject *answers; /* a bytearray */
} batch;

/* Room for the answers to the next `count` keys, or NULL. */
char *reserve_answers(batch *job, size_t count);

/* The sources of a batch's keys. A null gets the answer zero, and never reaches the filter. */
bool apply_to_objects(batch *job, PyObject *iterable, bool has_nulls);
bool apply_to_buffer(batch *job, PyObject *array, PyObject *validity);
bool apply_to_arrow_array(batch *job, PyObject *schema_capsule, PyObject *array_capsule);
bool apply_to_arrow_stream(batch *job, PyObject *capsule);
