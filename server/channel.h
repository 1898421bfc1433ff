/* Frames over a libuv stream. */
#pragma once

#include <uv.h>

#include "base/text.h"
#include "protocol/message.h"

struct channel {
    uv_pipe_t pipe;
    size_t size_limit;
    /* `payload` lasts for the call only, unless it is given to channel_take_message. */
    void (*on_message)(struct channel *channel, blob payload);
    /* Called once, from the loop. The channel may then be freed. */
    void (*on_close)(struct channel *channel);
    unsigned silent_ticks; /* for the owner to raise; reset by anything that arrives */
    int error;             /* why it closed */
    struct arena arena;
    struct text partial;
};

/* The callbacks and the limit must be set. The pipe still has to be connected. */
void channel_init(struct channel *channel, uv_loop_t *loop);
void channel_start(struct channel *channel);
/* For on_message: unpacks the payload so that it lasts as long as `arena`, without copying a large
 * one. The payload is used up. NULL if it is malformed. */
void *channel_take_message(struct channel *channel, struct arena *arena,
                           const ProtobufCMessageDescriptor *type, blob payload);
/* A NULL message is a heartbeat. A failure closes the channel. */
void channel_send(struct channel *channel, const ProtobufCMessage *message);
bool channel_has_backlog(const struct channel *channel);
void channel_close(struct channel *channel, int error);
