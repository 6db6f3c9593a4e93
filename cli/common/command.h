/* What a command supplies. Its help, manual section and shell completion all come from this. */
#pragma once

#include "options.h"
#include "terminal/report.h"

/* What is left of the command line once the options are taken out. */
typedef struct arguments {
    char **items;
    size_t count;
} arguments;

#define ANY_NUMBER SIZE_MAX
#define MAX_OPTION_GROUPS 6

typedef struct command {
    const char *name;
    const char *usage;       /* what follows the name, such as "FILTER [INPUT...]" */
    const char *summary;     /* one line, with no full stop */
    const char *description; /* plain text; each "\n" starts a paragraph, and lines are wrapped */
    const char *examples;    /* shell commands, one a line; or NULL */
    size_t min_arguments, max_arguments;
    const option_group *groups[MAX_OPTION_GROUPS + 1];

    /* Runs once the options are in their targets, and returns the exit status. */
    int (*run)(arguments operands);
} command;

/* Ends with NULL. */
typedef const command *const *command_list;

extern bool help_wanted; /* the target of --help, which every command has */

/* A command's options from index 0 until NULL. The last is --help. */
const option *option_at(const command *chosen, size_t index);
