/* Columns from Arrow's capsules: those of PyArrow, pandas, Polars and others. */
#pragma once

#include "target.h"

bool apply_to_arrow_array(batch *job, PyObject *schema_capsule, PyObject *array_capsule);
bool apply_to_arrow_stream(batch *job, PyObject *capsule);
