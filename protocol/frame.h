/* A frame is a header and one packed message. An empty frame is a heartbeat. */
#pragma once

#include "protocol/message.h"

enum {
    PROTOCOL_VERSION = 4,
    HEARTBEAT_INTERVAL_MS = 300,
    /* A daemon that sends nothing for this long is taken to be frozen. */
    SILENCE_LIMIT_MS = 1700,
    REQUEST_SIZE_LIMIT = 256 << 20,
    JOB_SIZE_LIMIT = 255 << 20,
    FRAME_SIZE_LIMIT = 1 << 30,
    /* Where accd-worker finds the socket to whoever started it. */
    WORKER_CONTROL_FD = 3,
};

/* The same in every version, so that any two can tell that they differ. */
struct frame_header {
    char magic[4];
    uint32_t version;
    uint32_t size;
};

struct frame_header frame_header_for(size_t size);
/* 0, -EBADMSG, -EPROTONOSUPPORT for another version, or -EMSGSIZE. */
int frame_header_check(const struct frame_header *header);

/* Blocking transfers, which return 0 or a negative errno. With `patience_ms` above 0 they give
 * -ETIMEDOUT after that long without progress; the socket must have been through
 * frame_allow_timeouts. */
int frame_allow_timeouts(int fd);
int frame_send(int fd, blob payload, int patience_ms);
/* One frame of messages that read as one; the list ends with NULL. They are packed as they are
 * sent, so a large one is never in memory twice. */
int frame_send_messages(struct arena *arena, int fd, const ProtobufCMessage *const *messages,
                        int patience_ms);
/* Skips heartbeats. The peer must send nothing after the message until it is asked again. */
int frame_receive(struct arena *arena, int fd, const ProtobufCMessageDescriptor *type,
                  int patience_ms, void *ret_message);

/* Asked about ten times a second while a peer is silent. */
struct cancellation {
    bool (*is_requested)(void *context);
    void *context;
};

/* frame_receive, which also ends in -ECANCELED. */
int frame_receive_unless(struct cancellation cancellation, struct arena *arena, int fd,
                         const ProtobufCMessageDescriptor *type, int patience_ms,
                         void *ret_message);

/* Passes a descriptor over a Unix socket. Receiving returns it, or a negative errno. */
int descriptor_send(int socket_fd, int fd);
int descriptor_receive(int socket_fd);
