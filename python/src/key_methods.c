#include "key.h"
#include "methods.h"
#include "operation.h"

/* Whether a single key can go straight to the library, as it nearly always can. */
static inline bool is_ready(const handle *self, use purpose) {
    return self->takes_any_key && rwlock_is_free(&self->lock, purpose);
}

static bool apply_to_one(handle *self, operation op, PyObject *key, void *answer) {
    return !PyErr_Occurred() && apply_to_key(self, op, key, NO_INDEX, answer) &&
           review_if_due(self);
}

PyObject *handle_add(handle *self, PyObject *key) {
    uint64_t integer;
    bg_key bytes;
    bg_status status;
    if (is_ready(self, WRITING) && read_integer(key, &integer))
        status = bg_add_u64(self->filter, integer);
    else if (is_ready(self, WRITING) && read_bytes(key, &bytes))
        status = bg_add(self->filter, bytes.data, bytes.size);
    else
        return none_if(apply_to_one(self, ADD, key, NULL));
    count_adds(self, ADD, 1);
    return none_if(succeeded(status) && review_if_due(self));
}

int handle_contains(handle *self, PyObject *key) {
    if (is_ready(self, READING)) {
        uint64_t integer;
        bg_key bytes;
        if (read_integer(key, &integer) && !(self->doubtful_forms & BG_INTEGER_KEYS))
            return bg_may_contain_u64(self->filter, integer);
        if (read_bytes(key, &bytes) && !(self->doubtful_forms & BG_BYTE_KEYS))
            return bg_may_contain(self->filter, bytes.data, bytes.size);
    }
    bool answer;
    return apply_to_one(self, MAY_CONTAIN, key, &answer) ? answer : -1;
}

PyObject *handle_test_and_add(handle *self, PyObject *key) {
    bool seen;
    return apply_to_one(self, TEST_AND_ADD, key, &seen) ? PyBool_FromLong(seen) : NULL;
}

PyObject *handle_remove(handle *self, PyObject *key) {
    return none_if(apply_to_one(self, REMOVE, key, NULL));
}

PyObject *handle_count(handle *self, PyObject *key) {
    uint64_t times;
    return apply_to_one(self, COUNT, key, &times) ? PyLong_FromUnsignedLongLong(times) : NULL;
}

static bool begin_batch(batch *job, handle *self, int op) {
    *job = (batch){.self = self, .op = (operation)op};
    return await_operation(self, job->op) && (job->answers = PyByteArray_FromStringAndSize("", 0));
}

static PyObject *end_batch(batch *job, bool ok) {
    if (!ok || !review_if_due(job->self))
        Py_CLEAR(job->answers);
    return job->answers;
}

PyObject *handle_apply_to_objects(handle *self, PyObject *arguments) {
    int op, has_nulls;
    PyObject *keys;
    batch job;
    if (!PyArg_ParseTuple(arguments, "iOp", &op, &keys, &has_nulls) || !begin_batch(&job, self, op))
        return NULL;
    return end_batch(&job, apply_to_objects(&job, keys, has_nulls));
}

PyObject *handle_apply_to_buffer(handle *self, PyObject *arguments) {
    int op;
    PyObject *array, *validity;
    batch job;
    if (!PyArg_ParseTuple(arguments, "iOO", &op, &array, &validity) || !begin_batch(&job, self, op))
        return NULL;
    return end_batch(&job, apply_to_buffer(&job, array, validity));
}

PyObject *handle_apply_to_arrow(handle *self, PyObject *arguments) {
    int op;
    PyObject *first, *second = NULL;
    batch job;
    if (!PyArg_ParseTuple(arguments, "iO|O", &op, &first, &second) || !begin_batch(&job, self, op))
        return NULL;
    return end_batch(&job, second ? apply_to_arrow_array(&job, first, second)
                                  : apply_to_arrow_stream(&job, first));
}

static bool read_text(PyObject *text, bg_key *key) {
    return read_bytes(text, key) ||
           (!PyErr_Occurred() &&
            refuse(PyExc_TypeError, "expected a str or bytes, not %s", Py_TYPE(text)->tp_name));
}

PyObject *handle_password_key(handle *self, PyObject *password) {
    bg_key text = {0};
    char key[BG_PASSWORD_KEY_SIZE];
    if (!read_text(password, &text) || !await_filter(self, READING) ||
        !succeeded(bg_password_key(self->filter, text, key)))
        return NULL;
    return PyUnicode_FromString(key);
}

static void append_key(void *list, bg_key key) {
    if (PyErr_Occurred())
        return;
    PyObject *bytes = PyBytes_FromStringAndSize(key.data, (Py_ssize_t)key.size);
    if (bytes)
        PyList_Append(list, bytes);
    Py_XDECREF(bytes);
}

PyObject *handle_split_list_line(handle *self, PyObject *line) {
    bg_key text = {0};
    PyObject *keys = read_text(line, &text) ? PyList_New(0) : NULL;
    if (keys && await_filter(self, READING) &&
        succeeded(bg_split_list_line(self->filter, text, append_key, keys)) && !PyErr_Occurred())
        return keys;
    Py_XDECREF(keys);
    return NULL;
}
