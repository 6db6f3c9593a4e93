/* Whatever reads the output: knowing that it has the lines, before a commit records them. */
#pragma once

#include <stdbool.h>

/* Runs a shell command, and sends the output to it from now on. */
void consumer_start(const char *script);

bool output_is_pipe(void);

/* Waits a tenth of a second at most. True if PIPE_BUF bytes can be written without waiting. */
bool output_has_room(void);

/* Flushes the output, and syncs it if it is a file. If it is a pipe whose reader leaves with lines
 * unread, the process ends as it would on writing to that pipe. */
void consumer_catch_up(void);

/* If a command was started, ends its input and waits for it. Unless it read every line and exited
 * with 0, the process ends too. */
void consumer_finish(void);
