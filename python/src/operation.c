#include "operation.h"

#include "key.h"

bool check_form(handle *self, operation op, bg_key_form form) {
    if (op == ADD || !(self->doubtful_forms & form))
        return true;
    if (!succeeded(bg_check_key_form(self->filter, form)))
        return false;
    self->doubtful_forms &= ~(unsigned)form;
    return true;
}

bg_status apply_run(bg_filter *filter, operation op, run keys, void *answers) {
#define CALL(name, ...)                                                                            \
    (keys.form == BG_INTEGER_KEYS ? name##_u64(filter, keys.keys, __VA_ARGS__)                     \
                                  : name(filter, keys.keys, __VA_ARGS__))
    switch (op) {
    case ADD:
        return CALL(bg_add_many, keys.count);
    case MAY_CONTAIN:
        return CALL(bg_may_contain_many, keys.count, answers);
    case TEST_AND_ADD:
        return CALL(bg_test_and_add_many, keys.count, answers);
    case REMOVE:
        return CALL(bg_remove_many, keys.count);
    default:
        return CALL(bg_count_many, keys.count, answers);
    }
}

static bool apply_to_plain_key(handle *self, operation op, PyObject *key, size_t index,
                               void *answer) {
    uint64_t integer;
    bg_key bytes;
    run one = {BG_INTEGER_KEYS, &integer, 1};
    if (!read_integer(key, &integer)) {
        if (!read_bytes(key, &bytes))
            return false;
        one = (run){BG_BYTE_KEYS, &bytes, 1};
    }
    if (!await_operation(self, op) || !check_form(self, op, one.form))
        return false;
    if (apply_run(self->filter, op, one, answer) != BG_OK)
        return index == NO_INDEX ? raise_failure() : raise_in_batch(bg_last_error(), index);
    count_adds(self, op, 1);
    return true;
}

bool apply_to_key(handle *self, operation op, PyObject *key, size_t index, void *answer) {
    PyObject *plain = plain_key(key);
    bool ok = plain && apply_to_plain_key(self, op, plain, index, answer);
    Py_XDECREF(plain);
    return ok;
}

char *reserve_answers(batch *job, size_t count) {
    size_t size = answer_size(job->op);
    if (count > PY_SSIZE_T_MAX / sizeof(uint64_t) - job->done)
        return (char *)PyErr_NoMemory();
    if (PyByteArray_Resize(job->answers, (Py_ssize_t)((job->done + count) * size)) < 0)
        return NULL;
    return PyByteArray_AS_STRING(job->answers) + job->done * size;
}
