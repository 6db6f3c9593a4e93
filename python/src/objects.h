/* Batches of Python objects: lists, tuples and any other iterable. */
#pragma once

#include "target.h"

/* Without `has_nulls`, None and NaN are errors. */
bool apply_to_objects(batch *job, PyObject *iterable, bool has_nulls);
