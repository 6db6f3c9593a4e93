#include "folder.h"

#include "legacy.h"
#include "os/system.h"
#include "shared.h"

#include <errno.h>
#include <stdio.h>

#define LOCK_NAME "bloomgate.lock"

/* Every user holds the first lock, which release 0.1.0 took too: shared, or alone. The second is
 * held while one comes or goes, so that the first is never contested by chance. */
enum { USERS_LOCK = BG_WRITER_LOCK, DOOR_LOCK };

static bg_status look_for(const char *folder, const char *name, bool *exists) {
    bg_path path = bg_named_path(folder, name);
    *exists = bg_os_path_facts(path.text, &(bg_file_facts){0});
    return *exists || errno == ENOENT ? BG_OK : bg_fail_system("read", path.text);
}

static bg_status remove_name(const char *folder, const char *name) {
    bg_path path = bg_named_path(folder, name);
    return bg_os_remove(path.text) || errno == ENOENT ? BG_OK : bg_fail_system("remove", path.text);
}

/* ---- Putting it in order ---- */

bg_status bg_new_manifest(const char *keys, bg_manifest *manifest) {
    *manifest = (bg_manifest){.next_id = 1};
    (void)snprintf(manifest->keys, sizeof manifest->keys, "%s", keys);
    return bg_os_random(manifest->secret, sizeof manifest->secret)
               ? BG_OK
               : bg_fail_system("get", "random bytes");
}

static bg_status create_set(const char *folder, const char *keys) {
    size_t runs = 0;
    BG_TRY(bg_sweep_folder(folder, (bg_sweep){"run", .count = &runs}));
    BG_TRY(bg_sweep_folder(folder, (bg_sweep){"mdb", .count = &runs}));
    if (runs > 0)
        return bg_fail_damaged(folder, "it has lost its " BG_MANIFEST_NAME);
    bg_store_counters counters = {.next_id = 1};
    bg_store store = {folder, &counters};
    BG_TRY(bg_new_manifest(keys, &store.origin));
    BG_TRY(bg_store_commit_alone(&store));
    bg_path parent = bg_named_path(folder, "..");
    return bg_os_sync_folder(parent.text) ? BG_OK : bg_fail_system("sync", parent.text);
}

/* BG_TRUNCATED unless all of the generation reached the disk. */
static bg_status open_generation(bg_store *store, bg_live *file, const bg_manifest *committed) {
    const bg_manifest *live = &file->header.manifest;
    bg_status status = bg_live_open(file, store->folder);
    if (status != BG_OK)
        return status == BG_DAMAGED ? BG_TRUNCATED : status;
    if (live->next_id < committed->next_id ||
        memcmp(live->secret, committed->secret, sizeof live->secret) != 0)
        return BG_TRUNCATED;
    BG_TRY(bg_store_open(store, live));
    for (size_t i = 0; i < store->run_count; i++)
        if (store->runs[i].entry.id >= committed->next_id)
            BG_TRY(bg_run_scan(&store->runs[i], NULL, NULL));
    return BG_OK;
}

static bg_status commit_generation(bg_store *store, bg_slots table, const bg_manifest *committed) {
    uint64_t count = bg_slots_count(table), next_id = store->origin.next_id;
    if (count == 0 && next_id == committed->next_id)
        return BG_OK;
    atomic_store(&store->counters->next_id, next_id);
    BG_TRY(bg_sweep_folder(store->folder, (bg_sweep){"run", .first = next_id}));
    BG_TRY(bg_store_add_table(store, table, count));
    BG_TRY(bg_store_sync(store, committed->next_id));
    return bg_store_commit_alone(store);
}

/* Commits what the last users left unsynced. If they were only killed, all of it is there. If a
 * power cut has torn it, the set goes back to its last sync. */
static bg_status recover(const char *folder, bg_manifest *committed) {
    bool was_shared = false;
    BG_TRY(look_for(folder, BG_LIVE_NAME, &was_shared));
    if (!was_shared)
        return BG_OK;
    bg_live live;
    bg_store_counters counters = {0};
    bg_store store = {folder, &counters};
    bg_status status = open_generation(&store, &live, committed);
    if (status == BG_OK) {
        status = commit_generation(&store, live.table.slots, committed);
    } else if (status == BG_TRUNCATED) { /* give it up only if the last sync is there */
        bg_store_close(&store);
        status = bg_store_open(&store, committed);
    }
    bg_store_close(&store);
    bg_live_close(&live);
    return status == BG_OK ? bg_manifest_read(folder, committed) : status;
}

