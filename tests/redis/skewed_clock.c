/* Preloaded into a server, this puts its wall clock out by $CLOCK_SKEW seconds. libfaketime would
 * do the same, but it deadlocks with the servers' allocator. */
#include <stdlib.h>
#include <time.h>

int gettimeofday(struct timeval *now, void *zone) {
    (void)zone;
    const char *skew = getenv("CLOCK_SKEW");
    struct timespec real;
    clock_gettime(CLOCK_REALTIME, &real);
    now->tv_sec = real.tv_sec + (skew ? strtol(skew, NULL, 10) : 0);
    now->tv_usec = real.tv_nsec / 1000;
    return 0;
}

time_t time(time_t *seconds) {
    struct timeval now;
    gettimeofday(&now, NULL);
    if (seconds)
        *seconds = now.tv_sec;
    return now.tv_sec;
}
