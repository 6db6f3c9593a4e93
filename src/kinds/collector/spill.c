#include "kinds/collector/spill.h"

bg_status bg_spill_append(bg_spill *spill, const void *bytes, size_t size) {
    if (!spill->file.is_open && !bg_os_open_temporary(bg_os_temporary_folder(), &spill->file))
        return bg_fail_system("make a temporary file in", bg_os_temporary_folder());
    BG_TRY(bg_spill_write(spill, spill->size, bytes, size));
    spill->size += size;
    return BG_OK;
}

bg_status bg_spill_read(const bg_spill *spill, uint64_t offset, void *bytes, size_t size) {
    if (!bg_os_read(&spill->file, offset, bytes, size))
        return bg_fail_system("read a temporary file in", bg_os_temporary_folder());
    return BG_OK;
}

bg_status bg_spill_write(const bg_spill *spill, uint64_t offset, const void *bytes, size_t size) {
    if (!bg_os_write(&spill->file, offset, bytes, size))
        return bg_fail_system("write a temporary file in", bg_os_temporary_folder());
    return BG_OK;
}

void bg_spill_close(bg_spill *spill) {
    bg_os_close(&spill->file);
    spill->size = 0;
}
