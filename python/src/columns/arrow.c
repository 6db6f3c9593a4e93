#include "arrow.h"

#include "apply.h"
#include "arrow_abi.h"
#include "spelling.h"

static const struct {
    const char *format;
    encoding encoding;
    size_t width;
} formats[] = {{"c", SIGNED, 1},   {"s", SIGNED, 2},   {"i", SIGNED, 4},   {"l", SIGNED, 8},
               {"C", UNSIGNED, 1}, {"S", UNSIGNED, 2}, {"I", UNSIGNED, 4}, {"L", UNSIGNED, 8},
               {"u", OFFSETS, 4},  {"z", OFFSETS, 4},  {"U", OFFSETS, 8},  {"Z", OFFSETS, 8},
               {"vu", VIEWS, 16},  {"vz", VIEWS, 16},  {"n", NULLS, 0},    {"tdD", DATES, 4}};

static size_t next_size(const char **metadata) {
    int32_t size;
    memcpy(&size, *metadata, sizeof size);
    *metadata += sizeof size;
    return (size_t)size;
}

static bool is_named(bg_key name, const char *wanted) {
    return name.size == strlen(wanted) && memcmp(name.data, wanted, name.size) == 0;
}

static bg_key next_text(const char **metadata) {
    bg_key text = {.size = next_size(metadata)};
    text.data = *metadata;
    *metadata += text.size;
    return text;
}

static bg_key extension_name(const char *metadata) {
    for (size_t pairs = metadata ? next_size(&metadata) : 0; pairs; pairs--) {
        bg_key name = next_text(&metadata), value = next_text(&metadata);
        if (is_named(name, "ARROW:extension:name"))
            return value;
    }
    return (bg_key){0};
}

/* "ts", a unit, a colon and any zone; or "tdm", a date in milliseconds. */
static bool read_time_type(const char *format, column *source) {
    static const char units[] = "smun";
    bool is_date = strcmp(format, "tdm") == 0;
    if (!is_date && (strncmp(format, "ts", 2) != 0 || strlen(format) < 4))
        return false;
    int scale = 3 * (int)strcspn(units, (char[]){format[2], 0});
    *source =
        (column){.encoding = TIMES, .width = 8, .scale = scale, .is_utc = !is_date && format[4]};
    return true;
}

/* "d:precision,scale", and ",bits" unless those are 128. */
static bool read_decimal_type(const char *format, column *source) {
    char *rest = strncmp(format, "d:", 2) == 0 ? strchr(format, ',') : NULL;
    if (!rest)
        return false;
    long scale = strtol(rest + 1, &rest, 10), bits = *rest ? strtol(rest + 1, NULL, 10) : 128;
    *source = (column){.encoding = DECIMALS, .width = (size_t)bits / 8, .scale = (int)scale};
    return labs(scale) <= MAX_DECIMAL_SCALE && bits >= 32 && bits <= 256 && bits % 32 == 0;
}

static bool read_type(const arrow_schema *schema, column *source) {
    const char *format = schema->format;
    bg_key extension = extension_name(schema->metadata);
    bool is_uuid = is_named(extension, "arrow.uuid") && strcmp(format, "w:16") == 0;
    /* An extension's storage is not its values: a period of time may be stored as an integer. */
    if (extension.data && !is_uuid)
        return refuse(PyExc_TypeError, "keys cannot be of an extension type other than UUID");
    if (strncmp(format, "w:", 2) == 0) {
        *source = (column){.encoding = is_uuid ? UUIDS : FIXED_BYTES,
                           .width = strtoul(format + 2, NULL, 10)};
        return true;
    }
    if (read_time_type(format, source) || read_decimal_type(format, source))
        return true;
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (strcmp(format, formats[i].format) == 0) {
            *source = (column){.encoding = formats[i].encoding, .width = formats[i].width};
            return true;
        }
    if (strcmp(format, "+s") == 0)
        return refuse(PyExc_TypeError, "keys come as one column, not as a table or a struct");
    return refuse(PyExc_TypeError, "keys cannot be of Arrow's format '%s'", format);
}

static bool read_types(const arrow_schema *schema, column *source, column *dictionary) {
    if (!read_type(schema, source))
        return false;
    if (!schema->dictionary)
        return true;
    source->dictionary = dictionary;
    if (schema->dictionary->dictionary)
        return refuse(PyExc_TypeError, "keys cannot come as a dictionary of dictionaries");
    return read_type(schema->dictionary, dictionary);
}

