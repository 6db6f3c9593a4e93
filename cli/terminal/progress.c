#include "progress.h"

#include "clock.h"
#include "human.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

static const double quiet_seconds = 0.5; /* shorter work shows no bar */
static const double seconds_between_frames = 0.1;

static struct {
    pthread_mutex_t lock;
    double start, next_frame;
    bool shown;
} bar = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* A job in the background must not write over the prompt. */
static bool in_foreground(void) {
    pid_t group = tcgetpgrp(STDERR_FILENO);
    return group < 0 || group == getpgrp();
}

static void draw(const char *text) {
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    int width = window.ws_col ? window.ws_col : 80;
    (void)fprintf(stderr, "\r%.*s\033[K", width - 1, text);
    bar.shown = *text != '\0';
}

static human describe(double done, double total, double lines, double seconds) {
    human pace = human_print("%s lines  %s/s", human_short_count(lines).text,
                             human_size(done / seconds).text);
    if (total == 0 || done == 0 || done > total)
        return human_print("%s  %s  %s", human_size(done).text, pace.text,
                           human_duration(round(seconds)).text);
    return human_print("%s %3.0f%%  %s  %s left", human_bar(done / total).text,
                       floor(100 * done / total), pace.text,
                       human_duration(ceil(seconds * (total - done) / done)).text);
}

void progress_update(uint64_t done_bytes, uint64_t total_bytes, uint64_t lines) {
    pthread_mutex_lock(&bar.lock);
    double now = seconds_now();
    if (bar.start == 0) {
        bar.start = now;
        if (bar.next_frame == 0)
            bar.next_frame = isatty(STDERR_FILENO) ? now + quiet_seconds : INFINITY;
    }
    if (now >= bar.next_frame && in_foreground()) {
        bar.next_frame = now + seconds_between_frames;
        draw(
            describe((double)done_bytes, (double)total_bytes, (double)lines, now - bar.start).text);
    }
    pthread_mutex_unlock(&bar.lock);
}

void progress_step(const char *name) {
    pthread_mutex_lock(&bar.lock);
    if (bar.shown)
        draw(name);
    pthread_mutex_unlock(&bar.lock);
}

void progress_clear(void) { progress_step(""); }

void progress_yield_to_output(void) {
    struct stat output;
    if (fstat(STDOUT_FILENO, &output) == 0 && !S_ISFIFO(output.st_mode) && !isatty(STDOUT_FILENO))
        return;
    pthread_mutex_lock(&bar.lock);
    bar.next_frame = INFINITY;
    pthread_mutex_unlock(&bar.lock);
    progress_clear();
}
