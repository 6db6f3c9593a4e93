/* The open files that a forked child closes. */
#pragma once

#include <stdbool.h>

/* Hold bg_os_lock_globals from before the open until after the first call, and from before the
 * second until after the close, so that no fork comes in between. */
bool bg_close_on_fork(int descriptor);
void bg_forget_on_fork(int descriptor);