/* With no `keys`, makes no set. */
static bg_status put_in_order(const char *folder, const char *keys, bg_manifest *manifest) {
    bool has_manifest = false;
    BG_TRY(bg_sweep_folder(folder, (bg_sweep){"draft"}));
    BG_TRY(bg_sweep_folder(folder, (bg_sweep){"filter"}));
    BG_TRY(look_for(folder, BG_MANIFEST_NAME, &has_manifest));
    BG_TRY(!has_manifest && keys ? create_set(folder, keys) : bg_migrate_legacy_state(folder));
    BG_TRY(bg_manifest_read(folder, manifest));
    if (!bg_os_sync_folder(folder)) /* a commit that was killed may have left its rename unsynced */
        return bg_fail_system("sync", folder);
    BG_TRY(recover(folder, manifest));

    BG_TRY(remove_name(folder, BG_LIVE_NAME));
    BG_TRY(remove_name(folder, BG_CONTROL_NAME));
    BG_TRY(remove_name(folder, BG_MANIFEST_NAME ".tmp")); /* 0.1.0's draft */
    BG_TRY(bg_sweep_folder(folder, (bg_sweep){"mdb"}));
    return bg_sweep_folder(folder, (bg_sweep){"run", 0, 0, manifest->runs, manifest->run_count});
}

/* ---- Coming and going ---- */

/* Takes the door, and then the folder too if nobody uses it. */
static bg_status open_door(bg_folder *folder, unsigned flags, bool *is_alone) {
    bg_path path = bg_named_path(folder->path.text, LOCK_NAME);
    if (!bg_os_open(path.text, BG_FILE_WRITE | BG_FILE_PRIVATE | flags, &folder->lock))
        return bg_fail_system("open", path.text);
    while (!bg_os_lock(&folder->lock, DOOR_LOCK, BG_LOCK_WAIT))
        if (errno != EINTR)
            return bg_fail_system("lock", path.text);
    *is_alone = bg_os_lock(&folder->lock, USERS_LOCK, BG_LOCK_EXCLUSIVE);
    return *is_alone || errno == EAGAIN ? BG_OK : bg_fail_system("lock", path.text);
}

static bg_status fail_in_use(const char *path) {
    return bg_fail(BG_CONFLICT, "%s is in use, and a dedupe or a transaction needs it alone", path);
}

static bg_status come_in(bg_folder *folder, const char *keys, bool alone, bg_manifest *manifest) {
    const char *path = folder->path.text;
    bool is_alone = false, is_approximate = false;
    BG_TRY(open_door(folder, BG_FILE_CREATE | (alone ? BG_FILE_CLOSE_ON_FORK : 0), &is_alone));
    BG_TRY(look_for(path, "approximate.bgf", &is_approximate));
    if (is_approximate)
        return bg_fail(BG_MISMATCH,
                       "%s holds the approximate state of dedupe --approximate or --window", path);
    if (is_alone)
        BG_TRY(put_in_order(path, keys, manifest));
    if (alone)
        return is_alone ? BG_OK : fail_in_use(path);
    if (is_alone) {
        BG_TRY(bg_shared_create(path, manifest));
        bg_os_unlock(&folder->lock, USERS_LOCK);
    }
    if (!bg_os_lock(&folder->lock, USERS_LOCK, BG_LOCK_SHARED))
        return errno == EAGAIN ? fail_in_use(path) : bg_fail_system("lock", path);
    return bg_manifest_read(path, manifest);
}

bg_status bg_folder_enter(bg_folder *folder, const char *path, const char *keys, bool alone,
                          bg_manifest *manifest) {
    if (!bg_os_make_folder(path) && errno != EEXIST)
        return bg_fail_system("make the folder", path);
    if (!bg_os_real_path(path, folder->path.text))
        return bg_fail_system("open the folder", path);
    if (strlen(folder->path.text) + BG_LONGEST_NAME >= BG_MAX_PATH)
        return bg_fail(BG_INVALID, "the folder's name is too long");
    bg_status status = come_in(folder, keys, alone, manifest);
    if (status == BG_OK)
        bg_os_unlock(&folder->lock, DOOR_LOCK);
    else
        bg_os_close(&folder->lock);
    return status;
}

/* A forked child may have the same open file, and so the lock: hence a close, and no unlock. */
bg_status bg_folder_leave(bg_folder *folder) {
    bool is_alone = false;
    bg_manifest manifest;
    bg_os_close(&folder->lock);
    bg_status status = open_door(folder, BG_FILE_CLOSE_ON_FORK, &is_alone);
    if (status == BG_OK && is_alone)
        status = put_in_order(folder->path.text, NULL, &manifest);
    if (is_alone)
        bg_os_unlock(&folder->lock, USERS_LOCK);
    bg_os_close(&folder->lock);
    return status;
}
