/* bloomgate._core.Target: the base type that gives a target its methods for keys and batches. */
#pragma once

#include "target.h"

extern PyTypeObject target_type;

/* Entries for a table of methods. bloomgate/_core.pyi gives the types. */
#define METHOD(name, function, flags, signature, doc)                                              \
    { name, (PyCFunction)(void (*)(void))(function), flags, name signature "\n--\n\n" doc }
#define PRIVATE(name, function, flags)                                                             \
    { name, (PyCFunction)(void (*)(void))(function), flags, NULL }
