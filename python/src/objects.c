/* Batches of Python objects. Keys are read where they lie, a stage at a time, under the GIL. */
#include "key.h"
#include "operation.h"

#include <math.h>

enum { STAGE = 1024, PREFETCH_AHEAD = 32, KEYS_BETWEEN_PAUSES = 1 << 20 };

typedef union stage {
    uint64_t integers[STAGE];
    bg_key bytes[STAGE];
} stage;

/* Reads the leading plain keys that share the first one's form. */
static run gather(PyObject *const *items, size_t available, stage *keys) {
    size_t limit = Py_MIN(available, STAGE), count = 0;
    size_t ahead = available > limit + PREFETCH_AHEAD ? PREFETCH_AHEAD : 0;
    if (PyLong_Check(items[0])) {
        for (; count < limit && read_integer(items[count], &keys->integers[count]); count++)
            __builtin_prefetch(items[count + ahead]);
        return (run){BG_INTEGER_KEYS, keys, count};
    }
    for (; count < limit && read_bytes(items[count], &keys->bytes[count]); count++) {
        __builtin_prefetch(items[count + ahead]);
        __builtin_prefetch((const char *)items[count + ahead] + 64);
    }
    if (count < limit && PyErr_Occurred()) {
        /* Making the exception may have run a finalizer that freed the keys before it. */
        PyErr_Clear();
        count = 0;
    }
    return (run){BG_BYTE_KEYS, keys, count};
}

static bool is_null(PyObject *item) {
    return item == Py_None || (PyFloat_Check(item) && isnan(PyFloat_AS_DOUBLE(item)));
}

static bool apply_to_item(batch *job, PyObject *item, bool has_nulls) {
    char *answer = reserve_answers(job, 1);
    if (!answer)
        return false;
    memset(answer, 0, answer_size(job->op));
    size_t index = job->done++;
    return (has_nulls && is_null(item)) || apply_to_key(job->self, job->op, item, index, answer);
}

static bool apply_to_run(batch *job, run keys) {
    char *answers = reserve_answers(job, keys.count);
    if (!answers || !check_form(job->self, job->op, keys.form))
        return false;
    count_adds(job->self, job->op, keys.count);
    if (apply_run(job->self->filter, job->op, keys, answers) != BG_OK)
        return raise_in_batch(bg_last_error(), job->done);
    job->done += keys.count;
    return true;
}

/* Lets other threads run now and then: Ctrl-C is handled by the main one. */
static bool pause_if_due(size_t before, size_t after) {
    if (before / KEYS_BETWEEN_PAUSES != after / KEYS_BETWEEN_PAUSES)
        PyEval_RestoreThread(PyEval_SaveThread());
    return before / STAGE == after / STAGE || PyErr_CheckSignals() == 0;
}

/* A list can change whenever Python code runs, so each stage looks at it afresh. */
static bool apply_to_sequence(batch *job, PyObject *sequence, bool has_nulls) {
    stage keys;
    for (size_t first = job->done; await_operation(job->self, job->op);) {
        size_t before = job->done, at = before - first;
        size_t length = (size_t)PySequence_Fast_GET_SIZE(sequence);
        if (at >= length)
            return true;
        PyObject **items = PySequence_Fast_ITEMS(sequence) + at;
        PyObject *head = Py_NewRef(items[0]);
        run plain = gather(items, length - at, &keys);
        bool ok = plain.count ? apply_to_run(job, plain) : apply_to_item(job, head, has_nulls);
        Py_DECREF(head);
        if (!ok || !pause_if_due(before, job->done))
            break;
    }
    return false;
}

/* Makes each key plain as it comes, since a generator may yield one buffer again and again. */
static void draw_stage(PyObject *iterator, PyObject *list) {
    PyObject *item;
    while (PyList_GET_SIZE(list) < STAGE && (item = PyIter_Next(iterator))) {
        PyObject *key = plain_key(item);
        Py_DECREF(item);
        bool ok = key && PyList_Append(list, key) == 0;
        Py_XDECREF(key);
        if (!ok)
            break;
    }
}

/* As with a set, the keys that came before an exception are kept. If one of them fails, that is the
 * error to raise, unless the other was Ctrl-C or an exit. */
static bool apply_despite_exception(batch *job, PyObject *list) {
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    bool ok = apply_to_sequence(job, list, false);
    if (!type)
        return ok;
    if (ok || !PyErr_GivenExceptionMatches(type, PyExc_Exception)) {
        PyErr_Restore(type, value, traceback);
    } else {
        Py_DECREF(type);
        Py_XDECREF(value);
        Py_XDECREF(traceback);
    }
    return false;
}

static bool apply_to_iterator(batch *job, PyObject *iterator) {
    bool ok = true;
    for (bool more = true; ok && more;) {
        PyObject *list = PyList_New(0);
        if (!list)
            return false;
        draw_stage(iterator, list);
        more = PyList_GET_SIZE(list) == STAGE;
        /* An endless stream must not wait for its end to be warned. */
        ok = apply_despite_exception(job, list) && review_if_due(job->self);
        Py_DECREF(list);
    }
    return ok;
}

bool apply_to_objects(batch *job, PyObject *iterable, bool has_nulls) {
    if (PyList_CheckExact(iterable) || PyTuple_CheckExact(iterable))
        return apply_to_sequence(job, iterable, has_nulls);
    PyObject *iterator = PyObject_GetIter(iterable);
    bool ok = iterator && apply_to_iterator(job, iterator);
    Py_XDECREF(iterator);
    return ok;
}
