/* Knowing that output has arrived, before a commit records that it was printed. */
#pragma once

#include <stdbool.h>

bool output_is_pipe(void);

/* Waits a tenth of a second at most. True if PIPE_BUF bytes can be written without waiting. */
bool output_has_room(void);

/* Flushes the output, and syncs it if it is a file. If it is a pipe whose reader leaves with lines
 * unread, the process ends as it would on writing to that pipe. */
void deliver_output(void);
