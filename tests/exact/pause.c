/* A library to preload. Before each call that syncs a file or changes a name, the process writes
 * "CALL DESCRIPTOR" to its standard error and stops, so that a test can look at its files. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define PAUSING(name, file, parameters, ...)                                                       \
    int name parameters {                                                                          \
        dprintf(STDERR_FILENO, #name " %d\n", file);                                               \
        (void)raise(SIGSTOP);                                                                      \
        return ((__typeof__(&name))dlsym(RTLD_NEXT, #name))(__VA_ARGS__);                          \
    }

PAUSING(fsync, file, (int file), file)
PAUSING(unlink, -1, (const char *path), path)
PAUSING(rename, -1, (const char *from, const char *to), from, to)
PAUSING(linkat, -1, (int a, const char *from, int b, const char *to, int flags), a, from, b, to,
        flags)
