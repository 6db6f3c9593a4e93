/* Columns from Arrow's capsules: those of PyArrow, pandas, Polars and others. */
#include "column.h"

#include "arrow.h"

static const struct {
    const char *format;
    layout layout;
    size_t width;
} formats[] = {{"c", SIGNED, 1},   {"s", SIGNED, 2},   {"i", SIGNED, 4},   {"l", SIGNED, 8},
               {"C", UNSIGNED, 1}, {"S", UNSIGNED, 2}, {"I", UNSIGNED, 4}, {"L", UNSIGNED, 8},
               {"u", OFFSETS, 4},  {"z", OFFSETS, 4},  {"U", OFFSETS, 8},  {"Z", OFFSETS, 8},
               {"vu", VIEWS, 16},  {"vz", VIEWS, 16},  {"n", NULLS, 0}};

static size_t next_size(const char **metadata) {
    int32_t size;
    memcpy(&size, *metadata, sizeof size);
    *metadata += sizeof size;
    return (size_t)size;
}

/* An extension's storage is not its values: a period of time may be stored as an integer. */
static bool is_extension(const char *metadata) {
    static const char name[] = "ARROW:extension:name";
    for (size_t pairs = metadata ? next_size(&metadata) : 0; pairs; pairs--) {
        size_t size = next_size(&metadata);
        if (size == strlen(name) && memcmp(metadata, name, size) == 0)
            return true;
        metadata += size;
        size = next_size(&metadata);
        metadata += size;
    }
    return false;
}

static bool read_type(const arrow_schema *schema, column *source) {
    const char *format = schema->format;
    if (is_extension(schema->metadata))
        return refuse(PyExc_TypeError, "keys are integers, text or bytes, not an extension type");
    if (strncmp(format, "w:", 2) == 0) {
        *source = (column){.layout = FIXED_BYTES, .width = strtoul(format + 2, NULL, 10)};
        return true;
    }
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (strcmp(format, formats[i].format) == 0) {
            *source = (column){.layout = formats[i].layout, .width = formats[i].width};
            return true;
        }
    if (strcmp(format, "+s") == 0)
        return refuse(PyExc_TypeError, "keys come as one column, not as a table or a struct");
    return refuse(PyExc_TypeError, "keys are integers, text or bytes, not Arrow's format '%s'",
                  format);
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
    if (source->layout == NULLS || source->length == 0)
        return;
    source->first_bit = (size_t)array->offset;
    source->validity = array->null_count ? array->buffers[0] : NULL;
    source->stride = (ptrdiff_t)source->width;
    source->values = array->buffers[1] ? array->buffers[1] : "";
    source->values += array->offset * source->stride;
    source->buffers = array->buffers + 2;
    if (source->layout == VIEWS) {
        source->buffer_count = (size_t)array->buffer_count - 3;
        source->buffer_sizes = array->buffers[array->buffer_count - 1];
    }
}

static bool apply_to_array(batch *job, const arrow_schema *schema, const arrow_array *array) {
    column source = {0}, dictionary = {0};
    if (!read_types(schema, &source, &dictionary))
        return false;
    point_at(array, &source);
    if (source.dictionary)
        point_at(array->dictionary, &dictionary);
    return apply_to_column(job, &source);
}

static bool refuse_spent(void) { return refuse(PyExc_ValueError, "the Arrow data was released"); }

bool apply_to_arrow_array(batch *job, PyObject *schema_capsule, PyObject *array_capsule) {
    arrow_schema *schema = PyCapsule_GetPointer(schema_capsule, "arrow_schema");
    arrow_array *array = schema ? PyCapsule_GetPointer(array_capsule, "arrow_array") : NULL;
    if (!array)
        return false;
    return schema->release && array->release ? apply_to_array(job, schema, array) : refuse_spent();
}

static bool stream_failed(arrow_stream *stream) {
    const char *message = stream->get_last_error(stream);
    return refuse(PyExc_OSError, "the Arrow stream failed: %s", message ? message : "no reason");
}

/* A producer may compute a chunk on threads that need the GIL. */
static bool next_chunk(arrow_stream *stream, arrow_array *chunk) {
    PyThreadState *thread = PyEval_SaveThread();
    int code = stream->get_next(stream, chunk);
    PyEval_RestoreThread(thread);
    return code == 0 || stream_failed(stream);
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
    for (arrow_array chunk; next_chunk(stream, &chunk);) {
        if (!chunk.release)
            return true;
        bool ok = apply_to_array(job, schema, &chunk);
        RELEASE(chunk);
        if (!ok)
            break;
    }
    return false;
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
