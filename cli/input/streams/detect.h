/* Tells from an input's first bytes how it is packed and encoded. */
#pragma once

#include "stream.h"

/* Pushes the layers that those bytes call for, until the top gives UTF-8 text, or is an archive
 * that waits for next_member. Returns 0, or -1 on failure. */
int stream_detect(stream **top, const char *name, const input_options *options);
