#pragma once

#include "errors.h"

/* (path, column, a tuple of bytes) -> a list of row groups */
PyObject *parquet_row_groups(PyObject *module, PyObject *arguments);
