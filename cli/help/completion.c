#include "completion.h"

#include "terminal/output.h"

#include <string.h>

static bool takes_path(const option *row) {
    static const char *const paths[] = {"FILE", "FILTER", "LIST", "DIR", NULL};
    for (const char *const *path = paths; *path && row->value; path++)
        if (strcmp(row->value, *path) == 0)
            return true;
    return false;
}

static void print_choices(const option *row) {
    for (size_t i = 0; row->choices && row->choices(i); i++)
        output_print("%s%s", i ? " " : "", row->choices(i));
}

/* Prints text that stands inside single quotes, with a backslash before each of `special`. */
static void print_quoted(const char *text, const char *special) {
    for (; *text; text++) {
        if (*text == '\'')
            output_print("'\\''");
        else
            output_print(strchr(special, *text) ? "\\%c" : "%c", *text);
    }
}

static void print_bash_command(const command *chosen) {
    const option *row = NULL;
    for (size_t i = 0; (row = option_at(chosen, i)); i++) {
        if (!row->value || takes_path(row))
            continue;
        output_print("    '%s --%s'", chosen->name, row->name);
        if (row->letter)
            output_print(" | '%s -%c'", chosen->name, row->letter);
        output_print(") files=; words='");
        print_choices(row);
        output_print("' ;;\n");
    }
    output_print("    '%s '*) [[ $word == -* ]] && words='", chosen->name);
    for (size_t i = 0; (row = option_at(chosen, i)); i++)
        output_print("%s--%s", i ? " " : "", row->name);
    output_print("' ;;\n");
}

static void print_bash(command_list commands) {
    output_print("_bloomgate() {\n"
                 "  local word=$2 previous=$3 words= files=yes\n"
                 "  [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
                 "  if ((COMP_CWORD == 1)); then\n"
                 "    files=; words='--help --version");
    for (command_list each = commands; *each; each++)
        output_print(" %s", (*each)->name);
    output_print("'\n  else case \"${COMP_WORDS[1]} $previous\" in\n");
    for (command_list each = commands; *each; each++)
        print_bash_command(*each);
    output_print("  esac fi\n"
                 "  [[ $files ]] || compopt +o default 2>/dev/null\n"
                 "  COMPREPLY=($(compgen -W \"$words\" -- \"$word\"))\n"
                 "}\n"
                 "complete -o default -F _bloomgate bloomgate\n");
}

static void print_zsh_option(const option *row) {
    const char *repeat = row->parse == parse_text_list ? "\\*" : "";
    const char *equals = row->value ? "=" : "";
    if (row->letter)
        output_print("    %s{-%c%s,--%s%s}'[", repeat, row->letter, row->value ? "+" : "",
                     row->name, equals);
    else
        output_print("    %s--%s%s'[", repeat, row->name, equals);
    print_quoted(row->help, "[]:\\");
    output_print("]");
    if (takes_path(row)) {
        output_print(":%s:_files", row->value);
    } else if (row->value) {
        output_print(":%s:(", row->value);
        print_choices(row);
        output_print(")");
    }
    output_print("' \\\n");
}

static void print_zsh(command_list commands) {
    output_print("#compdef bloomgate\n\nif ((CURRENT == 2)); then\n  local -a names=(\n");
    for (command_list each = commands; *each; each++) {
        output_print("    '%s:", (*each)->name);
        print_quoted((*each)->summary, "");
        output_print("'\n");
    }
    output_print("  )\n  _describe command names\n  return\nfi\n\n"
                 "shift words\n((CURRENT--))\ncase $words[1] in\n");
    for (command_list each = commands; *each; each++) {
        output_print("  %s) _arguments -s -S \\\n", (*each)->name);
        for (size_t i = 0; option_at(*each, i); i++)
            print_zsh_option(option_at(*each, i));
        output_print("    '*:file:_files' ;;\n");
    }
    output_print("esac\n");
}

static void print_fish_option(const command *chosen, const option *row) {
    output_print("complete -c bloomgate -n '__fish_seen_subcommand_from %s' -l %s", chosen->name,
                 row->name);
    if (row->letter)
        output_print(" -s %c", row->letter);
    if (takes_path(row)) {
        output_print(" -r");
    } else if (row->value) {
        output_print(" -x -a '");
        print_choices(row);
        output_print("'");
    }
    output_print(" -d '");
    print_quoted(row->help, "\\");
    output_print("'\n");
}

static void print_fish(command_list commands) {
    for (command_list each = commands; *each; each++) {
        output_print("complete -c bloomgate -n __fish_use_subcommand -f -a %s -d '", (*each)->name);
        print_quoted((*each)->summary, "\\");
        output_print("'\n");
        for (size_t i = 0; option_at(*each, i); i++)
            print_fish_option(*each, option_at(*each, i));
    }
}

void print_completion(command_list commands, const char *shell) {
    if (strcmp(shell, "bash") == 0)
        print_bash(commands);
    else if (strcmp(shell, "zsh") == 0)
        print_zsh(commands);
    else if (strcmp(shell, "fish") == 0)
        print_fish(commands);
    else
        die("there is no completion for '%s'; choose bash, zsh or fish", shell);
}
