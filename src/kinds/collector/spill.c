#include "kinds/collector/spill.h"

#include "os/threads.h"

/* Parent and child would write over each other's hashes, so the file stays with the parent. */
static bg_status check_is_ours(const bg_spill *spill) {
    if (spill->file.forks != bg_os_fork_count())
        return bg_fail(BG_FORKED, "the filter's keys are in a temporary file that stayed with the "
                                  "parent process: finish the filter before forking");
    return BG_OK;
}

bg_status bg_spill_append(bg_spill *spill, const void *bytes, size_t size) {
    if (!spill->file.is_open && !bg_os_open_temporary(bg_os_temporary_folder(), &spill->file))
        return bg_fail_system("make a temporary file in", bg_os_temporary_folder());
    BG_TRY(bg_spill_write(spill, spill->size, bytes, size));
    spill->size += size;
    return BG_OK;
}

bg_status bg_spill_read(const bg_spill *spill, uint64_t offset, void *bytes, size_t size) {
    BG_TRY(check_is_ours(spill));
    if (!bg_os_read(&spill->file, offset, bytes, size))
        return bg_fail_system("read a temporary file in", bg_os_temporary_folder());
    return BG_OK;
}

bg_status bg_spill_write(const bg_spill *spill, uint64_t offset, const void *bytes, size_t size) {
    BG_TRY(check_is_ours(spill));
    if (!bg_os_write(&spill->file, offset, bytes, size))
        return bg_fail_system("write a temporary file in", bg_os_temporary_folder());
    return BG_OK;
}

void bg_spill_close(bg_spill *spill) {
    bg_os_close(&spill->file);
    spill->size = 0;
}
