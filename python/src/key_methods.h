/* The handle's methods that take one key. */
#pragma once

#include "handle.h"

PyObject *handle_add(handle *self, PyObject *const *arguments, Py_ssize_t count, PyObject *names);
int handle_contains(handle *self, PyObject *key);
PyObject *handle_remove(handle *self, PyObject *key);
PyObject *handle_count(handle *self, PyObject *key);
PyObject *handle_password_key(handle *self, PyObject *password);
