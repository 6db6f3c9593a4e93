/* The part of the server's module interface that we use. No package ships its header, so it is
 * declared here. `redis.Name` is the call that the server's manual lists as RedisModule_Name. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct redis_context redis_context;
typedef struct redis_string redis_string;
typedef struct redis_key redis_key;
typedef struct redis_type redis_type;
typedef struct redis_io redis_io;
typedef struct redis_digest redis_digest;
typedef struct redis_command redis_command;
typedef struct redis_info redis_info;

enum { REDIS_OK = 0, REDIS_ERROR = 1 };
enum { REDIS_READ = 1, REDIS_WRITE = 2, REDIS_NO_TOUCH = 1 << 16 };
enum { REDIS_NO_KEY = 0, REDIS_NO_EXPIRY = -1, REDIS_GENERIC_EVENT = 1 << 2 };
enum { REDIS_CONFIG_IN_BYTES = 1 << 7, REDIS_8_CONFIG_UNPREFIXED = 1 << 9 };

/* From GetContextFlags. */
enum {
    REDIS_IS_REPLICA = 1 << 3,
    REDIS_EVICTS = 1 << 9,
    REDIS_FROM_PRIMARY = 1 << 12,
    REDIS_IS_LOADING = 1 << 13,
    REDIS_USES_RESP3 = 1 << 22,
    VALKEY_FROM_SLOT_IMPORT = 1 << 25
};

/* For SetModuleOptions. */
enum {
    REDIS_HANDLES_IO_ERRORS = 1 << 0,
    REDIS_SIGNALS_CHANGES = 1 << 1,
    REDIS_HANDLES_ASYNC_LOAD = 1 << 2,
    VALKEY_HANDLES_SLOT_MIGRATION = 1 << 5
};

/* For SubscribeToServerEvent: an event, and one of its steps. */
enum { REDIS_LOADING_EVENT = 3, REDIS_LOADING_FROM_PRIMARY = 2 };

typedef struct redis_event {
    uint64_t id, version;
} redis_event;

enum { REDIS_METHODS_VERSION = 3 };
typedef struct redis_type_methods {
    uint64_t version;
    void *(*rdb_load)(redis_io *io, int encoding);
    void (*rdb_save)(redis_io *io, void *value);
    void (*aof_rewrite)(redis_io *io, redis_string *name, void *value);
    size_t (*mem_usage)(const void *value);
    void (*digest)(redis_digest *digest, void *value);
    void (*free)(void *value);
    void *aux_load, *aux_save;
    int aux_save_triggers;
    size_t (*free_effort)(redis_string *name, const void *value);
    void *unlink;
    void *(*copy)(redis_string *from, redis_string *to, const void *value);
    void *defrag;
} redis_type_methods;

/* What a command does to a key, for ACLs: RO and ACCESS, or RW, ACCESS and UPDATE. */
enum { REDIS_READS_KEY = 1 << 0 | 1 << 4, REDIS_UPDATES_KEY = 1 << 1 | 1 << 4 | 1 << 5 };
enum { REDIS_BEGIN_AT_INDEX = 2 };
enum { REDIS_KEY_RANGE = 2, REDIS_KEY_COUNT = 3 };

typedef struct redis_key_spec {
    const char *notes;
    uint64_t flags;
    int begin_type;
    union {
        int index;
        struct {
            const char *word;
            int from;
        } keyword;
    } begin;
    int find_type;
    union {
        struct {
            int last, step, limit;
        } range;
        struct {
            int index, first, step;
        } count;
    } find;
} redis_key_spec;

typedef struct redis_info_version {
    int version;
    size_t history_size, key_spec_size, argument_size;
} redis_info_version;

typedef struct redis_command_info {
    const redis_info_version *version;
    const char *summary, *complexity, *since;
    const void *history;
    const char *tips;
    int arity;
    const redis_key_spec *key_specs; /* ends with a zeroed one */
    const void *arguments;
} redis_command_info;

typedef int redis_handler(redis_context *context, redis_string **argv, int argc);
typedef void redis_listener(redis_context *context, redis_event event, uint64_t step, void *data);
typedef void redis_timer(redis_context *context, void *data);
typedef long long redis_get_number(const char *name, void *data);
typedef int redis_set_number(const char *name, long long number, void *data, redis_string **error);
typedef redis_string *redis_get_text(const char *name, void *data);
typedef int redis_set_text(const char *name, redis_string *text, void *data, redis_string **error);
typedef int redis_apply(redis_context *context, void *data, redis_string **error);

