/* bloomgate._core: the handle's type, and the few functions that need no filter. */
#include "fields.h"
#include "key.h"
#include "methods.h"
#include "operation.h"

#include <structmember.h>

#define METHOD(name, function, flags, signature, doc)                                              \
    { name, (PyCFunction)(function), flags, name signature "\n--\n\n" doc }
#define PRIVATE(name, function, flags)                                                             \
    { name, (PyCFunction)(function), flags, NULL }

static PyMethodDef handle_methods[] = {
    METHOD("add", handle_add, METH_O, "($self, key, /)", "Add a key."),
    METHOD("test_and_add", handle_test_and_add, METH_O, "($self, key, /)",
           "Add a key, and return what `key in self` was just before.\n\n"
           "A key is new (False) at most once, among threads too."),
    METHOD("remove", handle_remove, METH_O, "($self, key, /)",
           "Remove one occurrence of a key that was added.\n\n"
           "Any other key raises KeyError where the filter can tell. A false positive cannot be\n"
           "told, and removing it can erase another key."),
    METHOD("count", handle_count, METH_O, "($self, key, /)",
           "Return how many times a key was added: never too few, up to `info.max_count`."),
    METHOD("password_key", handle_password_key, METH_O, "($self, password, /)",
           "Return the key that stands for a password in a `sha1` or `ntlm` filter."),
    METHOD("finish", handle_finish, METH_NOARGS, "($self, /)",
           "Build a `static` or `fit` filter now, and not at its first use."),
    METHOD("clear", handle_clear, METH_NOARGS, "($self, /)", "Forget every key."),
    METHOD("close", handle_close, METH_NOARGS, "($self, /)",
           "Free the filter's memory, or unmap its file. Nothing is saved."),
    METHOD("save", handle_save, METH_O, "($self, path, /)",
           "Write the filter to a file. A crash or a full disk leaves the old file whole."),
    METHOD("to_bytes", handle_to_bytes, METH_NOARGS, "($self, /)",
           "Return the bytes that `save` would write."),
    METHOD("rate_at", handle_rate_at, METH_O, "($self, keys, /)",
           "Return the false positive rate to expect once the filter holds this many keys."),
    PRIVATE("_create", handle_create, METH_O),
    PRIVATE("_open", handle_open, METH_VARARGS),
    PRIVATE("_load", handle_load, METH_VARARGS),
    PRIVATE("_copy_into", handle_copy_into, METH_VARARGS),
    PRIVATE("_merge", handle_merge, METH_VARARGS),
    PRIVATE("_describe", handle_describe, METH_NOARGS),
    PRIVATE("_measure", handle_measure, METH_NOARGS),
    PRIVATE("_apply_to_objects", handle_apply_to_objects, METH_VARARGS),
    PRIVATE("_apply_to_buffer", handle_apply_to_buffer, METH_VARARGS),
    PRIVATE("_apply_to_arrow", handle_apply_to_arrow, METH_VARARGS),
    PRIVATE("_split_list_line", handle_split_list_line, METH_O),
    {0}};

static PyMemberDef handle_members[] = {
    {"_adds_to_review", T_LONGLONG, offsetof(handle, adds_to_review), 0, NULL},
    {"_doubtful_forms", T_UINT, offsetof(handle, doubtful_forms), 0, NULL},
    {0}};

static void handle_dealloc(handle *self) {
    /* A writer at work here was left behind by a fork, with the filter half changed. */
    if (rwlock_is_free(&self->lock, READING))
        bg_free(self->filter);
    Py_TYPE(self)->tp_free(self);
}

PyTypeObject handle_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "bloomgate._core.Handle",
    .tp_basicsize = sizeof(handle),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_new = PyType_GenericNew,
    .tp_dealloc = (destructor)handle_dealloc,
    .tp_methods = handle_methods,
    .tp_members = handle_members,
    .tp_as_sequence = &(PySequenceMethods){.sq_contains = (objobjproc)handle_contains},
};

/* The interpreter takes its short cut to a C method only on the very class that defines it. */
static PyObject *adopt_add(PyObject *Py_UNUSED(module), PyObject *subclass) {
    if (!PyType_Check(subclass) || !PyType_IsSubtype((PyTypeObject *)subclass, &handle_type))
        return PyErr_Format(PyExc_TypeError, "expected a subclass of Handle");
    PyObject *method = PyDescr_NewMethod((PyTypeObject *)subclass, &handle_methods[0]);
    bool ok = method && PyObject_SetAttrString(subclass, "add", method) == 0;
    Py_XDECREF(method);
    return ok ? Py_NewRef(subclass) : NULL;
}

/* Several times faster than memoryview.tolist. */
static PyObject *bool_list(PyObject *Py_UNUSED(module), PyObject *answers) {
    Py_buffer view;
    if (PyObject_GetBuffer(answers, &view, PyBUF_SIMPLE) < 0)
        return NULL;
    PyObject *list = PyList_New(view.len), *const bools[] = {Py_False, Py_True};
    const char *flags = view.buf;
    for (Py_ssize_t i = 0; list && i < view.len; i++)
        PyList_SET_ITEM(list, i, Py_NewRef(bools[flags[i] != 0]));
    PyBuffer_Release(&view);
    return list;
}

static PyObject *is_bytes(PyObject *Py_UNUSED(module), PyObject *object) {
    int answer = is_bytes_like(object);
    return answer < 0 ? NULL : PyBool_FromLong(answer);
}

static PyObject *plan(PyObject *Py_UNUSED(module), PyObject *dict) {
    bg_options options;
    bg_info info;
    return convert_options(dict, &options) && succeeded(bg_plan(&options, &info)) ? info_dict(&info)
                                                                                  : NULL;
}

static bool add_names(PyObject *module, const char *attribute, const char *(*name_at)(size_t)) {
    size_t count = 0;
    while (name_at(count))
        count++;
    PyObject *names = PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; names && i < count; i++) {
        PyObject *name = PyUnicode_FromString(name_at(i));
        PyTuple_SET_ITEM(names, i, name);
        if (!name)
            Py_CLEAR(names);
    }
    bool ok = PyModule_AddObjectRef(module, attribute, names) == 0;
    Py_XDECREF(names);
    return ok;
}

static PyMethodDef functions[] = {PRIVATE("adopt_add", adopt_add, METH_O),
                                  PRIVATE("bool_list", bool_list, METH_O),
                                  PRIVATE("is_bytes", is_bytes, METH_O),
                                  PRIVATE("plan", plan, METH_O),
                                  {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "bloomgate._core", .m_size = -1,
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__core(void) {
    count_forks();
    PyObject *module = PyModule_Create(&definition);
    if (!module || PyModule_AddType(module, &handle_type) ||
        PyModule_AddStringConstant(module, "VERSION", bg_version()) ||
        PyModule_AddIntMacro(module, ADD) || PyModule_AddIntMacro(module, MAY_CONTAIN) ||
        PyModule_AddIntMacro(module, TEST_AND_ADD) || PyModule_AddIntMacro(module, REMOVE) ||
        PyModule_AddIntMacro(module, COUNT) || !add_names(module, "KINDS", bg_kind_name) ||
        !add_names(module, "KEY_TYPES", bg_key_type_name) ||
        !add_names(module, "FORMATS", bg_format_name) ||
        !add_names(module, "KERNELS", bg_kernel_name))
        Py_CLEAR(module);
    return module;
}
