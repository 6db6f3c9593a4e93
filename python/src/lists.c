#include "lists.h"

static bg_list *list_in(PyObject *state) {
    if (PyByteArray_CheckExact(state) && PyByteArray_GET_SIZE(state) == sizeof(bg_list))
        return (bg_list *)PyByteArray_AS_STRING(state);
    refuse(PyExc_TypeError, "expected the state of a list");
    return NULL;
}

PyObject *handle_begin_list(handle *self, PyObject *arguments) {
    GUARD(self);
    const char *path;
    unsigned long long min_count;
    bg_list list;
    if (!PyArg_ParseTuple(arguments, "yK", &path, &min_count) || !await_filter(self, READING) ||
        !succeeded(bg_list_begin(self->filter, path, min_count, &list)))
        return NULL;
    return Py_BuildValue("NN", PyByteArray_FromStringAndSize((const char *)&list, sizeof list),
                         PyBool_FromLong(list.syntax == BG_PLAIN_LIST));
}

static void append_key(void *keys, bg_key key) {
    if (PyErr_Occurred())
        return;
    PyObject *bytes = PyBytes_FromStringAndSize(key.data, (Py_ssize_t)key.size);
    if (bytes)
        PyList_Append(keys, bytes);
    Py_XDECREF(bytes);
}

PyObject *handle_read_list_line(handle *self, PyObject *arguments) {
    GUARD(self);
    PyObject *state, *keys;
    const char *line;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(arguments, "Oy#O!", &state, &line, &size, &PyList_Type, &keys) ||
        !await_filter(self, READING) || !list_in(state))
        return NULL;
    bg_status status =
        bg_list_read(self->filter, list_in(state), (bg_key){line, (size_t)size}, append_key, keys);
    return none_if(!PyErr_Occurred() && succeeded(status));
}

PyObject *handle_end_list(handle *self, PyObject *state) {
    GUARD(self);
    return none_if(await_filter(self, READING) && list_in(state) &&
                   succeeded(bg_list_end(self->filter, &list_in(state)->counts)));
}
