#include "errors.h"

static const char *class_name(bg_status status) {
    switch (status) {
    case BG_UNSUPPORTED:
    case BG_UNFINISHED:
        return "UnsupportedError";
    case BG_BAD_KEY:
        return "BadKeyError";
    case BG_FULL:
        return "FullError";
    case BG_ABSENT:
        return "AbsentError";
    case BG_CONFLICT:
        return "ConflictError";
    case BG_MISMATCH:
        return "MismatchError";
    case BG_NOT_A_FILTER:
    case BG_AMBIGUOUS:
    case BG_TOO_NEW:
    case BG_TRUNCATED:
    case BG_DAMAGED:
        return "FormatError";
    default:
        return NULL;
    }
}

static PyObject *exception_class(bg_status status) {
    const char *name = class_name(status);
    if (!name)
        return Py_NewRef(status == BG_NO_MEMORY ? PyExc_MemoryError : PyExc_ValueError);
    PyObject *module = PyImport_ImportModule("bloomgate.errors");
    PyObject *type = module ? PyObject_GetAttrString(module, name) : NULL;
    Py_XDECREF(module);
    return type;
}

static bool raise_system_error(const bg_error *error) {
    PyObject *arguments =
        Py_BuildValue("iN", error->system_error, PyUnicode_DecodeFSDefault(error->message));
    if (arguments)
        PyErr_SetObject(PyExc_OSError, arguments);
    Py_XDECREF(arguments);
    return false;
}

static bool raise_with(bg_error error, PyObject *path, const char *suffix) {
    if (error.status == BG_IO) {
        if (!error.system_error)
            return refuse(PyExc_OSError, "%s", error.message);
        if (!path)
            return raise_system_error(&error);
        errno = error.system_error;
        PyErr_SetFromErrnoWithFilenameObject(PyExc_OSError, path);
        return false;
    }
    PyObject *type = exception_class(error.status);
    if (type)
        refuse(type, "%s%s", error.message, suffix);
    Py_XDECREF(type);
    return false;
}

bool refuse_as(bg_status status, const char *message) {
    bg_error error = {.status = status};
    PyOS_snprintf(error.message, sizeof error.message, "%s", message);
    return raise_with(error, NULL, "");
}

bool raise_failure(void) { return raise_with(*bg_last_error(), NULL, ""); }

bool raise_failure_in_file(PyObject *path) { return raise_with(*bg_last_error(), path, ""); }

bool raise_in_batch(const bg_error *error, size_t keys_before) {
    bg_status status = error->status;
    char suffix[48] = "";
    if (status == BG_BAD_KEY || status == BG_FULL || status == BG_ABSENT)
        PyOS_snprintf(suffix, sizeof suffix, " (at index %zu)", keys_before + error->key_index);
    return raise_with(*error, NULL, suffix);
}

bool refuse(PyObject *type, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    PyErr_FormatV(type, format, arguments);
    va_end(arguments);
    return false;
}
