#include "buffer.h"

#include "apply.h"
#include "spelling.h"

static bool find_encoding(const char *format, encoding *found) {
    format += strspn(format, PY_BIG_ENDIAN ? "@=>!" : "@=<");
    const char *code = format + strspn(format, "0123456789");
    if (strlen(code) != 1)
        return false;
    if (*code == 's' || *code == 'w')
        *found = *code == 's' ? PADDED_BYTES : PADDED_TEXT;
    else if (*code == 'x')
        *found = FIXED_BYTES;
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

/* Whether the bytes are UTF-8 with no control character but white space, then NULs. */
static bool is_padded_text(const uint8_t *value, size_t size) {
    uint8_t all = value[0], is_odd = (value[0] < ' ') & (value[0] != 0);
    for (size_t i = 1; i < size; i++) {
        all |= value[i];
        is_odd |= (value[i] != 0) & ((value[i] < ' ') | (value[i - 1] == 0));
    }
    for (size_t i = 0; is_odd && i < size; i++)
        if (value[i] && ((i && !value[i - 1]) || (value[i] < ' ' && !strchr("\t\n\r", value[i]))))
            return false;
    if (all <= 0x7F)
        return true;
    PyObject *text = PyUnicode_DecodeUTF8((const char *)value, (Py_ssize_t)size, NULL);
    Py_XDECREF(text);
    return text != NULL;
}

/* In binary data, nothing tells a key's last NULs from padding. */
static bool check_padded_bytes(const column *source) {
    for (size_t row = 0; source->width && row < source->length; row++)
        if (is_present(source, row) &&
            !is_padded_text(source->values + (ptrdiff_t)row * source->stride, source->width))
            return refuse(PyExc_TypeError,
                          "row %zu of these keys is not text, and NumPy's `S` type drops NULs from "
                          "the end of binary data. Pass keys.view('V%zu') to take each key whole, "
                          "or keys.tolist() if those NULs are padding",
                          row, source->width);
    return true;
}

bool apply_to_buffer(batch *job, PyObject *array, PyObject *validity, int time_scale) {
    Py_buffer view;
    if (PyObject_GetBuffer(array, &view, PyBUF_RECORDS_RO) < 0)
        return false;
    column source = {0};
    bool ok = describe(&view, validity, &source) &&
              (source.encoding != PADDED_BYTES || check_padded_bytes(&source));
    if (time_scale != NOT_TIMES && source.width == sizeof(int64_t)) {
        source.encoding = TIMES;
        source.scale = Py_MIN(time_scale, MAX_TIME_SCALE);
    }
    ok = ok && apply_to_column(job, &source, 1);
    PyBuffer_Release(&view);
    return ok;
}
