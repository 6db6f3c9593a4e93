#include "common/command.h"
#include "common/description.h"
#include "common/sizing.h"
#include "terminal/json.h"
#include "terminal/output.h"

#include <stdlib.h>
#include <string.h>

static uint64_t key_size;
static bool as_json;

/* Plans another kind for the same size options. False if it cannot be sized that way. */
static bool plan_rival(const bg_info *chosen, const char *kind, bg_info *rival) {
    if (strcmp(kind, chosen->kind) == 0) {
        *rival = *chosen;
        return true;
    }
    bg_options options = {.kind = kind,
                          .keys = new_filter.keys,
                          .capacity = new_filter.capacity,
                          .fp_rate = new_filter.fp_rate,
                          .bits_per_key = new_filter.bits_per_key,
                          .memory = new_filter.memory};
    if (!options.capacity && !options.memory) {
        options.capacity = chosen->capacity;
        options.fp_rate = chosen->fp_rate;
    }
    return bg_plan(&options, rival) == BG_OK;
}

static void print_json(const bg_info *plan, const rate_curve *curve) {
    json_open(NULL, '{');
    json_design(plan);
    if (key_size)
        json_real("exact_set_bytes", bg_exact_set_bytes(plan->capacity, key_size));
    json_curve(curve);
    json_open("kinds", '[');
    bg_info rival;
    for (size_t i = 0; bg_kind_name(i); i++) {
        if (!plan_rival(plan, bg_kind_name(i), &rival))
            continue;
        json_open(NULL, '{');
        json_design(&rival);
        json_close('}');
    }
    json_close(']');
    json_close('}');
}

/* A budget with no capacity gives each kind a capacity of its own; otherwise show the rate. */
static void print_rivals(const bg_info *plan) {
    bool by_capacity = new_filter.memory && !new_filter.capacity;
    const char *row = "%-12s%9s  %8s  %11s  %s\n";
    output_print("\n");
    output_print(row, "Kind", "Size", "Bits/key", by_capacity ? "Capacity" : "Rate", "Can");
    bg_info rival;
    for (size_t i = 0; bg_kind_name(i); i++) {
        if (!plan_rival(plan, bg_kind_name(i), &rival))
            continue;
        human open =
            by_capacity ? human_short_count((double)rival.capacity) : human_percent(rival.fp_rate);
        output_print(row, rival.kind, human_size((double)rival.bytes).text,
                     human_print("%.1f", bits_per_key(&rival)).text, open.text,
                     describe_abilities(rival.abilities).text);
    }
}

static void print_text(const bg_info *plan, const rate_curve *curve) {
    print_design(plan);
    if (plan->width)
        return;
    if (key_size) {
        double exact = bg_exact_set_bytes(plan->capacity, key_size);
        print_fact("Exact set", "%s for keys of %s, %.1f times the filter", human_size(exact).text,
                   human_size((double)key_size).text, exact / (double)plan->bytes);
    }
    print_curve(plan, curve);
    print_rivals(plan);
}

static double rate_at(const void *options, double keys) {
    double rate = 0;
    must(bg_plan_rate_at(options, keys, &rate), NULL);
    return rate;
}

static int run(arguments operands) {
    (void)operands;
    if (!new_filter.capacity && !new_filter.memory && !new_filter.bits && !new_filter.kind)
        die("plan needs a size, such as -n 10M or --memory 512MiB");

    bg_info plan;
    must(bg_plan(&new_filter, &plan), NULL);
    rate_curve curve = curve_for(&plan, rate_at, &new_filter);
    (as_json ? print_json : print_text)(&plan, &curve);
    return EXIT_SUCCESS;
}

static const option_group options = {
    "Options",
    (const option[]){
        {"key-size", 0, "SIZE", "Also show what an exact hash set of keys this long would take",
         SIZE_OPTION(&key_size)},
        {"json", 0, NULL, "Print one JSON object", FLAG_OPTION(&as_json)},
        {0},
    },
};

const command plan_command = {
    .name = "plan",
    .usage = "[OPTION...]",
    .summary = "Work out a filter's size or rate, and compare the kinds",
    .description = "Shows the filter that build would make from the same options, how its rate "
                   "climbs past its capacity, and what each kind would take. Give two of the "
                   "capacity, the rate and the memory, and it finds the third.",
    .examples = "bloomgate plan -n 10M -p 1% --key-size 50\n"
                "bloomgate plan -n 2B --memory 4GiB",
    .groups = {&options, &size_option_group, &kind_option_group},
    .run = run,
};
