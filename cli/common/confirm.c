/* The list is read into an exact set. But if the first question is a short one, as for a single
 * password against a list of billions, one pass keeps only the keys that it asks about. */
#include "confirm.h"

#include "memory_cap.h"
#include "terminal/report.h"

#include <bloomgate/exact.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SHORT_QUESTION = 4096, /* keys tried */
    QUESTION_SLOTS = 4 * SHORT_QUESTION,
    KEYS_AT_ONCE = 256,
    SAMPLES_PER_BATCH = 16
};

/* The digests of a short question, by linear probing. */
typedef struct question {
    size_t count;
    bg_hash slots[QUESTION_SLOTS];
} question;

static bool is_digest(bg_hash slot) { return slot.low | slot.high; }

/* The slot that holds the digest, or else the empty one where it belongs. */
static bg_hash *find_slot(question *asked, bg_hash digest) {
    size_t at = digest.low % QUESTION_SLOTS;
    while (is_digest(asked->slots[at]) && memcmp(&asked->slots[at], &digest, sizeof digest) != 0)
        at = (at + 1) % QUESTION_SLOTS;
    return &asked->slots[at];
}

struct confirmer {
    const bg_filter *filter;
    input_options list;
    bg_exact *members;
    bool can_read_twice, was_read, is_complete;
    question *wanted;            /* while it is set, reading keeps only these digests */
    uint64_t sampled, strangers; /* keys of the list, and those of them that the filter lacks */
};

/* ---- Reading the list ---- */

typedef struct digesting {
    const bg_exact *set;
    bg_hash result;
} digesting;

static void take_digest(void *context, bg_key key) {
    digesting *job = context;
    job->result = bg_exact_hash_bytes(job->set, key.data, key.size);
}

/* Leaves the digests to keep at the front of the scratch, with a 0 after them if any were not. */
static bool digest_members(void *context, input_batch *batch) {
    const confirmer *list = context;
    bg_hash *digests = batch->scratch;
    digesting job = {list->members};
    size_t kept = 0;
    for (size_t i = 0; i < batch->count; i++) {
        if (bg_prepare_key(list->filter, batch->keys[i], false, take_digest, &job) != BG_OK)
            input_reject(batch, i, bg_last_error()->message);
        else if (!list->wanted || is_digest(*find_slot(list->wanted, job.result)))
            digests[kept++] = job.result;
    }
    if (kept < batch->count)
        digests[kept] = (bg_hash){0};
    return true;
}

/* The wrong list would turn the filter's members into absent keys, with nothing to show for it. */
static void sample_members(confirmer *list, const input_batch *batch) {
    for (size_t i = 0; i < batch->count; i += 1 + (batch->count / SAMPLES_PER_BATCH)) {
        list->sampled++;
        list->strangers += !bg_may_contain(list->filter, batch->keys[i].data, batch->keys[i].size);
    }
}

static bool add_members(void *context, input_batch *batch) {
    confirmer *list = context;
    sample_members(list, batch);
    bg_hash *digests = batch->scratch;
    size_t kept = 0;
    while (kept < batch->count && is_digest(digests[kept]))
        kept++;
    must(bg_exact_add_batch(list->members, &(bg_batch){BG_BATCH_HASHES, digests, kept}), NULL);
    return true;
}

static void read_list(confirmer *list, question *wanted) {
    list->wanted = wanted;
    input_handlers handlers = {.parallel = digest_members,
                               .ordered = add_members,
                               .context = list,
                               .scratch_per_key = EXACT_SCRATCH};
    input_report result;
    input_outcome outcome = input_read(&list->list, &handlers, &result);
    if (result.notice[0] && !list->was_read)
        report("%s", result.notice);
    if (outcome == INPUT_FAILED)
        die("%s", result.error);
    if (list->sampled == 0 && bg_measure(list->filter).fill > 0)
        die("the --confirm list holds no keys; give the list that the filter was built from");
    if (list->strangers > list->sampled / 2)
        die("the filter lacks most keys of the --confirm list; give the list that it was built "
            "from, read with the same options");
    list->was_read = true;
    list->is_complete = !wanted;
    list->wanted = NULL;
}

