/* Showing a name that came from outside, such as a file's, so that it stays text on one line. */
#pragma once

#include <stdio.h>

/* Writes \xNN for each byte that is not UTF-8, or is part of a character that controls a terminal
 * or the direction of text. */
void put_escaped(const char *text, FILE *stream);
