/* What bloomgate.Index calls. An index is a capsule that never changes, so it needs no lock. */
#pragma once

#include "errors.h"

PyObject *index_open(PyObject *module, PyObject *path);

/* (keys, fp_rate, settings) */
PyObject *index_describe(PyObject *module, PyObject *capsule);

/* Takes the capsule and a tuple of bytes. Gives (paths, (files, changed, copied, gone)). */
PyObject *index_find(PyObject *module, PyObject *arguments);
