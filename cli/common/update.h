/* Adding or removing the keys of the input. */
#pragma once

#include "command.h"

#include <bloomgate.h>

typedef struct change {
    bg_filter *filter;
    const char *path;
    bool removes;
    bool past_capacity; /* is allowed */
} change;

/* Dies, naming the ways out, if the filter is past its capacity beyond doubt. */
void require_within_capacity(const bg_filter *filter, const char *path);

/* Applies each key of `inputs` in order, and finishes the filter, or dies. It saves nothing. */
void apply_input(change wanted, arguments inputs);

/* Does the same to the file that the first operand names, with the rest as its inputs. */
void change_file(change wanted, arguments operands);
