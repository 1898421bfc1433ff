#include "protocol/decode.h"

#include <endian.h>
#include <stdalign.h>

enum { DEPTH_LIMIT = 16, FIRST_CAPACITY = 4 };

struct decoder {
    struct arena *arena;
    /* From here to the field being read, the bytes are no longer needed. */
    uint8_t *spent;
    unsigned depth;
};

struct reader {
    const uint8_t *at;
    const uint8_t *end;
};

/* A number, or the bytes that follow a length. */
struct value {
    uint64_t number;
    struct reader bytes;
};

static inline bool read_varint(struct reader *reader, uint64_t *ret)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && reader->at < reader->end; shift += 7) {
        const uint8_t byte = *reader->at++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            *ret = number;
            return true;
        }
    }
    return false;
}

static inline bool read_fixed(struct reader *reader, size_t size, uint64_t *ret)
{
    uint64_t number = 0;
    if ((size_t)(reader->end - reader->at) < size)
        return false;
    memcpy(&number, reader->at, size);
    reader->at += size;
    *ret = le64toh(number);
    return true;
}

static inline bool read_value(struct reader *reader, unsigned wire_type, struct value *ret)
{
    switch (wire_type) {
    case PROTOBUF_C_WIRE_TYPE_VARINT:
        return read_varint(reader, &ret->number);
    case PROTOBUF_C_WIRE_TYPE_64BIT:
        return read_fixed(reader, sizeof(uint64_t), &ret->number);
    case PROTOBUF_C_WIRE_TYPE_32BIT:
        return read_fixed(reader, sizeof(uint32_t), &ret->number);
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
        if (!read_varint(reader, &ret->number) || ret->number > (size_t)(reader->end - reader->at))
            return false;
        ret->bytes = (struct reader){reader->at, reader->at + ret->number};
        reader->at = ret->bytes.end;
        return true;
    default:
        return false;
    }
}

/* The types that wire.proto may use. Any other has size 0, and makes its message malformed. */
static const struct layout {
    uint8_t size;
    uint8_t wire_type;
} layouts[PROTOBUF_C_TYPE_MESSAGE + 1] = {
    [PROTOBUF_C_TYPE_BOOL] = {sizeof(protobuf_c_boolean), PROTOBUF_C_WIRE_TYPE_VARINT},
    [PROTOBUF_C_TYPE_ENUM] = {sizeof(int32_t), PROTOBUF_C_WIRE_TYPE_VARINT},
    [PROTOBUF_C_TYPE_INT32] = {sizeof(int32_t), PROTOBUF_C_WIRE_TYPE_VARINT},
    [PROTOBUF_C_TYPE_UINT32] = {sizeof(uint32_t), PROTOBUF_C_WIRE_TYPE_VARINT},
    [PROTOBUF_C_TYPE_INT64] = {sizeof(int64_t), PROTOBUF_C_WIRE_TYPE_VARINT},
    [PROTOBUF_C_TYPE_UINT64] = {sizeof(uint64_t), PROTOBUF_C_WIRE_TYPE_VARINT},
    [PROTOBUF_C_TYPE_FIXED64] = {sizeof(uint64_t), PROTOBUF_C_WIRE_TYPE_64BIT},
    [PROTOBUF_C_TYPE_SFIXED64] = {sizeof(int64_t), PROTOBUF_C_WIRE_TYPE_64BIT},
    [PROTOBUF_C_TYPE_STRING] = {sizeof(char *), PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED},
    [PROTOBUF_C_TYPE_BYTES] = {sizeof(blob), PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED},
    [PROTOBUF_C_TYPE_MESSAGE] = {sizeof(void *), PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED},
};

/* Moves the bytes down over spent ones, which aligns them and makes room for a NUL. */
static void *keep(struct decoder *decoder, struct reader bytes, size_t alignment)
{
    const size_t size = (size_t)(bytes.end - bytes.at);
    const size_t padding = -(uintptr_t)decoder->spent & (alignment - 1);
    if (padding >= (size_t)(bytes.at - decoder->spent))
        return arena_copy(decoder->arena, bytes.at, size);
    uint8_t *kept = memmove(decoder->spent + padding, bytes.at, size);
    kept[size] = '\0';
    decoder->spent = kept + size + 1;
    return kept;
}

