#include "core/io.h"

#include <errno.h>
#include <unistd.h>

static bool transfer(int file, uint64_t offset, char *bytes, size_t size, bool writing) {
    for (size_t done = 0; done < size;) {
        off_t at = (off_t)(offset + done);
        ssize_t moved = writing ? pwrite(file, bytes + done, size - done, at)
                                : pread(file, bytes + done, size - done, at);
        if (moved == 0)
            errno = EIO;
        if (moved > 0)
            done += (size_t)moved;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool bg_read_at(int file, uint64_t offset, void *bytes, size_t size) {
    return transfer(file, offset, bytes, size, false);
}

bool bg_write_at(int file, uint64_t offset, const void *bytes, size_t size) {
    return transfer(file, offset, (char *)bytes, size, true);
}
