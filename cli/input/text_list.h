#pragma once

#include <stddef.h>

/* The values of an option that may be repeated. */
typedef struct text_list {
    const char **items;
    size_t count;
} text_list;
