/* Space and words, in text that may have been copied from a page. */
#pragma once

#include "keys/slice.h"

/* Takes off Unicode's spaces, those of no width and byte-order marks, besides ASCII's spaces. */
bg_key bg_trim_unicode(bg_key text);

/* Takes a word, and the space after it, off text that has been trimmed. */
bg_key bg_take_word(bg_key *text);

/* Whether the text is one of the words, which are in lower case with a space between each two. */
bool bg_is_one_of(bg_key text, const char *words);
