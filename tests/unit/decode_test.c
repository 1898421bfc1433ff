/* Decoding in place, against protobuf-c's own unpacking. */
#include <stdalign.h>

#include "protocol/decode.h"
#include "tests/support/random.h"
#include "tests/support/sandbox.h"

SANDBOX_SUITE(decode);

static const ProtobufCMessageDescriptor *const types[] = {
    &wire__request__descriptor,  &wire__reply__descriptor,    &wire__result__descriptor,
    &wire__manifest__descriptor, &wire__compiler__descriptor, &wire__start__descriptor,
    &wire__job__descriptor};

static void *random_message(struct random *random, const ProtobufCMessageDescriptor *type,
                            int depth);

static size_t member_size(const ProtobufCFieldDescriptor *field)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_BYTES:
        return sizeof(blob);
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_MESSAGE:
        return sizeof(void *);
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
    case PROTOBUF_C_TYPE_SFIXED64:
        return sizeof(uint64_t);
    default:
        return sizeof(uint32_t);
    }
}

static char *random_text(struct random *random, size_t size)
{
    char *text = arena_zeroed(&test_arena, size + 1);
    for (size_t i = 0; i < size; i++)
        text[i] = (char)(1 + random_below(random, 255));
    return text;
}

static void fill_member(struct random *random, const ProtobufCFieldDescriptor *field, void *member,
                        int depth)
{
    static const size_t limits[] = {2, 20, 20, 300, 10000};
    const size_t size = random_below(random, PICK(random, limits));
    if (field->type == PROTOBUF_C_TYPE_MESSAGE)
        *(void **)member = random_message(random, field->descriptor, depth + 1);
    else if (field->type == PROTOBUF_C_TYPE_STRING)
        *(char **)member = random_text(random, size);
    else if (field->type == PROTOBUF_C_TYPE_BYTES)
        *(blob *)member = blob_of(random_text(random, size), size);
    else
        memcpy(member, random_text(random, sizeof(uint64_t)),
               1 + random_below(random, member_size(field)));
}

static void *random_message(struct random *random, const ProtobufCMessageDescriptor *type,
                            int depth)
{
    char *message = arena_alloc(&test_arena, type->sizeof_message);
    protobuf_c_message_init(type, message);
    for (size_t i = 0; i < type->n_fields && depth < 4; i++) {
        const ProtobufCFieldDescriptor *field = &type->fields[i];
        char *members = message + field->offset;
        size_t count = random_below(random, 2);
        if (field->label == PROTOBUF_C_LABEL_REPEATED) {
            count = *(size_t *)(void *)(message + field->quantifier_offset) =
                random_below(random, 10);
            members = *(char **)(void *)members =
                arena_zeroed(&test_arena, count * member_size(field));
        }
        for (size_t j = 0; j < count; j++)
            fill_member(random, field, members + j * member_size(field), depth);
    }
    return message;
}

/* The buffer ends with the message, so that a sanitizer sees any step beyond it. */
static blob decoded_and_packed(const ProtobufCMessageDescriptor *type, blob packed, size_t headroom)
{
    uint8_t *buffer = malloc(headroom + packed.len + !packed.len);
    memcpy(buffer + headroom, packed.data, packed.len);
    const ProtobufCMessage *message =
        decode_in_place(&test_arena, type, blob_of(buffer + headroom, packed.len), headroom);
    const blob again = message ? message_pack(&test_arena, message) : blob_of(NULL, 0);
    free(buffer);
    return again;
}

Test(decode, every_field_of_the_protocol_survives)
{
    struct random random = {{1}};
    for (int round = 0; round < 700; round++) {
        const ProtobufCMessageDescriptor *type = PICK(&random, types);
        const blob packed = message_pack(&test_arena, random_message(&random, type, 0));
        const blob again = decoded_and_packed(type, packed, random_below(&random, 40));
        cr_assert(again.data && blob_equals(again, packed), "a %s in round %d", type->name, round);
    }
}

Test(decode, a_cut_message_is_judged_as_protobuf_c_does_and_a_damaged_one_is_safe)
{
    struct random random = {{2}};
    for (int round = 0; round < 1500; round++) {
        const ProtobufCMessageDescriptor *type = PICK(&random, types);
        const blob packed = message_pack(&test_arena, random_message(&random, type, 2));
        const blob cut = blob_of(packed.data, random_below(&random, packed.len + 1));
        cr_assert_eq(!decoded_and_packed(type, cut, 0).data,
                     !message_unpack(&test_arena, type, cut));
        for (int i = 0; i < 4 && packed.len > 0; i++)
            packed.data[random_below(&random, packed.len < 40 ? packed.len : 40)] =
                (uint8_t)random_below(&random, 256);
        decoded_and_packed(type, packed, 0);
    }
}

/* Drivers read a module as ELF structures, or as a string. */
Test(decode, a_module_is_aligned_and_terminated_without_a_copy)
{
    Wire__Result result = WIRE__RESULT__INIT;
    result.succeeded = true;
    result.module = blob_of(format("%50000d", 1), 50000);
    result.log = "a log";
    const blob packed = message_pack(&test_arena, &result.base);
    for (size_t offset = 0; offset < 2 * alignof(max_align_t); offset++) {
        uint8_t *start = (uint8_t *)arena_alloc(&test_arena, offset + packed.len) + offset;
        memcpy(start, packed.data, packed.len);
        const Wire__Result *decoded =
            decode_in_place(&test_arena, &wire__result__descriptor, blob_of(start, packed.len), 0);
        cr_assert_eq((uintptr_t)decoded->module.data % alignof(max_align_t), 0);
        cr_assert_str_eq(blob_string(decoded->module), blob_string(result.module));
        cr_assert_str_eq(decoded->log, result.log);
        cr_expect(offset > 0 || decoded->module.data == start);
    }
}

Test(decode, unknown_fields_are_skipped)
{
    uint8_t unknown[] = "\xf8\x7f\x01\xfa\x7f\x01x\x08\x01";
    const Wire__Result *result = decode_in_place(&test_arena, &wire__result__descriptor,
                                                 blob_of(unknown, sizeof unknown - 1), 0);
    cr_expect(result && result->succeeded);
}
