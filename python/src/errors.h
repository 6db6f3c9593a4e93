/* From the library's statuses to Python's exceptions. */
#pragma once

#include <Python.h>

#include <bloomgate.h>

/* Each of these sets an exception for this thread's latest failure, and returns false. */
bool raise_failure(void);

/* Raises what the library would, for this status. */
bool refuse_as(bg_status status, const char *message);

bool raise_failure_in_file(PyObject *path);

/* The same for a failure in part of a batch, which had `keys_before` that part. */
bool raise_in_batch(const bg_error *error, size_t keys_before);

static inline bool succeeded(bg_status status) { return status == BG_OK || raise_failure(); }

static inline PyObject *none_if(bool ok) { return ok ? Py_NewRef(Py_None) : NULL; }

/* Sets an exception, formatted as by PyErr_Format, and returns false. */
bool refuse(PyObject *type, const char *format, ...);
