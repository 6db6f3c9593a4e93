/* The library's structs, as dicts with the same field names. */
#pragma once

#include "errors.h"

/* An "O&" converter from a dict to bg_options, whose names stay in the dict's strings. None means
 * the default. */
int convert_options(PyObject *dict, void *options);

PyObject *info_dict(const bg_info *info);
PyObject *stats_dict(const bg_stats *stats);
