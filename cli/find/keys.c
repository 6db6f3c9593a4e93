#include "keys.h"

#include "common/key_input.h"

#include <stdlib.h>
#include <string.h>

void append_key(void *array, bg_key key) {
    key_array *self = array;
    if ((self->count & (self->count - 1)) == 0) /* full at each power of two */
        self->items = must_resize(self->items, 2 * self->count, sizeof key);
    char *copy = must_resize(NULL, key.size + 1, 1);
    memcpy(copy, key.data, key.size);
    copy[key.size] = '\0';
    self->items[self->count++] = (bg_key){copy, key.size};
}

void free_keys(key_array *array) {
    for (size_t i = 0; i < array->count; i++)
        free((void *)array->items[i].data);
    free(array->items);
}

static bool append_batch(void *array, input_batch *batch) {
    for (size_t i = 0; i < batch->count; i++)
        append_key(array, batch->keys[i]);
    return true;
}

static key_array collect(input_options input) {
    key_array keys = {0};
    read_input(&input, (input_handlers){.ordered = append_batch, .context = &keys});
    return keys;
}

key_array read_asked_keys(text_list literals, text_list files) {
    return collect((input_options){.paths = (char *const *)files.items,
                                   .path_count = files.count,
                                   .literals = (char *const *)literals.items,
                                   .literal_count = literals.count,
                                   .threads = 1});
}

key_array join_asked_keys(key_array rows, size_t parts, char separator) {
    if (rows.count == 0)
        return (key_array){0};
    char **texts = (char **)must_resize(NULL, rows.count, sizeof(char *));
    for (size_t i = 0; i < rows.count; i++)
        texts[i] = (char *)rows.items[i].data;
    key_array keys = collect((input_options){.literals = texts,
                                             .literal_count = rows.count,
                                             .line_parts = parts,
                                             .separator = separator,
                                             .threads = 1});
    free((void *)texts);
    return keys;
}