/* ---- Asking it ---- */

static void try_keys(confirmer *list, bg_key key, bg_key_callback *each, void *context) {
    must(bg_prepare_key(list->filter, key, true, each, context), NULL);
}

static void want_key(void *context, bg_key key) {
    confirmer *list = context;
    if (list->wanted->count == SHORT_QUESTION)
        return;
    bg_hash digest = bg_exact_hash_bytes(list->members, key.data, key.size);
    bg_hash *slot = find_slot(list->wanted, digest);
    list->wanted->count += !is_digest(*slot);
    *slot = digest;
}

static void read_enough(confirmer *list, const bg_key *keys, size_t count, const bool *answers) {
    question *wanted = list->wanted = must_resize(NULL, 1, sizeof *wanted);
    memset(wanted, 0, sizeof *wanted);
    for (size_t i = 0; i < count && wanted->count < SHORT_QUESTION; i++)
        if (answers[i])
            try_keys(list, keys[i], want_key, list);
    bool is_short = wanted->count < SHORT_QUESTION && list->can_read_twice && !list->was_read;
    read_list(list, is_short ? wanted : NULL);
    free(wanted);
}

/* Digests wait here until there are enough for a batch. Several may belong to one answer. */
typedef struct lookups {
    bg_exact *members;
    bool *answer; /* that of the key being prepared */
    size_t count;
    bg_hash digests[KEYS_AT_ONCE];
    bool *answers[KEYS_AT_ONCE];
} lookups;

static void finish_lookups(lookups *waiting) {
    bool found[KEYS_AT_ONCE];
    bg_batch keys = {BG_BATCH_HASHES, waiting->digests, waiting->count};
    must(bg_exact_contains_batch(waiting->members, &keys, found), NULL);
    for (size_t i = 0; i < waiting->count; i++)
        *waiting->answers[i] |= found[i];
    waiting->count = 0;
}

static void look_up(void *context, bg_key key) {
    lookups *waiting = context;
    waiting->digests[waiting->count] = bg_exact_hash_bytes(waiting->members, key.data, key.size);
    waiting->answers[waiting->count] = waiting->answer;
    if (++waiting->count == KEYS_AT_ONCE)
        finish_lookups(waiting);
}

void confirm_answers(confirmer *list, const bg_key *keys, size_t count, bool *answers) {
    if (count == 0 || !memchr(answers, true, count))
        return;
    if (!list->is_complete)
        read_enough(list, keys, count, answers);
    lookups waiting = {.members = list->members};
    for (size_t i = 0; i < count; i++) {
        if (!answers[i])
            continue;
        answers[i] = false;
        waiting.answer = &answers[i];
        try_keys(list, keys[i], look_up, &waiting);
    }
    finish_lookups(&waiting);
}

/* Also dies, before any output, if the list is not there. */
static bool can_read_twice(const char *path) {
    if (strcmp(path, "-") == 0)
        return false;
    struct stat file;
    if (access(path, R_OK) != 0 || stat(path, &file) != 0)
        die_of_system("read", path);
    return S_ISREG(file.st_mode) || S_ISDIR(file.st_mode);
}

confirmer *confirm_open(const bg_filter *filter, const input_options *list, uint64_t memory) {
    confirmer *made = must_resize(NULL, 1, sizeof *made);
    *made = (confirmer){.filter = filter, .list = *list, .can_read_twice = list->path_count > 0};
    made->list.list_for = filter;
    for (size_t i = 0; i < list->path_count; i++)
        made->can_read_twice &= can_read_twice(list->paths[i]);
    bg_exact_options options = {.memory = memory_after_input(memory, &made->list)};
    must(bg_exact_open(NULL, &options, &made->members), NULL);
    return made;
}

void confirm_close(confirmer *list) {
    bg_exact_close(list->members);
    free(list);
}
