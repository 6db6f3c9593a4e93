#include "blocklists/lists.h"

#include "blocklists/ip.h"
#include "blocklists/resolvers.h"
#include "blocklists/words.h"

bool bg_is_comment(bg_key text) {
    uint8_t first = text.size > 0 ? bg_byte(text, 0) : '#';
    return first == '#' || first == '!' || first == ';' || bg_starts_with(text, "[adblock");
}

/* Whether a rule with these options still blocks every query for its names. */
static bool blocks_all_queries(bg_key options) {
    while (options.size > 0) {
        options = bg_from(options, 1); /* the "$" or "," */
        bg_key option = bg_before(options, bg_find_byte(options, ','));
        options = bg_from(options, option.size);
        bool blocks = bg_skip(&option, "dnsrewrite=")
                          ? bg_is_one_of(option, "nxdomain refused nxdomain;; refused;; 0.0.0.0 :: "
                                                 "noerror;a;0.0.0.0")
                          : bg_equals(option, "important");
        if (!blocks)
            return false;
    }
    return true;
}

/* Takes off any options. */
static bg_status check_rule(bg_key *rule) {
    if (bg_starts_with(*rule, "@@"))
        return bg_refuse_rule("an exception (@@)");
    bg_key options = bg_from(*rule, bg_find_byte(*rule, '$'));
    if (!blocks_all_queries(options))
        return bg_refuse_rule("a rule with those options ($)");
    rule->size -= options.size;
    bg_key name = *rule;
    bg_strip_marks(&name);
    if (name.size == 0 || bg_starts_with(name, "/") || bg_find_any(name, "|^*") < name.size)
        return bg_refuse_rule("a pattern");
    return BG_OK;
}

/* Passes on each good name, if there is a line, and returns the failure of the last bad one. */
static bg_status find_names(const bg_list_line *line, bg_key names, bool needs_dot) {
    bg_status result = BG_OK;
    while (names.size > 0) {
        bg_key name = bg_take_word(&names);
        if (bg_is_local_name(name))
            continue;
        bg_status status = bg_check_listed_name(name, needs_dot);
        if (status != BG_OK)
            result = status;
        else if (line)
            bg_list_found(line, name);
    }
    return result;
}

static bg_key without_comment(bg_key text) {
    return bg_trim_unicode(bg_before(text, bg_find_byte(text, '#')));
}

bg_status bg_read_domain_line(const bg_list_line *line) {
    bg_key text = bg_trim_unicode(line->text);
    if (bg_is_comment(text))
        return BG_OK;
    bg_key entry = without_comment(text), others = entry;
    bg_key first = bg_take_word(&others);
    if (others.size > 0 && bg_is_ip_address(first) && !bg_starts_with(others, "cname "))
        return find_names(line, others, false);
    bg_status status;
    if (bg_read_resolver_line(line, text, &status))
        return status;
    if (entry.size < text.size && bg_is_element_rule(bg_take_word(&text)))
        return bg_refuse_rule("a rule that hides part of a page (##)");
    BG_TRY(check_rule(&first));
    if (others.size == 0)
        return find_names(line, first, true);
    /* Prose may mention a name, so a line without an address counts only if all of it is names. */
    BG_TRY(find_names(NULL, entry, true));
    return find_names(line, entry, true);
}

bool bg_is_blocklist_line(bg_key text) {
    text = bg_trim_unicode(text);
    if (bg_is_comment(text))
        return bg_starts_with(text, "[adblock");
    bg_key others = without_comment(text), first = bg_take_word(&others);
    if (bg_is_sinkhole(first))
        return others.size > 0 && find_names(NULL, others, true) == BG_OK;
    if (bg_starts_with(first, "|"))
        return bg_check_listed_name(bg_before(first, bg_find_byte(first, '$')), true) == BG_OK;
    bg_list list = {0};
    bool has_key = false;
    bg_status status;
    bg_list_line line = {.list = &list, .text = text, .found = bg_ignore_key, .has_key = &has_key};
    return bg_read_resolver_line(&line, text, &status) && has_key;
}
