#include "memory_cap.h"

#include "terminal/human.h"
#include "terminal/report.h"

enum {
    DEFAULT_MEMORY = 1 << 30,
    MIN_MEMORY = 8 << 20,
    PROCESS_MEMORY = 1 << 20,                      /* stacks, libraries and the output's buffer */
    MEMORY_PER_TEXT_BYTE = 1 + 48 + EXACT_SCRATCH, /* at worst, every byte of input is a line */
    MAX_TEXT_IN_FLIGHT = 1 << 20,
    TEXT_PER_THREAD = 32 << 10
};

uint64_t memory_after_input(uint64_t cap, input_options *input) {
    cap = cap ? cap : DEFAULT_MEMORY;
    if (cap < MIN_MEMORY)
        die("--memory must be at least %s", human_size(MIN_MEMORY).text);
    uint64_t text = cap / 8 / MEMORY_PER_TEXT_BYTE;
    input->text_in_flight = text < MAX_TEXT_IN_FLIGHT ? text : MAX_TEXT_IN_FLIGHT;
    size_t most_threads = 1 + (input->text_in_flight / TEXT_PER_THREAD);
    if (input_threads(input) > most_threads)
        input->threads = (unsigned)most_threads;
    return cap - PROCESS_MEMORY - (input->text_in_flight * MEMORY_PER_TEXT_BYTE);
}
