#include "history.h"

#include "manifest.h"
#include "report.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char lock_name[] = "bloomgate.lock";
static const char filter_name[] = "approximate.bgf";

static void take_folder(history *past, const char *folder, bool is_exact) {
    if (mkdir(folder, ACCESSPERMS) != 0 && errno != EEXIST)
        die_of_system("make the folder", folder);
    int opened = open(folder, O_RDONLY | O_DIRECTORY);
    if (opened < 0)
        die_of_system("open the folder", folder);
    if (access(folder, W_OK) != 0)
        die_of_system("write to", folder);
    /* Not the folder itself, which commands lock while they make a new filter in it. */
    past->lock = openat(opened, lock_name, O_RDWR | O_CREAT, DEFFILEMODE);
    if (past->lock < 0 || flock(past->lock, LOCK_EX | LOCK_NB) != 0) {
        if (errno == EWOULDBLOCK)
            die("%s is in use by another dedupe", folder);
        die_of_system("lock", folder);
    }
    if (faccessat(opened, is_exact ? filter_name : MANIFEST_NAME, F_OK, 0) == 0)
        die("%s holds %s", folder,
            is_exact ? "an approximate state: give --approximate or --window as before"
                     : "an exact state: leave out --approximate and --window");
    close(opened);
    char *parent = NULL;
    if (asprintf(&past->path, "%s/%s", folder, filter_name) < 0 ||
        asprintf(&parent, "%s/..", folder) < 0)
        die("out of memory");
    sync_path(parent); /* the folder's own name */
    free(parent);
}

static bg_filter *open_lossy(bg_options options, const char *path) {
    bg_filter *filter = NULL;
    if (!path || (access(path, F_OK) != 0 && errno == ENOENT)) {
        must(bg_create(&options, &filter), NULL);
        return filter;
    }
    bg_info wanted;
    must(bg_plan(&options, &wanted), NULL);
    must(bg_open(path, &(bg_options){.memory_limit = options.memory_limit}, &filter), path);
    bg_info found = bg_describe(filter);
    bool grows = found.abilities & BG_CAN_GROW;
    if (strcmp(found.kind, wanted.kind) != 0 || found.fp_rate != wanted.fp_rate ||
        found.window_seconds != wanted.window_seconds ||
        (!grows && found.capacity != wanted.capacity))
        die("%s was made with another --window, --keep-for or --fp-rate; give the same ones", path);
    return filter;
}

history history_open(history_options options) {
    history past = {0};
    if (options.folder)
        take_folder(&past, options.folder, !options.filter);
    if (options.filter) {
        bg_options filter = *options.filter;
        filter.memory_limit = options.memory;
        past.filter = open_lossy(filter, past.path);
    } else {
        past.set = exact_open(options.memory, options.folder);
    }
    return past;
}

void history_commit(history *past) {
    if (past->set)
        exact_commit(past->set);
    else
        must(bg_save(past->filter, past->path), past->path);
}

void history_close(history *past) {
    if (past->set)
        exact_close(past->set);
    bg_free(past->filter);
    if (past->path)
        close(past->lock);
    free(past->path);
}

void history_digest(const history *past, const bg_key *keys, size_t count, digest *digests) {
    if (past->filter) {
        must(bg_hash_many(past->filter, keys, count, (bg_hash *)digests), NULL);
        return;
    }
    const digest_secret *secret = exact_secret(past->set);
    for (size_t i = 0; i < count; i++)
        digests[i] = digest_of(secret, keys[i]);
}

void history_test_and_add(history *past, const digest *digests, size_t count, bool *seen) {
    if (past->set) {
        exact_test_and_add(past->set, digests, count, seen);
        return;
    }
    bg_status status =
        bg_test_and_add_many_hashes(past->filter, (const bg_hash *)digests, count, seen);
    if (status == BG_NO_MEMORY)
        die("the filter has outgrown --memory: raise it, or leave out --approximate to use the "
            "disk");
    must(status, NULL);
}
