#include "server/channel.h"

#include <errno.h>
#include <stdlib.h>

#include "protocol/decode.h"
#include "protocol/frame.h"

struct outgoing {
    uv_write_t request;
    struct frame_header header;
    uint8_t payload[]; /* with no gap, so that the two are one buffer */
};

static uv_stream_t *stream_of(struct channel *channel)
{
    return (uv_stream_t *)&channel->pipe;
}

void channel_init(struct channel *channel, uv_loop_t *loop)
{
    uv_pipe_init(loop, &channel->pipe, 0);
    channel->pipe.data = channel;
    channel->partial = (struct text){.arena = &channel->arena};
}

static void on_closed(uv_handle_t *handle)
{
    struct channel *channel = handle->data;
    arena_release(&channel->arena);
    channel->on_close(channel);
}

void channel_close(struct channel *channel, int error)
{
    if (uv_is_closing((uv_handle_t *)&channel->pipe))
        return;
    channel->error = error;
    uv_close((uv_handle_t *)&channel->pipe, on_closed);
}

static void on_written(uv_write_t *request, int status)
{
    if (status < 0)
        channel_close(request->handle->data, status);
    free(CONTAINER_OF(request, struct outgoing, request));
}

/* Takes over `out`. Most frames fit the socket at once, and a queued write would cost each of them
 * a further system call. */
static int write_frame(struct channel *channel, struct outgoing *out)
{
    uv_buf_t rest = uv_buf_init((char *)&out->header, sizeof out->header + out->header.size);
    const int sent = uv_try_write(stream_of(channel), &rest, 1);
    if (sent > 0)
        rest = uv_buf_init(rest.base + sent, (unsigned)rest.len - (unsigned)sent);
    const int r =
        rest.len > 0 ? uv_write(&out->request, stream_of(channel), &rest, 1, on_written) : 0;
    if (rest.len == 0 || r < 0)
        free(out);
    return r;
}

void channel_send(struct channel *channel, const ProtobufCMessage *message)
{
    const size_t size = message ? protobuf_c_message_get_packed_size(message) : 0;
    struct outgoing *out = size <= FRAME_SIZE_LIMIT ? malloc(sizeof *out + size) : NULL;
    if (out)
        out->header = frame_header_for(size);
    if (out && message)
        protobuf_c_message_pack(message, out->payload);
    const int r = out ? write_frame(channel, out) : -ENOMEM;
    if (r < 0)
        channel_close(channel, r);
}

bool channel_has_backlog(const struct channel *channel)
{
    return uv_stream_get_write_queue_size((const uv_stream_t *)&channel->pipe) > 0;
}

/* Delivers every whole frame, and returns how many bytes that used. */
static size_t deliver(struct channel *channel, const char *data, size_t size)
{
    struct frame_header header;
    size_t used = 0;
    while (size - used >= sizeof header && !uv_is_closing((uv_handle_t *)&channel->pipe)) {
        memcpy(&header, data + used, sizeof header);
        int r = frame_header_check(&header);
        if (r == 0 && header.size > channel->size_limit)
            r = -EMSGSIZE;
        if (r == -EPROTONOSUPPORT)
            channel_send(channel, NULL); /* its header tells the peer our version */
        if (r < 0)
            channel_close(channel, r);
        if (r < 0 || size - used - sizeof header < header.size)
            break;
        if (header.size > 0)
            channel->on_message(channel, blob_of(data + used + sizeof header, header.size));
        used += sizeof header + header.size;
    }
    return used;
}

void *channel_take_message(struct channel *channel, struct arena *arena,
                           const ProtobufCMessageDescriptor *type, blob payload)
{
    const size_t header_size = sizeof(struct frame_header);
    if (channel->partial.length == header_size + payload.len &&
        (char *)payload.data == channel->partial.data + header_size)
        arena_adopt(arena, &channel->arena);
    else
        payload.data =
            (uint8_t *)arena_copy(arena, payload.data - header_size, header_size + payload.len) +
            header_size;
    return decode_in_place(arena, type, payload, header_size);
}

/* How much of a begun frame is still to come, or 0 if that is not known. */
static size_t bytes_missing(const struct text *partial)
{
    struct frame_header header;
    if (partial->length < sizeof header)
        return 0;
    memcpy(&header, partial->data, sizeof header);
    return sizeof header + header.size - partial->length;
}

/* One buffer serves every connection, so an idle one holds no memory. */
static char shared_buffer[64 * 1024];

/* The rest of a long frame goes straight to where it will stay. */
static void lend_buffer(uv_handle_t *handle, size_t suggested, uv_buf_t *ret)
{
    (void)suggested;
    struct channel *channel = handle->data;
    const size_t missing = bytes_missing(&channel->partial);
    *ret = missing > 0 ? uv_buf_init(text_reserve(&channel->partial, missing), (unsigned)missing)
                       : uv_buf_init(shared_buffer, sizeof shared_buffer);
}

static void on_read(uv_stream_t *stream, ssize_t got, const uv_buf_t *buffer)
{
    struct channel *channel = stream->data;
    struct text *partial = &channel->partial;
    if (got < 0) {
        channel_close(channel, (int)got);
        return;
    }
    channel->silent_ticks = 0;
    const bool continues = partial->length > 0;
    if (buffer->base != shared_buffer)
        text_commit(partial, (size_t)got);
    else if (continues)
        text_add(partial, buffer->base, (size_t)got);
    const char *data = continues ? partial->data : buffer->base;
    const size_t size = continues ? partial->length : (size_t)got;
    const size_t used = deliver(channel, data, size);
    if (continues && used == 0)
        return;
    AUTO_ARENA struct arena previous = channel->arena;
    channel->arena = (struct arena){0};
    *partial = (struct text){.arena = &channel->arena};
    if (used < size)
        text_add(partial, data + used, size - used);
}

void channel_start(struct channel *channel)
{
    const int r = uv_read_start(stream_of(channel), lend_buffer, on_read);
    if (r < 0)
        channel_close(channel, r);
}
