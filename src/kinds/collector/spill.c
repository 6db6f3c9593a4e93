#include "kinds/collector/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char *folder(void) {
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/tmp";
}

static bg_status create(bg_spill *spill) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/bloomgate-XXXXXX", folder());
    spill->file = mkostemp(path, O_CLOEXEC);
    if (spill->file < 0)
        return bg_fail_system("make a temporary file in", folder());
    unlink(path);
    spill->is_open = true;
    return BG_OK;
}

bg_status bg_spill_append(bg_spill *spill, const void *bytes, size_t size) {
    if (!spill->is_open)
        BG_TRY(create(spill));
    BG_TRY(bg_spill_write(spill, spill->size, bytes, size));
    spill->size += size;
    return BG_OK;
}

bg_status bg_spill_read(const bg_spill *spill, uint64_t offset, void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(spill->file, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got == 0)
            errno = EIO;
        if (got > 0)
            done += (size_t)got;
        else if (errno != EINTR)
            return bg_fail_system("read a temporary file in", folder());
    }
    return BG_OK;
}

bg_status bg_spill_write(const bg_spill *spill, uint64_t offset, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t put =
            pwrite(spill->file, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (put >= 0)
            done += (size_t)put;
        else if (errno != EINTR)
            return bg_fail_system("write a temporary file in", folder());
    }
    return BG_OK;
}

void bg_spill_close(bg_spill *spill) {
    if (spill->is_open)
        close(spill->file);
    *spill = (bg_spill){0};
}
