#include "common/command.h"
#include "find/in_index.h"

#include <stdlib.h>

static text_list literals, key_files;
static index_search in_index;

static int run(arguments sources) {
    if (!literals.count && !key_files.count)
        die("find needs -e KEY or -f FILE");
    key_array keys = read_asked_keys(literals, key_files);
    bool found = false;
    for (size_t i = 0; i < sources.count; i++)
        found |= find_in_index(sources.items[i], keys, in_index);
    free_keys(&keys);
    return found ? EXIT_SUCCESS : EXIT_NOTHING_SELECTED;
}

static const option_group options = {
    "Options",
    (const option[]){
        {"ask", 'e', "KEY",
         "Look for KEY; may be repeated. Write a compound key as a row, such as eu,ann",
         TEXT_LIST_OPTION(&literals)},
        {"file", 'f', "FILE", "Look for each line of FILE, or of standard input for -",
         TEXT_LIST_OPTION(&key_files)},
        {"separator", 0, "CHAR", "The parts of a compound key are separated by CHAR",
         SEPARATOR_OPTION(&in_index.separator)},
        {"confirm", 0, NULL,
         "Read the files that may hold a key, and print PATH, a colon, and each record that does",
         FLAG_OPTION(&in_index.confirm)},
        {"null", 'Z', NULL, "Print a NUL after each PATH, in place of the newline or colon",
         FLAG_OPTION(&in_index.nul_after_path)},
        {0},
    },
};

const command find_command = {
    .name = "find",
    .usage = "SOURCE... -e KEY... [OPTION...]",
    .summary = "Print the files that may hold a key",
    .description =
        "Prints the files that may hold any of the keys. A SOURCE is an index. A file that is new "
        "or changed since the index was made is always among them, so none is missed.\n"
        "It exits with 0 if it printed anything, 1 if not, and 2 on any error.",
    .examples = "bloomgate find logs.bgi -e 7f3a9c\n"
                "bloomgate find logs.bgi -e 7f3a9c --confirm",
    .min_arguments = 1,
    .max_arguments = ANY_NUMBER,
    .groups = {&options},
    .run = run,
};
