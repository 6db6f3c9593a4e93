/* Standard output, buffered. A failed write ends the process: silently if the reader has gone, and
 * otherwise with a message. */
#pragma once

#include "report.h"

void output_write(const void *bytes, size_t size);
PRINTF_LIKE void output_print(const char *format, ...);

/* When this returns, the system has everything that was written. */
void output_flush(void);
