/* Recording a failure for bg_last_error. Each bg_fail gives the status that it records, so that
 * its caller can return it in turn. */
#pragma once

#include "core/compiler.h"

#include <bloomgate.h>

BG_PRINTF(2, 3) void bg_record_failure(bg_status status, const char *format, ...);
void bg_record_system_failure(const char *action, const char *subject);
void bg_record_unknown(const char *what, const char *name, const char *(*name_at)(size_t));
void bg_advance_failure(size_t offset);

#define bg_fail(status, ...) (bg_record_failure(status, __VA_ARGS__), status)

/* BG_IO from errno, as "cannot <action> <subject>: <reason>". */
static inline bg_status bg_fail_system(const char *action, const char *subject) {
    bg_record_system_failure(action, subject);
    return BG_IO;
}

/* "unknown <what> '<name>'; choose from ...", listing name_at(0), name_at(1) and so on. */
static inline bg_status bg_fail_unknown(const char *what, const char *name,
                                        const char *(*name_at)(size_t)) {
    bg_record_unknown(what, name, name_at);
    return BG_INVALID;
}

/* Moves the recorded failure's key index on by `offset`. Each layer that splits a batch adds the
 * start of the part that failed. */
static inline bg_status bg_fail_at(bg_status status, size_t offset) {
    bg_advance_failure(offset);
    return status;
}

/* Takes over a failure that another thread recorded. */
bg_status bg_fail_with(const bg_error *error);

#define BG_TRY(call)                                                                               \
    do {                                                                                           \
        bg_status failure = (call);                                                                \
        if (failure != BG_OK)                                                                      \
            return failure;                                                                        \
    } while (0)
