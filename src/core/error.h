/* Recording a failure for bg_last_error. */
#pragma once

#include <bloomgate.h>

/* Each returns the status that it records, so that a caller can return it in turn. */
__attribute__((format(printf, 2, 3))) void bg_record_failure(bg_status status, const char *format, ...);
#define bg_fail(status, ...) (bg_record_failure(status, __VA_ARGS__), status)

/* BG_IO from errno, as "cannot <action> <subject>: <reason>". */
bg_status bg_fail_system(const char *action, const char *subject);

/* Moves the recorded failure's key index on by `offset`. Each layer that splits a batch adds the
 * start of the part that failed. */
bg_status bg_fail_at(bg_status status, size_t offset);

/* Takes over a failure that another thread recorded. */
bg_status bg_fail_with(const bg_error *error);

/* "unknown <what> '<name>'; choose from ...", listing name_at(0), name_at(1) and so on. */
bg_status bg_fail_unknown(const char *what, const char *name, const char *(*name_at)(size_t));

#define BG_TRY(call)                                                                               \
    do {                                                                                           \
        bg_status failure = (call);                                                                \
        if (failure != BG_OK)                                                                      \
            return failure;                                                                        \
    } while (0)
