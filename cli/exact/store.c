#include "store.h"

#include "report.h"

#include <endian.h>
#include <errno.h>
#include <limits.h>
#include <lmdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    /* LMDB keeps a transaction's pages on the heap, so transactions are short. */
    CHANGES_PER_TRANSACTION = STORE_MEMORY / 3 * 2 / PAGE,
    MAP_HEADROOM = 64 << 20,
    ROOT_RUN = 0
};

struct store {
    char name[PATH_MAX];
    MDB_env *environment;
    /* One is always open, for reads too. Workers take turns with it, which LMDB's own lock would
     * forbid; hence MDB_NOLOCK. */
    MDB_txn *transaction;
    MDB_cursor *cursor;
    size_t changes;
};

/* Big-endian, so that keys sort as their numbers do. */
typedef struct block_key {
    uint64_t run, high, low;
} block_key;

static block_key key_for(uint64_t run, digest last) {
    return (block_key){htobe64(run), htobe64((uint64_t)(last >> 64)), htobe64((uint64_t)last)};
}

static void check(const store *disk, int result) {
    if (result == EIO) /* also what LMDB makes of a short write */
        die("cannot write to %s: the disk is full or failing", disk->name);
    if (result != MDB_SUCCESS)
        die("cannot use %s: %s", disk->name, mdb_strerror(result));
}

/* LMDB would abort. */
static void report_damage(MDB_env *environment, const char *assertion) {
    (void)assertion;
    check(mdb_env_get_userctx(environment), MDB_CORRUPTED);
}

static void begin(store *disk) {
    MDB_envinfo info;
    MDB_stat stat;
    check(disk, mdb_env_info(disk->environment, &info));
    check(disk, mdb_env_stat(disk->environment, &stat));
    size_t used = (info.me_last_pgno + 1) * stat.ms_psize;
    if (used + MAP_HEADROOM > info.me_mapsize)
        check(disk, mdb_env_set_mapsize(disk->environment, used + (2 * (size_t)MAP_HEADROOM)));

    MDB_dbi database = 0;
    check(disk, mdb_txn_begin(disk->environment, NULL, 0, &disk->transaction));
    check(disk, mdb_dbi_open(disk->transaction, NULL, 0, &database));
    check(disk, mdb_cursor_open(disk->transaction, database, &disk->cursor));
    disk->changes = 0;
}

static void commit(store *disk) {
    check(disk, mdb_txn_commit(disk->transaction));
    begin(disk);
}

static void count_change(store *disk) {
    if (++disk->changes == CHANGES_PER_TRANSACTION)
        commit(disk);
}

static void make_temporary_file(char path[PATH_MAX]) {
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : "/tmp";
    (void)snprintf(path, PATH_MAX, "%s/bloomgate-XXXXXX", folder);
    int file = mkstemp(path);
    if (file < 0)
        die_of_system("make a temporary file in", folder);
    close(file);
}

store *store_open(const char *path) {
    store *disk = must_resize(NULL, 1, sizeof *disk);
    if (path)
        (void)snprintf(disk->name, sizeof disk->name, "%s", path);
    else
        make_temporary_file(disk->name);
    struct stat file;
    bool is_new = stat(disk->name, &file) != 0 ? errno == ENOENT : file.st_size == 0;

    check(disk, mdb_env_create(&disk->environment));
    check(disk, mdb_env_set_userctx(disk->environment, disk));
    check(disk, mdb_env_set_assert(disk->environment, report_damage));
    unsigned flags = MDB_NOSUBDIR | MDB_NOLOCK | (path ? 0 : MDB_NOSYNC);
    int result = mdb_env_open(disk->environment, disk->name, flags, S_IRUSR | S_IWUSR);
    if (!path || (is_new && result != MDB_SUCCESS)) /* half a header would never open again */
        (void)unlink(disk->name);
    check(disk, result);
    begin(disk);
    return disk;
}

void store_close(store *disk) {
    check(disk, mdb_txn_commit(disk->transaction));
    mdb_env_close(disk->environment);
    free(disk);
}

static void put(store *disk, block_key key, bg_key value, unsigned flags) {
    check(disk, mdb_cursor_put(disk->cursor, &(MDB_val){sizeof key, &key},
                               &(MDB_val){value.size, (void *)value.data}, flags));
}

void store_append(store *disk, uint64_t run, const digest *sorted, size_t count) {
    put(disk, key_for(run, sorted[count - 1]), (bg_key){sorted, count * sizeof *sorted},
        MDB_APPEND);
    count_change(disk);
}

/* Moves to the first record at or after the key, and gives its run. False if there is none. */
static bool seek(store *disk, block_key wanted, uint64_t *run, MDB_val *value) {
    MDB_val key = {sizeof wanted, &wanted};
    int result = mdb_cursor_get(disk->cursor, &key, value, MDB_SET_RANGE);
    if (result == MDB_NOTFOUND)
        return false;
    check(disk, key.mv_size == sizeof wanted ? result : MDB_CORRUPTED);
    memcpy(run, key.mv_data, sizeof *run);
    *run = be64toh(*run);
    return true;
}

static bg_key find_in_run(store *disk, uint64_t run, digest value) {
    uint64_t found_run = 0;
    MDB_val found;
    if (!seek(disk, key_for(run, value), &found_run, &found) || found_run != run)
        return (bg_key){0};
    return (bg_key){found.mv_data, found.mv_size};
}

block store_find(store *disk, uint64_t run, digest value) {
    bg_key found = find_in_run(disk, run, value);
    check(disk, found.size <= BLOCK_DIGESTS * sizeof value ? MDB_SUCCESS : MDB_CORRUPTED);
    return (block){found.data, found.size / sizeof value};
}

uint64_t store_next_run(store *disk, uint64_t run) {
    uint64_t next = 0;
    if (seek(disk, key_for(run + 1, 0), &next, &(MDB_val){0}))
        check(disk, next > run ? MDB_SUCCESS : MDB_CORRUPTED);
    return next;
}

void store_drop_run(store *disk, uint64_t run) {
    while (find_in_run(disk, run, 0).data) {
        check(disk, mdb_cursor_del(disk->cursor, 0));
        count_change(disk);
    }
}

bg_key store_read_root(store *disk) { return find_in_run(disk, ROOT_RUN, 0); }

void store_write_root(store *disk, bg_key root) {
    put(disk, key_for(ROOT_RUN, 0), root, 0);
    commit(disk);
}
