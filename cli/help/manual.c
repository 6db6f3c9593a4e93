#include "manual.h"

#include "help.h"
#include "terminal/output.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Escapes all that scdoc could take for markup. */
static void print_paragraphs(const char *text) {
    for (bool at_start = true; *text; at_start = *text++ == '\n') {
        if (strchr("\\*_+", *text) || (at_start && ispunct((unsigned char)*text)))
            output_print("\\");
        output_print(*text == '\n' ? "%c\n" : "%c", *text);
    }
    output_print("\n\n");
}

static void print_option(const option *row) {
    if (row->letter)
        output_print("*-%c*, ", row->letter);
    output_print("*--%s*", row->name);
    if (row->value)
        output_print(" _%s_", row->value);
    output_print("\n\t");
    char *text = explain_option(row);
    print_paragraphs(text);
    free(text);
}

/* The command whose section lists a group that several share. */
static const command *first_with(command_list commands, const option_group *wanted) {
    for (command_list each = commands; *each; each++)
        for (const option_group *const *group = (*each)->groups; *group; group++)
            if (*group == wanted)
                return *each;
    return NULL;
}

static void print_group(command_list commands, const command *chosen, const option_group *group) {
    const command *first = first_with(commands, group);
    if (first != chosen) {
        output_print("%s: as for *%s*.\n\n", group->title, first->name);
        return;
    }
    output_print("%s:\n\n", group->title);
    for (const option *row = group->options; row->name; row++)
        print_option(row);
}

static void print_command(command_list commands, const command *chosen) {
    output_print("## bloomgate %s %s\n\n", chosen->name, chosen->usage);
    print_paragraphs(chosen->description);
    for (const option_group *const *group = chosen->groups; *group; group++)
        print_group(commands, chosen, *group);
    if (chosen->examples)
        output_print("Examples:\n\n```\n%s\n```\n\n", chosen->examples);
}

void print_manual(command_list commands) {
    output_print("bloomgate(1) \"bloomgate %s\"\n\n", bg_version());
    output_print("# NAME\n\nbloomgate - build and query Bloom filters and their relatives\n\n");
    output_print("# SYNOPSIS\n\n");
    for (command_list each = commands; *each; each++)
        output_print("*bloomgate %s* %s++\n", (*each)->name, (*each)->usage);
    output_print("*bloomgate* [COMMAND] *--help*++\n*bloomgate --version*\n\n# DESCRIPTION\n\n");
    print_paragraphs(introduction);
    output_print("# COMMANDS\n\n");
    for (command_list each = commands; *each; each++)
        print_command(commands, *each);
    for (const topic *each = topics; each->title; each++) {
        output_print("# ");
        for (const char *letter = each->title; *letter; letter++)
            output_print("%c", toupper((unsigned char)*letter));
        output_print("\n\n");
        print_paragraphs(each->text);
    }
    output_print("# SEE ALSO\n\n*grep*(1), *sort*(1), *uniq*(1)\n");
}
