/* bloomgate._core: the module, and the few functions that need no filter. */
#include "columns/spelling.h"
#include "exact_set.h"
#include "fields.h"
#include "handle_type.h"
#include "index.h"
#include "key.h"
#include "parquet.h"
#include "target_type.h"
#include "top.h"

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

static PyObject *key_bytes(PyObject *Py_UNUSED(module), PyObject *object) {
    uint64_t integer;
    bg_key key = {&integer, sizeof integer};
    PyObject *plain = plain_key(object, false), *bytes = NULL;
    if (plain && (read_integer(plain, &integer) || read_bytes(plain, &key)))
        bytes = PyBytes_FromStringAndSize(key.data, (Py_ssize_t)key.size);
    Py_XDECREF(plain);
    return bytes;
}

static PyObject *time_text(PyObject *Py_UNUSED(module), PyObject *arguments) {
    long long ticks;
    int scale, is_utc;
    if (!PyArg_ParseTuple(arguments, "Lip", &ticks, &scale, &is_utc))
        return NULL;
    uint8_t text[TIME_TEXT_SIZE];
    uint8_t *end = spell_time(ticks, Py_MIN(scale, MAX_TIME_SCALE), is_utc, text);
    return PyUnicode_FromStringAndSize((const char *)text, end - text);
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
                                  PRIVATE("index_describe", index_describe, METH_O),
                                  PRIVATE("index_find", index_find, METH_VARARGS),
                                  PRIVATE("index_open", index_open, METH_O),
                                  PRIVATE("is_bytes", is_bytes, METH_O),
                                  PRIVATE("key_bytes", key_bytes, METH_O),
                                  PRIVATE("parquet_row_groups", parquet_row_groups, METH_VARARGS),
                                  PRIVATE("plan", plan, METH_O),
                                  PRIVATE("set_key_converter", set_key_converter, METH_O),
                                  PRIVATE("split_key", split_key, METH_O),
                                  PRIVATE("time_text", time_text, METH_VARARGS),
                                  {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "bloomgate._core", .m_size = -1,
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__core(void) {
    PyObject *module = PyModule_Create(&definition);
#ifdef Py_GIL_DISABLED
    if (module)
        PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED);
#endif
    if (!module || PyModule_AddType(module, &target_type) ||
        PyModule_AddType(module, &handle_type) || PyModule_AddType(module, &exact_handle_type) ||
        PyModule_AddStringConstant(module, "VERSION", bg_version()) ||
        PyModule_AddIntMacro(module, ADD) || PyModule_AddIntMacro(module, MAY_CONTAIN) ||
        PyModule_AddIntMacro(module, TEST_AND_ADD) || PyModule_AddIntMacro(module, REMOVE) ||
        PyModule_AddIntMacro(module, COUNT) || PyModule_AddIntMacro(module, HASH) ||
        !add_names(module, "KINDS", bg_kind_name) ||
        !add_names(module, "KEY_TYPES", bg_key_type_name) ||
        !add_names(module, "FORMATS", bg_format_name) ||
        !add_names(module, "KERNELS", bg_kernel_name))
        Py_CLEAR(module);
    return module;
}