/* An array's capacity is the power of two that holds its count. */
static void *append(struct arena *arena, char **items, size_t *count, size_t item_size)
{
    if (*count == 0 || (*count >= FIRST_CAPACITY && (*count & (*count - 1)) == 0))
        *items = arena_grow(arena, *items, *count * item_size,
                            (*count ? 2 * *count : FIRST_CAPACITY) * item_size);
    return *items + (*count)++ * item_size;
}

static void *decode_message(struct decoder *decoder, const ProtobufCMessageDescriptor *type,
                            struct reader reader);

static inline bool set_field(struct decoder *decoder, char *message,
                             const ProtobufCFieldDescriptor *field, const struct value *value)
{
    const size_t size = layouts[field->type].size;
    void *member = message + field->offset;
    if (field->label == PROTOBUF_C_LABEL_REPEATED)
        member = append(decoder->arena, member, (void *)(message + field->quantifier_offset), size);
    if (field->type == PROTOBUF_C_TYPE_MESSAGE)
        return (*(void **)member = decode_message(decoder, field->descriptor, value->bytes));
    if (field->type == PROTOBUF_C_TYPE_STRING)
        *(char **)member = keep(decoder, value->bytes, 1);
    else if (field->type == PROTOBUF_C_TYPE_BYTES)
        *(blob *)member =
            (blob){value->number,
                   value->number ? keep(decoder, value->bytes, alignof(max_align_t)) : NULL};
    else if (size == sizeof(uint64_t))
        *(uint64_t *)member = value->number;
    else
        *(uint32_t *)member =
            field->type == PROTOBUF_C_TYPE_BOOL ? value->number != 0 : (uint32_t)value->number;
    return true;
}

static bool decode_field(struct decoder *decoder, char *message,
                         const ProtobufCFieldDescriptor *field, unsigned wire_type,
                         struct value value)
{
    const struct layout layout = layouts[field->type];
    if (layout.size == 0 || (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF))
        return false;
    if (wire_type == layout.wire_type)
        return set_field(decoder, message, field, &value);
    /* Repeated numbers come as one run. */
    bool is_valid = field->label == PROTOBUF_C_LABEL_REPEATED &&
                    wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
    for (struct reader run = value.bytes; is_valid && run.at < run.end;)
        is_valid = read_value(&run, layout.wire_type, &value) &&
                   set_field(decoder, message, field, &value);
    return is_valid;
}

static const ProtobufCFieldDescriptor *find_field(const ProtobufCMessageDescriptor *type,
                                                  uint32_t number)
{
    /* Most messages number their fields from 1, without gaps. */
    if (number - 1 < type->n_fields && type->fields[number - 1].id == number)
        return &type->fields[number - 1];
    return protobuf_c_message_descriptor_get_field(type, number);
}

static void *decode_message(struct decoder *decoder, const ProtobufCMessageDescriptor *type,
                            struct reader reader)
{
    if (++decoder->depth > DEPTH_LIMIT)
        return NULL;
    void *message = arena_alloc(decoder->arena, type->sizeof_message);
    type->message_init(message);
    while (reader.at < reader.end) {
        uint64_t tag;
        struct value value = {.bytes = {reader.at, reader.at}};
        if (!read_varint(&reader, &tag) || tag >> 3 == 0 || tag > UINT32_MAX ||
            !read_value(&reader, tag & 7, &value))
            return NULL;
        const ProtobufCFieldDescriptor *field = find_field(type, (uint32_t)tag >> 3);
        if (field && !decode_field(decoder, message, field, tag & 7, value))
            return NULL;
    }
    decoder->depth--;
    return message;
}

void *decode_in_place(struct arena *arena, const ProtobufCMessageDescriptor *type, blob packed,
                      size_t headroom)
{
    if (packed.len == 0)
        return decode_message(&(struct decoder){arena}, type, (struct reader){0});
    return decode_message(&(struct decoder){arena, packed.data - headroom}, type,
                          (struct reader){packed.data, packed.data + packed.len});
}

bool decode_next_field(blob *packed, uint32_t *ret_number, blob *ret)
{
    if (packed->len == 0)
        return false;
    struct reader reader = {packed->data, packed->data + packed->len};
    struct value value = {.bytes = {reader.at, reader.at}};
    uint64_t tag;
    if (!read_varint(&reader, &tag) || !read_value(&reader, tag & 7, &value))
        return false;
    *ret_number = (uint32_t)(tag >> 3);
    *ret = blob_of(value.bytes.at, (size_t)(value.bytes.end - value.bytes.at));
    *packed = blob_of(reader.at, (size_t)(reader.end - reader.at));
    return true;
}
