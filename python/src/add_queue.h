/* Single adds that wait to go in as one batch, which is faster since their cache misses overlap. */
#pragma once

#include "errors.h"

enum { QUEUE_LENGTH = 128, LONGEST_QUEUED_KEY = 1024 };

typedef struct add_queue {
    size_t count;
    bg_batch_form form; /* of all its keys */
    union {
        uint64_t integers[QUEUE_LENGTH];
        bg_key bytes[QUEUE_LENGTH];
    };
    PyObject *owners[QUEUE_LENGTH]; /* of the bytes */
} add_queue;

/* These two are false if the key must go to the filter by itself. The queue must not be full. */
static inline bool queue_integer(add_queue *queue, uint64_t key) {
    if (queue->count && queue->form != BG_BATCH_INTEGERS)
        return false;
    queue->form = BG_BATCH_INTEGERS;
    queue->integers[queue->count++] = key;
    return true;
}

/* A subclass's instance is not kept, since letting go of it could run Python code. */
static inline bool queue_bytes(add_queue *queue, bg_key key, PyObject *owner) {
    if ((queue->count && queue->form != BG_BATCH_KEYS) || key.size > LONGEST_QUEUED_KEY ||
        !(PyUnicode_CheckExact(owner) || PyBytes_CheckExact(owner)))
        return false;
    queue->form = BG_BATCH_KEYS;
    queue->owners[queue->count] = Py_NewRef(owner);
    queue->bytes[queue->count++] = key;
    return true;
}

static inline void empty_queue(add_queue *queue) {
    for (size_t i = 0; queue->form == BG_BATCH_KEYS && i < queue->count; i++)
        Py_DECREF(queue->owners[i]);
    queue->count = 0;
}
