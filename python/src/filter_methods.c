#include "fields.h"
#include "methods.h"

/* Runs a library call without the GIL, during a turn that was just awaited. */
#define WORK(self, purpose, statement)                                                             \
    do {                                                                                           \
        PyThreadState *thread = begin_work(self, purpose);                                         \
        statement;                                                                                 \
        end_work(self, thread);                                                                    \
    } while (0)

PyObject *handle_create(handle *self, PyObject *dict) {
    bg_options options;
    bg_filter *filter;
    return none_if(convert_options(dict, &options) && succeeded(bg_create(&options, &filter)) &&
                   install_filter(self, filter, 0));
}

/* A filter made here answers as a set does. Whoever asks a file may not know what it holds. */
static bool install_file(handle *self, bg_filter *filter) {
    unsigned doubtful_forms = 0;
    for (bg_key_form form = BG_BYTE_KEYS; form <= BG_INTEGER_KEYS; form++)
        if (bg_check_key_form(filter, form) != BG_OK)
            doubtful_forms |= form;
    return install_filter(self, filter, doubtful_forms);
}

PyObject *handle_open(handle *self, PyObject *arguments) {
    PyObject *path, *name;
    int mapped;
    bg_options options;
    if (!PyArg_ParseTuple(arguments, "OpO&", &path, &mapped, convert_options, &options) ||
        !PyUnicode_FSConverter(path, &name))
        return NULL;
    bg_filter *filter;
    PyThreadState *thread = PyEval_SaveThread();
    bg_status status = (mapped ? bg_map : bg_open)(PyBytes_AS_STRING(name), &options, &filter);
    PyEval_RestoreThread(thread);
    Py_DECREF(name);
    return none_if(status == BG_OK ? install_file(self, filter) : raise_failure_in_file(path));
}

PyObject *handle_load(handle *self, PyObject *arguments) {
    Py_buffer data;
    bg_options options;
    if (!PyArg_ParseTuple(arguments, "y*O&", &data, convert_options, &options))
        return NULL;
    bg_filter *filter;
    PyThreadState *thread = PyEval_SaveThread();
    bg_status status = bg_load(data.buf, (size_t)data.len, &options, &filter);
    PyEval_RestoreThread(thread);
    bool ok = succeeded(status) && install_file(self, filter);
    PyBuffer_Release(&data);
    return none_if(ok);
}

PyObject *handle_copy_into(handle *self, PyObject *arguments) {
    handle *target;
    if (!PyArg_ParseTuple(arguments, "O!", &handle_type, &target) || !await_work(self, READING))
        return NULL;
    bg_filter *copy;
    bg_status status;
    WORK(self, READING, status = bg_copy(self->filter, &copy));
    return none_if(succeeded(status) && install_filter(target, copy, self->doubtful_forms));
}

PyObject *handle_close(handle *self, PyObject *Py_UNUSED(unused)) {
    return none_if(install_filter(self, NULL, 0));
}

PyObject *handle_finish(handle *self, PyObject *Py_UNUSED(unused)) {
    return none_if(await_finished(self, READING));
}

PyObject *handle_clear(handle *self, PyObject *Py_UNUSED(unused)) {
    if (!await_work(self, WRITING))
        return NULL;
    bg_status status;
    WORK(self, WRITING, status = bg_clear(self->filter));
    if (status == BG_OK) {
        self->doubtful_forms = 0;
        self->adds_to_review = 0;
    }
    return none_if(succeeded(status));
}

/* Waits for the two in turn until both are free at once, so that no thread holds one filter while
 * it waits for another. */
static bool await_pair(handle *self, handle *other) {
    while (await_work(other, READING) && await_work(self, WRITING))
        if (other->filter && !other->collecting && rwlock_is_free(&other->lock, READING))
            return true;
    return false;
}

PyObject *handle_merge(handle *self, PyObject *arguments) {
    handle *other;
    int intersect;
    if (!PyArg_ParseTuple(arguments, "O!p", &handle_type, &other, &intersect) ||
        !await_pair(self, other))
        return NULL;
    if (other != self)
        rwlock_hold(&other->lock, READING);
    bg_status status;
    WORK(self, WRITING,
         status = (intersect ? bg_intersect : bg_union)(self->filter, other->filter));
    if (other != self)
        rwlock_release(&other->lock);
    if (!succeeded(status))
        return NULL;
    self->doubtful_forms |= other->doubtful_forms;
    bool has_warned = self->adds_to_review > NEVER / 2;
    return none_if(intersect || has_warned || review_load(self));
}

PyObject *handle_save(handle *self, PyObject *path) {
    PyObject *name;
    if (!PyUnicode_FSConverter(path, &name))
        return NULL;
    bool ok = await_work(self, READING);
    if (ok) {
        bg_status status;
        WORK(self, READING, status = bg_save(self->filter, PyBytes_AS_STRING(name)));
        ok = status == BG_OK || raise_failure_in_file(path);
    }
    Py_DECREF(name);
    return none_if(ok);
}

PyObject *handle_to_bytes(handle *self, PyObject *Py_UNUSED(unused)) {
    if (!await_work(self, READING))
        return NULL;
    uint64_t size = bg_file_size(self->filter);
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
    if (!bytes)
        return NULL;
    bg_status status;
    WORK(self, READING, status = bg_export(self->filter, 0, PyBytes_AS_STRING(bytes), size));
    if (!succeeded(status))
        Py_CLEAR(bytes);
    return bytes;
}

PyObject *handle_describe(handle *self, PyObject *Py_UNUSED(unused)) {
    if (!await_filter(self, READING))
        return NULL;
    bg_info info = bg_describe(self->filter);
    return info_dict(&info);
}

PyObject *handle_measure(handle *self, PyObject *Py_UNUSED(unused)) {
    bg_stats stats;
    return measure_filter(self, &stats) ? stats_dict(&stats) : NULL;
}

PyObject *handle_rate_at(handle *self, PyObject *keys) {
    double count = PyFloat_AsDouble(keys);
    if (PyErr_Occurred() || !await_finished(self, READING))
        return NULL;
    if (!(count >= 0 && count <= (double)UINT64_MAX))
        return PyErr_Format(PyExc_ValueError, "the number of keys must be from 0 to 2**64");
    return PyFloat_FromDouble(bg_rate_at(self->filter, count));
}
