#include "kinds/collector/spill.h"

#include "core/io.h"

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
    if (!bg_read_at(spill->file, offset, bytes, size))
        return bg_fail_system("read a temporary file in", folder());
    return BG_OK;
}

bg_status bg_spill_write(const bg_spill *spill, uint64_t offset, const void *bytes, size_t size) {
    if (!bg_write_at(spill->file, offset, bytes, size))
        return bg_fail_system("write a temporary file in", folder());
    return BG_OK;
}

void bg_spill_close(bg_spill *spill) {
    if (spill->is_open)
        close(spill->file);
    *spill = (bg_spill){0};
}
