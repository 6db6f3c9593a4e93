/* The cores that this process may use. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* At least 1. */
unsigned count_cores(void);

/* Starts a thread, on another core than the caller's if it can. */
bool start_thread(pthread_t *thread, void *(*run)(void *context), void *context);
