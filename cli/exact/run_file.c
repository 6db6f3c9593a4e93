#include "run_file.h"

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
    BLOCKS_PER_TRANSACTION = WRITING_MEMORY / 3 * 2 / PAGE,
    MEBIBYTE = 1 << 20
};

struct run_file {
    char name[PATH_MAX];
    /* Only closing an environment frees the pages that it wrote from, hence two. */
    MDB_env *writer, *reader;
    MDB_cursor *cursor; /* in a transaction of the writer, until there is none */
    size_t blocks;
};

/* Big-endian, so that keys sort as their numbers do. */
typedef struct block_key {
    uint64_t high, low;
} block_key;

static block_key key_for(digest last) {
    return (block_key){htobe64((uint64_t)(last >> 64)), htobe64((uint64_t)last)};
}

static void check(const run_file *file, int result) {
    if (result == EIO) /* also what LMDB makes of a short write */
        die("cannot write to %s: the disk is full or failing", file->name);
    if (result != MDB_SUCCESS)
        die("cannot use %s: %s", file->name, mdb_strerror(result));
}

/* Workers take turns with one read transaction, which takes MDB_NOTLS. With MDB_NOLOCK there is no
 * lock file, nor a lock that closing one of two environments could break. */
static int open_environment(const run_file *file, uint64_t count, unsigned flags, MDB_env **made) {
    size_t mebibytes = (2 * count * sizeof(digest) / MEBIBYTE) + 4;
    check(file, mdb_env_create(made));
    check(file, mdb_env_set_mapsize(*made, mebibytes * MEBIBYTE));
    flags |= MDB_NOSUBDIR | MDB_NOLOCK | MDB_NOTLS;
    return mdb_env_open(*made, file->name, flags, S_IRUSR | S_IWUSR);
}

static void begin(run_file *file) {
    MDB_txn *transaction = NULL;
    MDB_dbi database = 0;
    check(file, file->writer ? mdb_txn_begin(file->writer, NULL, 0, &transaction)
                             : mdb_txn_begin(file->reader, NULL, MDB_RDONLY, &transaction));
    check(file, mdb_dbi_open(transaction, NULL, 0, &database));
    check(file, mdb_cursor_open(transaction, database, &file->cursor));
}

static void end(run_file *file) {
    MDB_txn *transaction = mdb_cursor_txn(file->cursor);
    mdb_cursor_close(file->cursor);
    check(file, mdb_txn_commit(transaction));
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

static run_file *named(const char *path) {
    run_file *file = must_resize(NULL, 1, sizeof *file);
    *file = (run_file){0};
    if (path)
        (void)snprintf(file->name, sizeof file->name, "%s", path);
    else
        make_temporary_file(file->name);
    return file;
}

run_file *run_file_create(const char *path, uint64_t count) {
    run_file *file = named(path);
    int result = open_environment(file, count, MDB_NOSYNC, &file->writer);
    if (result == MDB_SUCCESS)
        result = open_environment(file, count, MDB_RDONLY, &file->reader);
    if (!path)
        (void)unlink(file->name);
    check(file, result);
    begin(file);
    return file;
}

void run_file_append(run_file *file, const digest *sorted, size_t count) {
    block_key key = key_for(sorted[count - 1]);
    check(file, mdb_cursor_put(file->cursor, &(MDB_val){sizeof key, &key},
                               &(MDB_val){count * sizeof *sorted, (void *)sorted}, MDB_APPEND));
    if (++file->blocks % BLOCKS_PER_TRANSACTION == 0) {
        end(file);
        begin(file);
    }
}

void run_file_finish(run_file *file) {
    end(file);
    mdb_env_close(file->writer);
    file->writer = NULL;
    begin(file);
}

run_file *run_file_open(const char *path, uint64_t count) {
    run_file *file = named(path);
    check(file, open_environment(file, count, MDB_RDONLY, &file->reader));
    begin(file);
    return file;
}

void run_file_close(run_file *file) {
    end(file);
    mdb_env_close(file->reader);
    free(file);
}

static block move(run_file *file, MDB_val key, MDB_cursor_op how) {
    MDB_val value;
    int result = mdb_cursor_get(file->cursor, &key, &value, how);
    if (result == MDB_NOTFOUND)
        return (block){0};
    check(file, result);
    return (block){value.mv_data, value.mv_size / sizeof(digest)};
}

block run_file_find(run_file *file, digest value) {
    block_key key = key_for(value);
    return move(file, (MDB_val){sizeof key, &key}, MDB_SET_RANGE);
}

block run_file_next(run_file *file) { return move(file, (MDB_val){0}, MDB_NEXT); }
