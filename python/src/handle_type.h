/* bloomgate._core.Handle: the base type of bloomgate.Filter. */
#pragma once

#include "handle.h"

extern PyTypeObject handle_type;

/* Defines `add` on a subclass again, and returns the subclass. The interpreter has a fast path for
 * a C method, but takes it only on instances of the very class that defines the method. */
PyObject *adopt_add(PyObject *module, PyObject *subclass);
