#include "delivery.h"

#include "command.h"
#include "output.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

/* A reader may be waiting for this process to end before it reads, so the wait has a limit. */
enum { DRAIN_MILLISECONDS = 500, ROOM_MILLISECONDS = 100 };

static mode_t output_mode(void) {
    struct stat file;
    return fstat(STDOUT_FILENO, &file) == 0 ? file.st_mode : 0;
}

static bool await_output(short events, int milliseconds) {
    return poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = events}, 1, milliseconds) > 0;
}

static bool has_unread_output(void) {
    int unread = 0;
    return ioctl(STDOUT_FILENO, FIONREAD, &unread) == 0 && unread > 0;
}

static void drain_pipe(void) {
    for (int waited = 0; waited < DRAIN_MILLISECONDS && has_unread_output(); waited++) {
        bool reader_left = await_output(0, 1);
        if (reader_left && has_unread_output()) {
            (void)raise(SIGPIPE);
            _Exit(EXIT_TROUBLE);
        }
    }
}

bool output_is_pipe(void) { return S_ISFIFO(output_mode()); }
bool output_has_room(void) { return await_output(POLLOUT, ROOM_MILLISECONDS); }

void deliver_output(void) {
    output_flush();
    if (output_is_pipe())
        drain_pipe();
    else if (S_ISREG(output_mode()) && fdatasync(STDOUT_FILENO) != 0 && errno != EINVAL)
        die_of_system("write to", "standard output");
}
