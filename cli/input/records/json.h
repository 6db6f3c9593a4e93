/* JSON Lines. */
#pragma once

#include "input/chunk.h"

/* Replaces each of the chunk's lines with the key that the options' fields make. */
void json_select_fields(chunk *self, const input_options *options);