/* clang-format off */
#define REDIS_CALLS(X)                                                                             \
    X(void *, Alloc, size_t)                                                                       \
    X(void *, TryAlloc, size_t)                                                                    \
    X(void *, Calloc, size_t count, size_t size)                                                   \
    X(void *, PoolAlloc, redis_context *, size_t)                                                  \
    X(void, Free, void *)                                                                          \
    X(float, GetUsedMemoryRatio, void)                                                             \
    X(long long, Milliseconds, void)                                                               \
    X(int, GetContextFlags, redis_context *)                                                       \
    X(int, GetServerVersion, void)                                                                 \
    X(redis_info *, GetServerInfo, redis_context *, const char *section)                           \
    X(unsigned long long, ServerInfoGetFieldUnsigned, redis_info *, const char *name, int *error)  \
    X(void, FreeServerInfo, redis_context *, redis_info *)                                         \
    X(int, SubscribeToServerEvent, redis_context *, redis_event, redis_listener *)                 \
    X(uint64_t, CreateTimer, redis_context *, long long milliseconds, redis_timer *, void *data)   \
    X(void, Log, redis_context *, const char *level, const char *format, ...)                      \
                                                                                                   \
    X(int, IsModuleNameBusy, const char *)                                                         \
    X(void, SetModuleAttribs, redis_context *, const char *name, int version, int api_version)     \
    X(void, SetModuleOptions, redis_context *, int)                                                \
    X(int, CreateCommand, redis_context *, const char *name, redis_handler *, const char *flags,   \
      int first_key, int last_key, int key_step)                                                   \
    X(redis_command *, GetCommand, redis_context *, const char *)                                  \
    X(int, SetCommandInfo, redis_command *, const redis_command_info *)                            \
    X(int, IsKeysPositionRequest, redis_context *)                                                 \
    X(void, KeyAtPosWithFlags, redis_context *, int index, int flags)                              \
    X(redis_type *, CreateDataType, redis_context *, const char *name, int encoding,               \
      redis_type_methods *)                                                                        \
    X(int, RegisterNumericConfig, redis_context *, const char *name, long long initial,            \
      unsigned flags, long long least, long long most, redis_get_number *, redis_set_number *,     \
      redis_apply *, void *data)                                                                   \
    X(int, RegisterStringConfig, redis_context *, const char *name, const char *initial,           \
      unsigned flags, redis_get_text *, redis_set_text *, redis_apply *, void *data)               \
    X(int, LoadConfigs, redis_context *)                                                           \
                                                                                                   \
    X(redis_string *, CreateStringPrintf, redis_context *, const char *format, ...)                \
    X(redis_string *, CreateStringFromString, redis_context *, const redis_string *)               \
    X(void, FreeString, redis_context *, redis_string *)                                           \
    X(const char *, StringPtrLen, const redis_string *, size_t *size)                              \
    X(int, StringToLongLong, const redis_string *, long long *)                                    \
    X(int, StringToDouble, const redis_string *, double *)                                         \
                                                                                                   \
    X(int, SelectDb, redis_context *, int database)                                                \
    X(redis_key *, OpenKey, redis_context *, redis_string *name, int mode)                         \
    X(void, CloseKey, redis_key *)                                                                 \
    X(int, KeyType, redis_key *)                                                                   \
    X(redis_type *, ModuleTypeGetType, redis_key *)                                                \
    X(void *, ModuleTypeGetValue, redis_key *)                                                     \
    X(int, ModuleTypeSetValue, redis_key *, redis_type *, void *value)                             \
    X(long long, GetAbsExpire, redis_key *)                                                        \
    X(int, SetAbsExpire, redis_key *, long long)                                                   \
    X(int, GetLFU, redis_key *, long long *frequency)                                              \
    X(int, SetLFU, redis_key *, long long frequency)                                               \
    X(int, SignalModifiedKey, redis_context *, redis_string *name)                                 \
    X(int, NotifyKeyspaceEvent, redis_context *, int type, const char *event, redis_string *name)  \
    X(int, Replicate, redis_context *, const char *command, const char *format, ...)               \
    X(int, ReplicateVerbatim, redis_context *)                                                     \
    X(int, AvoidReplicaTraffic, void)                                                              \
                                                                                                   \
    X(int, WrongArity, redis_context *)                                                            \
    X(int, ReplyWithArray, redis_context *, long)                                                  \
    X(int, ReplyWithMap, redis_context *, long)                                                    \
    X(int, ReplyWithBool, redis_context *, int)                                                    \
    X(int, ReplyWithLongLong, redis_context *, long long)                                          \
    X(int, ReplyWithDouble, redis_context *, double)                                               \
    X(int, ReplyWithNull, redis_context *)                                                         \
    X(int, ReplyWithError, redis_context *, const char *)                                          \
    X(int, ReplyWithSimpleString, redis_context *, const char *)                                   \
    X(int, ReplyWithCString, redis_context *, const char *)                                        \
    X(int, ReplyWithStringBuffer, redis_context *, const char *, size_t)                           \
                                                                                                   \
    X(void, SaveUnsigned, redis_io *, uint64_t)                                                    \
    X(void, SaveDouble, redis_io *, double)                                                        \
    X(void, SaveStringBuffer, redis_io *, const char *, size_t)                                    \
    X(uint64_t, LoadUnsigned, redis_io *)                                                          \
    X(double, LoadDouble, redis_io *)                                                              \
    X(char *, LoadStringBuffer, redis_io *, size_t *size)                                          \
    X(const redis_string *, GetKeyNameFromIO, redis_io *)                                          \
    X(int, GetDbIdFromIO, redis_io *)                                                              \
    X(redis_context *, GetContextFromIO, redis_io *)                                               \
    X(int, IsIOError, redis_io *)                                                                  \
    X(void, LogIOError, redis_io *, const char *level, const char *format, ...)                    \
    X(void, EmitAOF, redis_io *, const char *command, const char *format, ...)                     \
    X(void, DigestAddStringBuffer, redis_digest *, const char *, size_t)                           \
    X(void, DigestEndSequence, redis_digest *)

/* NULL in servers that lack them. */
#define REDIS_NEWER_CALLS(X)                                                                       \
    X(int, AddACLCategory, redis_context *, const char *)                                          \
    X(int, SetCommandACLCategories, redis_command *, const char *)                                 \
    X(unsigned, ClusterKeySlot, const redis_string *name)                                          \
    X(int, ClusterCanAccessKeysInSlot, int slot)

#define REDIS_DECLARE(result, name, ...) result (*name)(__VA_ARGS__); /* NOLINT(*-parentheses) */

extern struct redis_api {
    REDIS_CALLS(REDIS_DECLARE)
    REDIS_NEWER_CALLS(REDIS_DECLARE)
    bool is_valkey; /* flags added since the fork mean different things in the two servers */
} redis;
/* clang-format on */

/* Fills `redis`. False if the server lacks a call. */
bool resolve_api(redis_context *context);
