/* The list of a `top-k` filter. */
#pragma once

#include "handle.h"

/* Returns a list of keys and counts by turns. A key is an int or bytes. */
PyObject *handle_top(handle *self, PyObject *unused);

/* Returns the parts of a key as a tuple of bytes. A key that is not compound has one. */
PyObject *split_key(PyObject *module, PyObject *bytes);
