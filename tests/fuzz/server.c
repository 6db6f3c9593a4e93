#include "server.h"

#include "host/config.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <strings.h>

enum { MAX_COMMANDS = 96, MAX_POOLED = 16, FILTER_LIMIT = 1 << 16, NOW = 5000 };

struct redis_command {
    char name[32];
    redis_handler *handler;
    int arity;
};

struct redis_context {
    long replies_due;
    void *pool[MAX_POOLED];
    size_t pooled;
};

struct redis_api redis;
redis_type server_types[SERVER_TYPES];
void (*on_rewrite)(redis_io *command);

static redis_key keys[SERVER_KEYS];
static redis_command commands[MAX_COMMANDS];
static size_t command_count, type_count;

/* ---- Words ---- */

void add_word(redis_io *list, bg_key word) {
    if (list->count == MAX_WORDS)
        list->failed = true;
    else
        append(&list->words[list->count++].bytes, word);
}

void free_words(redis_io *list) {
    while (list->count > 0)
        free(list->words[--list->count].bytes.data);
}

static const char *word_bytes(const redis_string *word, size_t *size) {
    *size = word->bytes.size;
    return (const char *)word->bytes.data;
}

static bool to_text(const redis_string *word, char text[32]) {
    snprintf(text, 32, "%.*s", (int)word->bytes.size, (const char *)word->bytes.data);
    errno = 0;
    return text[0] && strlen(text) == word->bytes.size;
}

static int to_integer(const redis_string *word, long long *number) {
    char text[32], *end;
    return !to_text(word, text) || (*number = strtoll(text, &end, 10), *end || errno);
}

static int to_double(const redis_string *word, double *number) {
    char text[32], *end;
    return !to_text(word, text) || (*number = strtod(text, &end), *end || errno || isnan(*number));
}

/* ---- The RDB and the AOF ---- */

static void save_unsigned(redis_io *io, uint64_t number) { add_word(io, (bg_key){&number, 8}); }
static void save_double(redis_io *io, double number) { add_word(io, (bg_key){&number, 8}); }

static void save_string(redis_io *io, const char *bytes, size_t size) {
    add_word(io, (bg_key){bytes, size});
}

static const blob *next_field(redis_io *io) {
    io->failed |= io->next == io->count;
    return io->failed ? NULL : &io->words[io->next++].bytes;
}

static void *load_number(redis_io *io, void *number) {
    const blob *field = next_field(io);
    return field ? memcpy(number, field->data, field->size < 8 ? field->size : 8) : number;
}

static uint64_t load_unsigned(redis_io *io) { return *(uint64_t *)load_number(io, &(uint64_t){0}); }
static double load_double(redis_io *io) { return *(double *)load_number(io, &(double){0}); }

static char *load_string(redis_io *io, size_t *size) {
    const blob *field = next_field(io);
    blob copy = {0};
    if (field) {
        append(&copy, view_of(*field));
        *size = copy.size;
    }
    return (char *)copy.data;
}

static int has_failed(redis_io *io) { return io->failed; }

static void emit(redis_io *io, const char *name, const char *format, ...) {
    (void)io;
    require(strcmp(format, "slb") == 0 || strcmp(format, "sb") == 0);
    va_list arguments;
    va_start(arguments, format);
    redis_io command = {0};
    char cursor[32];
    add_word(&command, text_key(name));
    add_word(&command, view_of(va_arg(arguments, redis_string *)->bytes));
    if (format[1] == 'l') {
        snprintf(cursor, sizeof cursor, "%lld", va_arg(arguments, long long));
        add_word(&command, text_key(cursor));
    }
    const char *chunk = va_arg(arguments, const char *);
    add_word(&command, (bg_key){chunk, va_arg(arguments, size_t)});
    va_end(arguments);
    on_rewrite(&command);
    free_words(&command);
}

static void add_to_digest(redis_digest *digest, const char *bytes, size_t size) {
    append(&digest->bytes, (bg_key){bytes, size});
}

/* ---- Keys ---- */

redis_key *key_named(bg_key name) { return &keys[take_byte(&name) % SERVER_KEYS]; }

void delete_key(redis_key *key) {
    if (key->type)
        key->type->methods.free(key->value);
    *key = (redis_key){0};
}

static redis_key *open_key(redis_context *context, redis_string *name, int mode) {
    (void)context, (void)mode;
    return key_named(view_of(name->bytes));
}

static int key_exists(redis_key *key) { return key->type != NULL; }
static redis_type *type_of(redis_key *key) { return key->type; }
static void *value_of(redis_key *key) { return key->value; }

static int set_value(redis_key *key, redis_type *type, void *value) {
    delete_key(key);
    *key = (redis_key){type, value};
    return REDIS_OK;
}

static redis_type *create_type(redis_context *context, const char *name, int encoding,
                               redis_type_methods *methods) {
    (void)context, (void)name;
    require(type_count < SERVER_TYPES);
    server_types[type_count] = (redis_type){*methods, encoding};
    return &server_types[type_count++];
}

