#include "index.h"

#include <bloomgate/index.h>

#define CAPSULE "bloomgate.index"

static void free_index(PyObject *capsule) { bg_index_free(PyCapsule_GetPointer(capsule, CAPSULE)); }

PyObject *index_open(PyObject *Py_UNUSED(module), PyObject *path) {
    PyObject *encoded = NULL;
    if (!PyUnicode_FSConverter(path, &encoded))
        return NULL;
    bg_index *index = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    bg_status status = bg_index_open(PyBytes_AS_STRING(encoded), &index);
    PyEval_RestoreThread(thread);
    Py_DECREF(encoded);
    if (status != BG_OK)
        return none_if(raise_failure_in_file(path));
    PyObject *capsule = PyCapsule_New(index, CAPSULE, free_index);
    if (!capsule)
        bg_index_free(index);
    return capsule;
}

static bool append_name(PyObject *list, const char *name) {
    PyObject *text = PyUnicode_DecodeFSDefault(name);
    bool ok = text && PyList_Append(list, text) == 0;
    Py_XDECREF(text);
    return ok;
}

PyObject *index_describe(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const bg_index *index = PyCapsule_GetPointer(capsule, CAPSULE);
    if (!index)
        return NULL;
    const bg_index_recipe *recipe = bg_index_describe(index);
    PyObject *settings = PyList_New(0);
    for (size_t i = 0; settings && i < recipe->setting_count; i++)
        if (!append_name(settings, recipe->settings[i]))
            Py_CLEAR(settings);
    return Py_BuildValue("sdN", recipe->keys, recipe->fp_rate, settings);
}

/* The search runs without the GIL. The paths come after it, so the first takes the GIL back. */
typedef struct found_paths {
    PyThreadState *thread;
    PyObject *list; /* NULL after an exception */
} found_paths;

static void take_gil(found_paths *self) {
    if (self->thread)
        PyEval_RestoreThread(self->thread);
    self->thread = NULL;
}

static void append_path(void *context, const char *path) {
    found_paths *self = context;
    take_gil(self);
    if (self->list && !append_name(self->list, path))
        Py_CLEAR(self->list);
}

/* The message names the path, which may be any file's. */
static bool raise_search_failure(void) {
    const bg_error *error = bg_last_error();
    if (error->status != BG_IO)
        return raise_failure();
    PyObject *values =
        Py_BuildValue("iN", error->system_error, PyUnicode_DecodeFSDefault(error->message));
    if (values)
        PyErr_SetObject(PyExc_OSError, values);
    Py_XDECREF(values);
    return false;
}

static PyObject *find_paths(const bg_index *index, const bg_key *keys, size_t count) {
    found_paths found = {.list = PyList_New(0)};
    if (!found.list)
        return NULL;
    bg_index_state state = {0};
    found.thread = PyEval_SaveThread();
    bg_status status = bg_index_find(index, keys, count, append_path, &found, &state);
    take_gil(&found);
    if (status != BG_OK) {
        Py_XDECREF(found.list);
        return none_if(raise_search_failure());
    }
    return Py_BuildValue("N(nnnn)", found.list, (Py_ssize_t)state.files, (Py_ssize_t)state.changed,
                         (Py_ssize_t)state.copied, (Py_ssize_t)state.gone);
}

PyObject *index_find(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule = NULL, *texts = NULL;
    if (!PyArg_ParseTuple(arguments, "OO!", &capsule, &PyTuple_Type, &texts))
        return NULL;
    const bg_index *index = PyCapsule_GetPointer(capsule, CAPSULE);
    size_t count = (size_t)PyTuple_GET_SIZE(texts);
    bg_key *keys = PyMem_New(bg_key, count + 1);
    bool ok = index && (keys || PyErr_NoMemory());
    for (size_t i = 0; ok && i < count; i++) {
        char *data = NULL;
        Py_ssize_t size = 0;
        ok = PyBytes_AsStringAndSize(PyTuple_GET_ITEM(texts, i), &data, &size) == 0;
        keys[i] = (bg_key){data, (size_t)size};
    }
    PyObject *result = ok ? find_paths(index, keys, count) : NULL;
    PyMem_Free(keys);
    return result;
}
