/* Columns from the buffer protocol: NumPy's arrays, those of `array`, and memoryviews. */
#include "apply.h"

static bool find_encoding(const char *format, encoding *found) {
    format += strspn(format, PY_BIG_ENDIAN ? "@=>!" : "@=<");
    const char *code = format + strspn(format, "0123456789");
    if (strlen(code) != 1)
        return false;
    if (*code == 's' || *code == 'w')
        *found = *code == 's' ? PADDED_BYTES : PADDED_TEXT;
    else if (code == format && strchr("bhilqnBHILQN", *code))
        *found = Py_ISLOWER(*code) ? SIGNED : UNSIGNED;
    else
        return false;
    return true;
}

static bool describe(const Py_buffer *view, PyObject *validity, column *source) {
    if (view->ndim != 1)
        return refuse(PyExc_TypeError, "an array of keys has one dimension, not %d", view->ndim);
    *source = (column){.length = (size_t)view->shape[0],
                       .values = view->buf,
                       .stride = view->strides ? view->strides[0] : view->itemsize,
                       .width = (size_t)view->itemsize};
    if (!find_encoding(view->format, &source->encoding))
        return refuse(PyExc_TypeError, "keys are integers, text or bytes, not items of format '%s'",
                      view->format);
    if (validity == Py_None)
        return true;
    if (!PyBytes_Check(validity) || (size_t)PyBytes_GET_SIZE(validity) * 8 < source->length)
        return refuse(PyExc_ValueError, "the mask does not cover the array");
    source->validity = (const uint8_t *)PyBytes_AS_STRING(validity);
    return true;
}

bool apply_to_buffer(batch *job, PyObject *array, PyObject *validity) {
    Py_buffer view;
    if (PyObject_GetBuffer(array, &view, PyBUF_RECORDS_RO) < 0)
        return false;
    column source;
    bool ok = describe(&view, validity, &source) && apply_to_column(job, &source, 1);
    PyBuffer_Release(&view);
    return ok;
}
