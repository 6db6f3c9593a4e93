/* bloomgate._core.ExactHandle: the state behind bloomgate.ExactSet. */
#pragma once

#include <Python.h>

extern PyTypeObject exact_handle_type;
