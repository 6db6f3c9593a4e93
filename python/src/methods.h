/* The methods of the handle. bloomgate/_core.pyi gives their signatures. */
#pragma once

#include "handle.h"

/* key_methods.c: those that take keys. */
PyObject *handle_add(handle *self, PyObject *key);
int handle_contains(handle *self, PyObject *key);
PyObject *handle_test_and_add(handle *self, PyObject *key);
PyObject *handle_remove(handle *self, PyObject *key);
PyObject *handle_count(handle *self, PyObject *key);
PyObject *handle_apply_to_objects(handle *self, PyObject *arguments);
PyObject *handle_apply_to_buffer(handle *self, PyObject *arguments);
PyObject *handle_apply_to_arrow(handle *self, PyObject *arguments);
PyObject *handle_password_key(handle *self, PyObject *password);
PyObject *handle_split_list_line(handle *self, PyObject *line);

/* filter_methods.c: those that work on the filter as a whole. */
PyObject *handle_create(handle *self, PyObject *dict);
PyObject *handle_open(handle *self, PyObject *arguments);
PyObject *handle_load(handle *self, PyObject *arguments);
PyObject *handle_copy_into(handle *self, PyObject *arguments);
PyObject *handle_close(handle *self, PyObject *unused);
PyObject *handle_finish(handle *self, PyObject *unused);
PyObject *handle_clear(handle *self, PyObject *unused);
PyObject *handle_merge(handle *self, PyObject *arguments);
PyObject *handle_save(handle *self, PyObject *path);
PyObject *handle_to_bytes(handle *self, PyObject *unused);
PyObject *handle_describe(handle *self, PyObject *unused);
PyObject *handle_measure(handle *self, PyObject *unused);
PyObject *handle_rate_at(handle *self, PyObject *keys);