/* ---- Commands ---- */

static int create_command(redis_context *context, const char *name, redis_handler *handler,
                          const char *flags, int first_key, int last_key, int key_step) {
    (void)context, (void)flags, (void)first_key, (void)last_key, (void)key_step;
    require(command_count < MAX_COMMANDS);
    redis_command *command = &commands[command_count++];
    snprintf(command->name, sizeof command->name, "%s", name);
    command->handler = handler;
    return REDIS_OK;
}

static redis_command *find_command(redis_context *context, const char *name) {
    (void)context;
    for (size_t i = 0; i < command_count; i++)
        if (strcasecmp(commands[i].name, name) == 0)
            return &commands[i];
    return NULL;
}

static int describe_command(redis_command *command, const redis_command_info *info) {
    command->arity = info->arity;
    return REDIS_OK;
}

static int reply_array(redis_context *context, long count) {
    require(context->replies_due > 0 && count >= 0);
    context->replies_due += count - 1;
    return REDIS_OK;
}

static int reply_map(redis_context *context, long count) { return reply_array(context, 2 * count); }
static int reply(redis_context *context) { return reply_array(context, 0); }

static int reply_text(redis_context *context, const char *text) {
    require(!strpbrk(text, "\r\n"));
    return reply(context);
}

static void *allocate_for_command(redis_context *context, size_t size) {
    require(context->pooled < MAX_POOLED);
    return context->pool[context->pooled++] = malloc(size);
}

void run_command(redis_io *command) {
    char name[32];
    int count = (int)command->count;
    redis_command *found = count && to_text(command->words, name) ? find_command(NULL, name) : NULL;
    if (!found || (found->arity > 0 ? count != found->arity : count < -found->arity))
        return;
    redis_string *words[MAX_WORDS];
    for (int i = 0; i < count; i++)
        words[i] = &command->words[i];
    redis_context context = {.replies_due = 1};
    found->handler(&context, words, count);
    require(context.replies_due == 0);
    while (context.pooled > 0)
        free(context.pool[--context.pooled]);
}

/* ---- Loading the module ---- */

static long long tell_time(void) { return NOW; }
static float used_memory(void) { return 0; }
static redis_string *some_text(void) {
    static redis_string empty;
    return &empty;
}

/* Before the key exists, which a timer must also expect. */
static uint64_t fire_at_once(redis_context *context, long long delay, redis_timer *timer,
                             void *data) {
    (void)delay;
    timer(context, data);
    return 0;
}

static long ignore(void) { return 0; }

/* Calls whose further arguments do not matter here share one function. */
#define AS(name, function) redis.name = (__typeof__(redis.name))(void (*)(void))(function);
#define IGNORED(result, name, ...) AS(name, ignore)

/* clang-format off */
bool resolve_api(redis_context *context) {
    (void)context;
    REDIS_CALLS(IGNORED)
    AS(WrongArity, reply) AS(ReplyWithBool, reply) AS(ReplyWithLongLong, reply)
    AS(ReplyWithDouble, reply) AS(ReplyWithNull, reply) AS(ReplyWithStringBuffer, reply)
    AS(CreateStringPrintf, some_text) AS(GetKeyNameFromIO, some_text)
    AS(CreateStringFromString, some_text)
        /* clang-format on */
        redis.ReplyWithError = redis.ReplyWithSimpleString = redis.ReplyWithCString = reply_text;
    redis.ReplyWithArray = reply_array, redis.ReplyWithMap = reply_map;
    redis.Alloc = redis.TryAlloc = malloc, redis.Calloc = calloc, redis.Free = free;
    redis.PoolAlloc = allocate_for_command;
    redis.GetUsedMemoryRatio = used_memory, redis.Milliseconds = tell_time;
    redis.CreateCommand = create_command, redis.GetCommand = find_command;
    redis.SetCommandInfo = describe_command, redis.CreateDataType = create_type;
    redis.StringPtrLen = word_bytes;
    redis.StringToLongLong = to_integer, redis.StringToDouble = to_double;
    redis.OpenKey = open_key, redis.KeyType = key_exists, redis.ModuleTypeGetType = type_of;
    redis.ModuleTypeGetValue = value_of, redis.ModuleTypeSetValue = set_value;
    redis.SaveUnsigned = save_unsigned, redis.LoadUnsigned = load_unsigned;
    redis.SaveDouble = save_double, redis.LoadDouble = load_double;
    redis.SaveStringBuffer = save_string, redis.LoadStringBuffer = load_string;
    redis.IsIOError = has_failed, redis.EmitAOF = emit;
    redis.DigestAddStringBuffer = add_to_digest, redis.CreateTimer = fire_at_once;
    return true;
}

int RedisModule_OnLoad(redis_context *context, redis_string **argv, int argc);

void start_server(void) {
    if (command_count == 0)
        require(RedisModule_OnLoad(&(redis_context){0}, NULL, 0) == REDIS_OK);
    config.max_filter_bytes = FILTER_LIMIT;
}
