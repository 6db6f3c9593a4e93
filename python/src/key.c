#include "key.h"

static PyObject *wrong_type(PyObject *object) {
    return PyErr_Format(PyExc_TypeError, "a key is a str, bytes or an int, not %s",
                        Py_TYPE(object)->tp_name);
}

static PyObject *integer_key(PyObject *object) {
    PyObject *number = PyNumber_Index(object);
    uint64_t key;
    if (number && !read_integer(number, &key)) {
        Py_CLEAR(number);
        refuse(PyExc_OverflowError, "an int key must be from -2**63 to 2**64 - 1");
    }
    return number;
}

int is_bytes_like(PyObject *object) {
    /* NumPy's floats, dates and arrays have buffers too, and are no byte strings. */
    if (!PyObject_CheckBuffer(object) || (PyNumber_Check(object) && !PyBytes_Check(object)))
        return false;
    Py_buffer view;
    if (PyObject_GetBuffer(object, &view, PyBUF_FULL_RO) < 0)
        return -1;
    bool is_bytes = view.itemsize == 1;
    PyBuffer_Release(&view);
    return is_bytes;
}

PyObject *plain_key(PyObject *object) {
    if (PyUnicode_Check(object) || PyBytes_Check(object))
        return Py_NewRef(object);
    if (PyIndex_Check(object) && !PySequence_Check(object))
        return integer_key(object);
    int is_bytes = is_bytes_like(object);
    if (is_bytes < 0)
        return NULL;
    return is_bytes ? PyBytes_FromObject(object) : wrong_type(object);
}
