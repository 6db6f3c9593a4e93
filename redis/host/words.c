#include "host/words.h"

#include <string.h>
#include <strings.h>

bg_key bytes_of(const redis_string *word) {
    bg_key bytes;
    bytes.data = redis.StringPtrLen(word, &bytes.size);
    return bytes;
}

bool is_word(const redis_string *word, const char *keyword) {
    bg_key text = bytes_of(word);
    return text.size == strlen(keyword) && strncasecmp(text.data, keyword, text.size) == 0;
}

const char *read_number(const redis_string *word, const number_rule *rule, long long *number) {
    if (!word || redis.StringToLongLong(word, number) != REDIS_OK)
        return rule->unreadable;
    if (*number >= rule->least && *number <= rule->most)
        return NULL;
    return rule->out_of_range ? rule->out_of_range : rule->unreadable;
}

const char *read_fraction(const redis_string *word, const char *unreadable,
                          const char *out_of_range, double *fraction) {
    if (!word || redis.StringToDouble(word, fraction) != REDIS_OK)
        return unreadable;
    if (*fraction > 0 && *fraction < 1)
        return NULL;
    return out_of_range ? out_of_range : unreadable;
}

redis_string *next_word(word_list *list) {
    if (list->count == 0)
        return NULL;
    list->count--;
    return *list->words++;
}

bool accept_word(word_list *list, const char *keyword) {
    return list->count > 0 && is_word(*list->words, keyword) && next_word(list);
}
