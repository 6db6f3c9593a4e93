/* JSON Lines. */
#pragma once

#include "input/chunk.h"

/* Replaces each of the chunk's lines with the value of the options' field. */
void json_select_field(chunk *self, const input_options *options);
