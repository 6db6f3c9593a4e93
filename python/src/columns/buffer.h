/* Columns from the buffer protocol: NumPy's arrays, those of `array`, and memoryviews. */
#pragma once

#include "target.h"

/* `validity` is None, or bytes with a set bit for each row that is not null. The array's integers
 * are times since 1970, in units of 10**-time_scale seconds, unless that is NOT_TIMES. */
enum { NOT_TIMES = -1 };
bool apply_to_buffer(batch *job, PyObject *array, PyObject *validity, int time_scale);
