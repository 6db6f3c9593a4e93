#include "lease.h"

#include "os/system.h"

/* Doubles with each takeover, so that on a slow disk some holder does finish. */
enum { PATIENCE_MILLISECONDS = 500, MOST_DOUBLINGS = 12 };

static unsigned lock_number(uint64_t ticket) { return 1 + (unsigned)(ticket % (1U << 30)); }

bg_status bg_lease_open(bg_lease *lease, const char *folder, bg_control *control) {
    *lease = (bg_lease){folder, control, .ticket = atomic_fetch_add(&control->counters.next_id, 1),
                        .progress_time = bg_os_monotonic_time()};
    bg_path path = bg_named_path(folder, BG_CONTROL_NAME);
    return bg_os_open(path.text, BG_FILE_WRITE | BG_FILE_CLOSE_ON_FORK, &lease->file) &&
                   bg_os_lock(&lease->file, lock_number(lease->ticket), BG_LOCK_EXCLUSIVE)
               ? BG_OK
               : bg_fail_system("lock", path.text);
}

static bool has_stalled(bg_lease *lease, uint64_t holder) {
    const bg_control *control = lease->control;
    uint64_t now = bg_os_monotonic_time(),
             progress = atomic_load(&control->counters.progress) + holder;
    if (progress != lease->last_progress) {
        lease->last_progress = progress;
        lease->progress_time = now;
    }
    uint64_t doublings = bg_min(atomic_load(&control->takeovers), MOST_DOUBLINGS);
    return now - lease->progress_time > (uint64_t)PATIENCE_MILLISECONDS << doublings;
}

bg_status bg_lease_try(bg_lease *lease, bool *is_held) {
    bg_control *control = lease->control;
    uint64_t holder = atomic_load(&control->holder);
    bool lives = holder && bg_os_is_locked(&lease->file, lock_number(holder));
    *is_held = (!lives || has_stalled(lease, holder)) &&
               atomic_compare_exchange_strong(&control->holder, &holder, lease->ticket);
    if (!*is_held)
        return BG_OK;
    atomic_fetch_add(&control->takeovers, lives);
    BG_TRY(bg_draft_create(&lease->draft, lease->folder, lease->ticket));
    bg_run_entry own = {.id = lease->ticket};
    return bg_sweep_folder(lease->folder, (bg_sweep){"draft", .spared = &own, .spared_count = 1});
}

void bg_lease_close(bg_lease *lease) {
    bg_draft_close(&lease->draft);
    uint64_t holder = lease->ticket;
    if (atomic_compare_exchange_strong(&lease->control->holder, &holder, 0))
        atomic_store(&lease->control->takeovers, 0);
    bg_os_close(&lease->file);
}
