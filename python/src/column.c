/* A column goes to the library in slices. Between them, Ctrl-C and other threads get their turn. */
#include "column.h"

enum {
    DIRECT_SLICE = 1 << 24, /* so big that the library can sort its memory accesses */
    COPIED_SLICE = 1 << 18,
    TEXT_BYTES = 1 << 24,
    LEAST_WITHOUT_GIL = 2048 /* for fewer keys, taking the GIL back can cost more than the work */
};

/* Scratch for one slice. */
typedef struct slice {
    const column *source, *values; /* these differ if there is a dictionary */
    size_t limit;
    void *keys;      /* NULL if the column is a run as it stands */
    size_t *places;  /* each key's row in `source`; NULL if no row can be null */
    size_t *entries; /* each key's row in the dictionary */
    uint8_t *text;
} slice;

static bool is_present(const column *source, size_t row) {
    size_t bit = source->first_bit + row;
    return source->layout != NULLS &&
           (!source->validity || source->validity[bit / 8] >> bit % 8 & 1);
}

static bool is_run(const column *source) {
    return form_of(source) == BG_INTEGER_KEYS && source->width == 8 && source->stride == 8 &&
           (uintptr_t)source->values % 8 == 0;
}

static void *take(size_t count, size_t size, bool *ok) {
    void *memory = PyMem_RawMalloc(count * size);
    *ok &= memory != NULL;
    return memory;
}

static bool allocate_slice(slice *part, const column *source) {
    const column *values = source->dictionary ? source->dictionary : source;
    bool is_sparse = source->validity || source->dictionary || source->layout == NULLS, ok = true;
    *part = (slice){.source = source, .values = values, .limit = DIRECT_SLICE};
    if (!is_sparse && is_run(source))
        return true;
    part->limit = Py_MIN(source->length, COPIED_SLICE);
    if (values->layout == PADDED_TEXT) {
        part->limit = Py_MIN(part->limit, TEXT_BYTES / (values->width + 1) + 1);
        part->text = take(part->limit, values->width, &ok);
    }
    part->keys = take(part->limit, sizeof(bg_key), &ok);
    if (is_sparse)
        part->places = take(part->limit, sizeof(size_t), &ok);
    if (source->dictionary)
        part->entries = take(part->limit, sizeof(size_t), &ok);
    return ok || PyErr_NoMemory();
}

static void free_slice(slice *part) {
    PyMem_RawFree(part->keys);
    PyMem_RawFree(part->places);
    PyMem_RawFree(part->entries);
    PyMem_RawFree(part->text);
}

static rows drop_nulls(const slice *part, rows all) {
    size_t count = 0;
    for (size_t row = all.start; row < all.start + all.count; row++) {
        part->places[count] = row;
        count += is_present(part->source, row);
    }
    return (rows){.count = count, .list = part->places};
}

/* Turns rows of the column into rows of its dictionary, which may be null in turn. */
static bool look_up_entries(const slice *part, rows *wanted) {
    const uint64_t *codes = part->keys;
    read_keys(part->source, *wanted, part->keys, NULL);
    size_t count = 0;
    for (size_t i = 0; i < wanted->count; i++) {
        if (codes[i] >= part->values->length)
            return false;
        part->places[count] = part->places[i];
        part->entries[count] = codes[i];
        count += is_present(part->values, codes[i]);
    }
    *wanted = (rows){.count = count, .list = part->entries};
    return true;
}

static bool read_run(const slice *part, rows wanted, run *keys) {
    *keys = (run){form_of(part->values), part->keys, wanted.count};
    if (!part->keys) {
        keys->keys = (const uint64_t *)part->source->values + wanted.start;
        return true;
    }
    if (part->places)
        wanted = drop_nulls(part, wanted);
    if (part->entries && !look_up_entries(part, &wanted))
        return false;
    keys->count = wanted.count;
    return read_keys(part->values, wanted, part->keys, part->text);
}

/* Moves the answers of `count` keys out to their rows, and gives the other rows zeros. */
static inline void spread(const slice *part, rows all, size_t count, char *answers, size_t size) {
    memset(answers + count * size, 0, (all.count - count) * size);
    while (count-- && part->places[count] - all.start != count) {
        memcpy(answers + (part->places[count] - all.start) * size, answers + count * size, size);
        memset(answers + count * size, 0, size);
    }
}

static bool apply_to_slice(batch *job, const slice *part, rows all, char *answers) {
    handle *self = job->self;
    bool is_long = all.count >= LEAST_WITHOUT_GIL;
    if ((is_long && !await_turn(self, use_of(job->op))) || !await_operation(self, job->op) ||
        (part->values->layout != NULLS && !check_form(self, job->op, form_of(part->values))))
        return false;
    PyThreadState *thread = is_long ? begin_work(self, use_of(job->op)) : NULL;
    run keys;
    bool is_sound = read_run(part, all, &keys);
    bool ok = is_sound && (!keys.count || apply_run(self->filter, job->op, keys, answers) == BG_OK);
    if (ok && part->places && answer_size(job->op) == sizeof(bool))
        spread(part, all, keys.count, answers, sizeof(bool));
    else if (ok && part->places && job->op == COUNT)
        spread(part, all, keys.count, answers, sizeof(uint64_t));
    if (thread)
        end_work(self, thread);
    if (!is_sound)
        return refuse(PyExc_ValueError, part->text ? "the array holds text that has no UTF-8"
                                                   : "the array points outside its own data");
    count_adds(self, job->op, keys.count);
    if (ok)
        return true;
    size_t index = Py_MIN(bg_last_error()->key_index, keys.count - 1);
    return raise_failure_at(job->done + (part->places ? part->places[index] : all.start + index));
}

bool apply_to_column(batch *job, const column *source) {
    char *answers = reserve_answers(job, source->length);
    if (!answers)
        return false;
    slice part;
    bool ok = allocate_slice(&part, source);
    for (size_t start = 0; ok && start < source->length; start += part.limit) {
        rows all = {.start = start, .count = Py_MIN(part.limit, source->length - start)};
        ok = apply_to_slice(job, &part, all, answers + start * answer_size(job->op)) &&
             PyErr_CheckSignals() == 0;
    }
    free_slice(&part);
    job->done += source->length;
    return ok;
}
