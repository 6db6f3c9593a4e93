/* Standard output, buffered. A failed write ends the process: silently if the reader has gone, and
 * otherwise with a message. */
#pragma once

#include "report.h"

void output_write(const void *bytes, size_t size);
PRINTF_LIKE void output_print(const char *format, ...);

/* Writes a file's name: escaped on a terminal, and otherwise as it is. */
void output_name(const char *name);

/* When this returns, the system has everything that was written. */
void output_flush(void);
