#include "report.h"

#include "escape.h"
#include "progress.h"

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void print_message(const char *format, va_list values) {
    char message[8192];
    (void)vsnprintf(message, sizeof message, format, values);
    progress_clear();
    flockfile(stderr);
    (void)fputs("bloomgate: ", stderr);
    put_escaped(message, stderr);
    (void)fputc('\n', stderr);
    funlockfile(stderr);
}

void report(const char *format, ...) {
    va_list values;
    va_start(values, format);
    print_message(format, values);
    va_end(values);
}

void die(const char *format, ...) {
    static atomic_flag dying = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&dying))
        pause(); /* another thread is giving its reason */

    (void)fflush(stdout);
    va_list values;
    va_start(values, format);
    print_message(format, values);
    va_end(values);
    _Exit(EXIT_TROUBLE);
}

void die_of_system(const char *action, const char *subject) {
    die("cannot %s %s: %s", action, subject, strerror(errno));
}

void must(bg_status status, const char *subject) {
    if (status == BG_OK)
        return;
    const char *message = bg_last_error()->message;
    /* If the format is in doubt, the message names an option. Otherwise the key type is. */
    const char *hint = status == BG_AMBIGUOUS && !strstr(message, "--") ? ", with --keys" : "";
    if (subject && status != BG_IO) /* that message names its file */
        die("%s: %s%s", subject, message, hint);
    die("%s%s", message, hint);
}

void *must_resize(void *memory, size_t count, size_t size) {
    memory = reallocarray(memory, count ? count : 1, size);
    if (!memory)
        die("out of memory");
    return memory;
}
