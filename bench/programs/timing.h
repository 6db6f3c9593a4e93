/* What the timing programs share. */
#pragma once

#include <bloomgate.h>

#include <err.h>
#include <stdlib.h>
#include <time.h>

static inline void check(bg_status status) {
    if (status != BG_OK)
        errx(1, "%s", bg_last_error()->message);
}

static inline double clock_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static inline double now_ns(void) { return clock_ns(CLOCK_MONOTONIC); }

static inline int ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Sorts the samples. */
static inline double median(double *samples, size_t count) {
    qsort(samples, count, sizeof *samples, ascending);
    return samples[count / 2];
}
