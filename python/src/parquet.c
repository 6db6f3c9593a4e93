#include "parquet.h"

#include <bloomgate/parquet.h>

/* The search runs without the GIL. The row groups come after it, so the first takes the GIL back.
 */
typedef struct answer {
    PyThreadState *thread;
    PyObject *list; /* NULL after an exception */
} answer;

static void append_row_group(void *context, size_t row_group, bool Py_UNUSED(was_filtered)) {
    answer *self = context;
    if (self->thread)
        PyEval_RestoreThread(self->thread);
    self->thread = NULL;
    PyObject *number = self->list ? PyLong_FromSize_t(row_group) : NULL;
    if (!number || PyList_Append(self->list, number) < 0)
        Py_CLEAR(self->list);
    Py_XDECREF(number);
}

static PyObject *ask(PyObject *path, const char *column, const bg_key *values, size_t count) {
    PyObject *encoded = NULL;
    answer found = {.list = PyUnicode_FSConverter(path, &encoded) ? PyList_New(0) : NULL};
    if (found.list) {
        found.thread = PyEval_SaveThread();
        bg_status status = bg_parquet_row_groups(PyBytes_AS_STRING(encoded), column, values, count,
                                                 append_row_group, &found);
        if (found.thread)
            PyEval_RestoreThread(found.thread);
        if (status == BG_BAD_KEY && count > 1)
            raise_in_batch(bg_last_error(), 0);
        else if (status != BG_OK)
            raise_failure_in_file(path);
        if (status != BG_OK)
            Py_CLEAR(found.list);
    }
    Py_XDECREF(encoded);
    return found.list;
}

PyObject *parquet_row_groups(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *path, *texts;
    const char *column;
    if (!PyArg_ParseTuple(arguments, "OsO!", &path, &column, &PyTuple_Type, &texts))
        return NULL;
    size_t count = (size_t)PyTuple_GET_SIZE(texts);
    bg_key *values = PyMem_Calloc(count + 1, sizeof *values);
    if (!values)
        return PyErr_NoMemory();
    for (size_t i = 0; i < count && !PyErr_Occurred(); i++) {
        PyObject *text = PyTuple_GET_ITEM(texts, i);
        values[i] = (bg_key){PyBytes_AsString(text), (size_t)PyBytes_Size(text)};
    }
    PyObject *row_groups = PyErr_Occurred() ? NULL : ask(path, column, values, count);
    PyMem_Free(values);
    return row_groups;
}
