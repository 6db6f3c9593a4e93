/* Messages, which go to standard error as "bloomgate: MESSAGE". Each stays one line of text,
 * whatever a name in it holds. Any thread may call these. */
#pragma once

#include <bloomgate.h>
#include <stdnoreturn.h>

enum { EXIT_NOTHING_SELECTED = 1, EXIT_TROUBLE = 2 };

#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))

PRINTF_LIKE void report(const char *format, ...);

/* Sends what was written to the output, reports, and ends the process with EXIT_TROUBLE. No exit
 * handler runs, so other threads may still be at work. */
PRINTF_LIKE noreturn void die(const char *format, ...);

/* Dies with "cannot <action> <subject>: <reason>", from errno. */
noreturn void die_of_system(const char *action, const char *subject);

/* Unless `status` is BG_OK, dies with the library's message, after "<subject>: " if one is given.
 */
void must(bg_status status, const char *subject);

/* Like reallocarray, but dies if there is no memory. */
void *must_resize(void *memory, size_t count, size_t size);
