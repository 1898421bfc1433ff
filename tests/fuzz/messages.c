/* The input is a message type, a step, and bytes. They are decoded as one message, and then read
 * as a stream of frames by the client's code and by the daemon's. */
#include <stdlib.h>
#include <sys/socket.h>

#include "base/files.h"
#include "protocol/decode.h"
#include "protocol/frame.h"
#include "server/channel.h"
#include "tests/fuzz/input.h"

/* A stream fits the socket's buffer, and arrives in at most so many pieces. */
enum { STREAM_LIMIT = 1 << 16, PIECE_LIMIT = 32 };

typedef const ProtobufCMessageDescriptor *message_type;
typedef VECTOR(blob) blob_list;

static void drop_unknown_fields(ProtobufCMessage *message)
{
    message->n_unknown_fields = 0;
    for (size_t i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        if (field->type != PROTOBUF_C_TYPE_MESSAGE)
            continue;
        void *member = (char *)message + field->offset;
        const bool is_list = field->label == PROTOBUF_C_LABEL_REPEATED;
        ProtobufCMessage **items = is_list ? *(void **)member : member;
        const size_t count = is_list
                                 ? *(size_t *)(void *)((char *)message + field->quantifier_offset)
                                 : *items != NULL;
        for (size_t j = 0; j < count; j++)
            drop_unknown_fields(items[j]);
    }
}

/* Messages are compared in packed form. A malformed one has no data. */
static blob repack(struct arena *arena, const ProtobufCMessage *message)
{
    return message ? message_pack(arena, message) : blob_of(NULL, 0);
}

static bool is_same(blob a, blob b)
{
    return !a.data == !b.data && blob_equals(a, b);
}

static blob decode(struct arena *arena, message_type type, blob packed, size_t headroom)
{
    uint8_t *buffer = malloc(headroom + packed.len + !packed.len);
    memcpy(buffer + headroom, packed.data, packed.len);
    const blob result = repack(
        arena, decode_in_place(arena, type, blob_of(buffer + headroom, packed.len), headroom));
    free(buffer);
    return result;
}

struct allocator {
    struct arena *arena;
    bool has_freed;
};

static void *allocate(void *allocator, size_t size)
{
    return arena_alloc(((struct allocator *)allocator)->arena, size);
}

static void note_free(void *allocator, void *memory)
{
    (void)memory;
    ((struct allocator *)allocator)->has_freed = true;
}

/* The two may differ on whether to accept what no packer writes, such as an overlong number. They
 * also differ on a message field that comes twice: protobuf-c merges the two, and frees one. */
static void compare_with_protobuf_c(struct arena *arena, message_type type, blob packed,
                                    size_t headroom)
{
    const blob ours = decode(arena, type, packed, headroom);
    struct allocator allocator = {arena};
    ProtobufCMessage *message = protobuf_c_message_unpack(
        type, &(ProtobufCAllocator){allocate, note_free, &allocator}, packed.len, packed.data);
    if (!message)
        return;
    drop_unknown_fields(message);
    const blob theirs = message_pack(arena, message);
    REQUIRE(is_same(decode(arena, type, theirs, headroom), theirs));
    REQUIRE(!ours.data || allocator.has_freed || is_same(ours, theirs));
}

/* What each whole frame decodes to, up to the first bad header. */
static blob_list split(struct arena *arena, message_type type, blob stream, bool *ret_is_huge)
{
    blob_list messages = {0};
    struct frame_header header;
    for (size_t at = 0; stream.len - at >= sizeof header; at += header.size) {
        memcpy(&header, stream.data + at, sizeof header);
        at += sizeof header;
        const bool is_valid = frame_header_check(&header) == 0;
        *ret_is_huge = is_valid && header.size > STREAM_LIMIT;
        if (!is_valid || header.size > stream.len - at)
            break;
        if (header.size > 0)
            PUSH(arena, messages, decode(arena, type, blob_of(stream.data + at, header.size), 0));
    }
    return messages;
}

static void receive_as_client(struct arena *arena, message_type type, blob stream, blob expected)
{
    int ends[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    REQUIRE(fd_write_all(ends[0], stream.data, stream.len) == 0);
    close(ends[0]);
    ProtobufCMessage *message;
    const int r = frame_receive(arena, ends[1], type, 0, &message);
    REQUIRE(is_same(repack(arena, r == 0 ? message : NULL), expected));
    close(ends[1]);
}

struct receiver {
    struct channel channel;
    struct arena *arena;
    message_type type;
    VECTOR(const ProtobufCMessage *) messages;
};

static void on_message(struct channel *channel, blob payload)
{
    struct receiver *receiver = CONTAINER_OF(channel, struct receiver, channel);
    const void *message = channel_take_message(channel, receiver->arena, receiver->type, payload);
    PUSH(receiver->arena, receiver->messages, message);
}

static void on_close(struct channel *channel)
{
    (void)channel;
}

static void receive_as_daemon(struct arena *arena, message_type type, blob stream, size_t step,
                              blob_list expected)
{
    uv_loop_t *loop = uv_default_loop();
    struct receiver receiver = {
        {.size_limit = STREAM_LIMIT, .on_message = on_message, .on_close = on_close}, arena, type};
    int ends[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    channel_init(&receiver.channel, loop);
    REQUIRE(uv_pipe_open(&receiver.channel.pipe, ends[1]) == 0);
    channel_start(&receiver.channel);
    for (size_t at = 0, piece = 1; at < stream.len; at += step, piece++) {
        step = piece < PIECE_LIMIT && step < stream.len - at ? step : stream.len - at;
        if (send(ends[0], stream.data + at, step, MSG_NOSIGNAL) < 0)
            break;
        uv_run(loop, UV_RUN_NOWAIT);
    }
    shutdown(ends[0], SHUT_WR);
    uv_run(loop, UV_RUN_DEFAULT);
    close(ends[0]);
    REQUIRE(receiver.messages.count == expected.count);
    for (size_t i = 0; i < expected.count; i++)
        REQUIRE(is_same(repack(arena, receiver.messages.items[i]), expected.items[i]));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const message_type types[] = {&wire__request__descriptor,  &wire__reply__descriptor,
                                         &wire__result__descriptor,   &wire__manifest__descriptor,
                                         &wire__compiler__descriptor, &wire__start__descriptor,
                                         &wire__job__descriptor};
    AUTO_INPUT struct input input = {data, size};
    struct arena *arena = &input.arena;
    const message_type type = types[input_byte(&input) % COUNT_OF(types)];
    const size_t step = input_byte(&input);
    const blob bytes = input_rest(&input);
    if (bytes.len == 0 || bytes.len > STREAM_LIMIT / 2)
        return 0;
    compare_with_protobuf_c(arena, type, bytes, step);

    /* Whatever has no header of its own gets one, twice over. */
    const struct frame_header header = frame_header_for(bytes.len);
    struct text framed = {.arena = arena};
    for (int i = 0; i < 2; i++) {
        text_add(&framed, &header, sizeof header);
        text_add(&framed, bytes.data, bytes.len);
    }
    const blob stream = *bytes.data == 'a' ? bytes : blob_of(framed.data, framed.length);
    bool is_huge = false;
    const blob_list expected = split(arena, type, stream, &is_huge);
    /* The client sets aside all that a header announces, which is slow under a sanitizer. */
    if (!is_huge)
        receive_as_client(arena, type, stream, expected.count > 0 ? *expected.items : (blob){0});
    receive_as_daemon(arena, type, stream, step + 1, expected);
    return 0;
}