static void point_at(const arrow_array *array, column *source) {
    source->length = (size_t)array->length;
    if (source->encoding == NULLS || source->length == 0)
        return;
    source->first_bit = (size_t)array->offset;
    source->validity = array->null_count ? array->buffers[0] : NULL;
    source->stride = (ptrdiff_t)source->width;
    source->values = array->buffers[1] ? array->buffers[1] : "";
    source->values += array->offset * source->stride;
    source->buffers = array->buffers + 2;
    if (source->encoding == VIEWS) {
        source->buffer_count = (size_t)array->buffer_count - 3;
        source->buffer_sizes = array->buffers[array->buffer_count - 1];
    }
}

/* Small chunks are read together, so that they too can keep every core busy. */
enum { GROUP_CHUNKS = 256, GROUP_ROWS = 1 << 20, LARGE_CHUNK = 1 << 17 };

static bool apply_to_arrays(batch *job, const arrow_schema *schema, const arrow_array *arrays,
                            size_t count) {
    column type = {0}, dictionary_type = {0};
    if (!read_types(schema, &type, &dictionary_type))
        return false;
    column *chunks = PyMem_New(column, 2 * count), *dictionaries = chunks + count;
    if (!chunks)
        return PyErr_NoMemory();
    for (size_t i = 0; i < count; i++) {
        chunks[i] = type;
        chunks[i].first_row = i ? end_row(&chunks[i - 1]) : 0;
        point_at(&arrays[i], &chunks[i]);
        if (type.dictionary) {
            dictionaries[i] = dictionary_type;
            point_at(arrays[i].dictionary, &dictionaries[i]);
            chunks[i].dictionary = &dictionaries[i];
        }
    }
    bool ok = apply_to_column(job, chunks, count);
    PyMem_Free(chunks);
    return ok;
}

static bool refuse_spent(void) { return refuse(PyExc_ValueError, "the Arrow data was released"); }

bool apply_to_arrow_array(batch *job, PyObject *schema_capsule, PyObject *array_capsule) {
    arrow_schema *schema = PyCapsule_GetPointer(schema_capsule, "arrow_schema");
    arrow_array *array = schema ? PyCapsule_GetPointer(array_capsule, "arrow_array") : NULL;
    if (!array)
        return false;
    return schema->release && array->release ? apply_to_arrays(job, schema, array, 1)
                                             : refuse_spent();
}

static bool stream_failed(arrow_stream *stream) {
    const char *message = stream->get_last_error(stream);
    return refuse(PyExc_OSError, "the Arrow stream failed: %s", message ? message : "no reason");
}

typedef enum progress { MORE, ENDED, FAILED } progress;

/* Without the GIL, since a producer may compute its chunks on threads that need it. */
static progress next_group(arrow_stream *stream, arrow_array *group, size_t *count) {
    PyThreadState *thread = PyEval_SaveThread();
    progress state = MORE;
    for (int64_t length = 0; state == MORE && *count < GROUP_CHUNKS && length < GROUP_ROWS;) {
        if (stream->get_next(stream, &group[*count]) != 0)
            state = FAILED;
        else if (!group[*count].release)
            state = ENDED;
        else
            length += group[*count].length >= LARGE_CHUNK ? GROUP_ROWS : group[*count].length;
        *count += state == MORE;
    }
    PyEval_RestoreThread(thread);
    return state;
}

/* Releasing may run Python code, which must not meet our exception. */
#define RELEASE(object)                                                                            \
    do {                                                                                           \
        PyObject *type, *value, *traceback;                                                        \
        PyErr_Fetch(&type, &value, &traceback);                                                    \
        (object).release(&(object));                                                               \
        PyErr_Restore(type, value, traceback);                                                     \
    } while (0)

static bool apply_to_chunks(batch *job, const arrow_schema *schema, arrow_stream *stream) {
    arrow_array group[GROUP_CHUNKS];
    bool ok = true;
    for (progress state = MORE; ok && state == MORE;) {
        size_t count = 0;
        state = next_group(stream, group, &count);
        ok = apply_to_arrays(job, schema, group, count) &&
             (state != FAILED || stream_failed(stream));
        for (size_t i = 0; i < count; i++)
            RELEASE(group[i]);
    }
    return ok;
}

bool apply_to_arrow_stream(batch *job, PyObject *capsule) {
    arrow_stream *stream = PyCapsule_GetPointer(capsule, "arrow_array_stream");
    if (!stream)
        return false;
    if (!stream->release)
        return refuse_spent();
    arrow_schema schema;
    if (stream->get_schema(stream, &schema) != 0)
        return stream_failed(stream);
    bool ok = apply_to_chunks(job, &schema, stream);
    RELEASE(schema);
    return ok;
}
