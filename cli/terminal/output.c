#include "output.h"

#include "escape.h"
#include "progress.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void check_written(bool written) {
    if (written)
        return;
    if (errno == EPIPE) /* seen only where SIGPIPE is ignored */
        _Exit(EXIT_TROUBLE);
    die_of_system("write to", "standard output");
}

static void begin_output(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, progress_yield_to_output);
}

void output_write(const void *bytes, size_t size) {
    if (size == 0)
        return;
    begin_output();
    check_written(fwrite(bytes, 1, size, stdout) == size);
}

void output_print(const char *format, ...) {
    begin_output();
    va_list values;
    va_start(values, format);
    check_written(vprintf(format, values) >= 0);
    va_end(values);
}

void output_name(const char *name) {
    if (!isatty(STDOUT_FILENO)) {
        output_write(name, strlen(name));
        return;
    }
    begin_output();
    put_escaped(name, stdout);
}

void output_flush(void) { check_written(fflush(stdout) == 0); }
