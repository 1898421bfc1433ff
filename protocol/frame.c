#include "protocol/frame.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "base/text.h"
#include "protocol/decode.h"

/* One read is enough for a small reply. */
enum { READ_AHEAD = 16 * 1024, SEND_BUFFER_SIZE = 64 * 1024, WAKE_INTERVAL_MS = 100 };

struct frame_header frame_header_for(size_t size)
{
    return (struct frame_header){{'a', 'c', 'c', 'd'}, PROTOCOL_VERSION, (uint32_t)size};
}

int frame_header_check(const struct frame_header *header)
{
    if (memcmp(header->magic, frame_header_for(0).magic, sizeof header->magic) != 0)
        return -EBADMSG;
    if (header->version != PROTOCOL_VERSION)
        return -EPROTONOSUPPORT;
    return header->size > FRAME_SIZE_LIMIT ? -EMSGSIZE : 0;
}

int frame_allow_timeouts(int fd)
{
    const struct timeval wake = {.tv_usec = WAKE_INTERVAL_MS * 1000L};
    if (setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &wake, sizeof wake) < 0 ||
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &wake, sizeof wake) < 0)
        return -errno;
    return 0;
}

/* Measures silence across signals. Time during which this process was itself stopped, as a
 * suspended job is together with its daemon, counts as one wake-up only. */
struct patience {
    int limit_ms;
    int64_t waited_ms;
    int64_t last_wake_ms;
    struct cancellation cancellation;
};

static struct patience patience_start(int limit_ms)
{
    return (struct patience){limit_ms, 0, monotonic_ms()};
}

/* Judges one send or receive: 0 to go on, or the error. */
static int after_transfer(struct patience *patience, ssize_t moved)
{
    if (moved == 0)
        return -ECONNRESET;
    if (moved < 0 && errno != EINTR && errno != EAGAIN)
        return -errno;
    if (moved < 0 && patience->cancellation.is_requested &&
        patience->cancellation.is_requested(patience->cancellation.context))
        return -ECANCELED;
    const int64_t now = monotonic_ms();
    const int64_t slept = now - patience->last_wake_ms;
    patience->last_wake_ms = now;
    patience->waited_ms += slept < 2L * WAKE_INTERVAL_MS ? slept : WAKE_INTERVAL_MS;
    if (moved > 0)
        patience->waited_ms = 0;
    return patience->limit_ms > 0 && patience->waited_ms >= patience->limit_ms ? -ETIMEDOUT : 0;
}

static int send_both(int fd, blob first, blob second, struct patience *patience)
{
    struct iovec parts[] = {{first.data, first.len}, {second.data, second.len}};
    while (parts[0].iov_len + parts[1].iov_len > 0) {
        const struct msghdr message = {.msg_iov = parts, .msg_iovlen = COUNT_OF(parts)};
        ssize_t sent = sendmsg(fd, &message, MSG_NOSIGNAL);
        const int r = after_transfer(patience, sent);
        if (r < 0)
            return r;
        for (size_t i = 0; i < COUNT_OF(parts) && sent > 0; i++) {
            const size_t done = (size_t)sent < parts[i].iov_len ? (size_t)sent : parts[i].iov_len;
            parts[i] = (struct iovec){(char *)parts[i].iov_base + done, parts[i].iov_len - done};
            sent -= (ssize_t)done;
        }
    }
    return 0;
}

int frame_send(int fd, blob payload, int patience_ms)
{
    if (payload.len > FRAME_SIZE_LIMIT)
        return -EMSGSIZE;
    const struct frame_header header = frame_header_for(payload.len);
    struct patience patience = patience_start(patience_ms);
    return send_both(fd, blob_of(&header, sizeof header), payload, &patience);
}

/* Gathers small pieces, and sends them along with the first that does not fit. */
struct sender {
    ProtobufCBuffer base;
    int fd;
    struct patience patience;
    blob gathered;
    int error;
};

static void send_piece(ProtobufCBuffer *buffer, size_t size, const uint8_t *piece)
{
    struct sender *sender = CONTAINER_OF(buffer, struct sender, base);
    if (size == 0 || sender->error < 0)
        return;
    if (size <= SEND_BUFFER_SIZE - sender->gathered.len) {
        memcpy(sender->gathered.data + sender->gathered.len, piece, size);
        sender->gathered.len += size;
        return;
    }
    sender->error =
        send_both(sender->fd, sender->gathered, blob_of(piece, size), &sender->patience);
    sender->gathered.len = 0;
}

int frame_send_messages(struct arena *arena, int fd, const ProtobufCMessage *const *messages,
                        int patience_ms)
{
    size_t size = 0;
    for (const ProtobufCMessage *const *message = messages; *message; message++)
        size += protobuf_c_message_get_packed_size(*message);
    if (size > FRAME_SIZE_LIMIT)
        return -EMSGSIZE;
    const struct frame_header header = frame_header_for(size);
    size += sizeof header;
    struct sender sender = {{send_piece}, fd, patience_start(patience_ms)};
    sender.gathered.data = arena_alloc(arena, size < SEND_BUFFER_SIZE ? size : SEND_BUFFER_SIZE);
    send_piece(&sender.base, sizeof header, (const uint8_t *)&header);
    for (const ProtobufCMessage *const *message = messages; *message; message++)
        protobuf_c_message_pack_to_buffer(*message, &sender.base);
    return sender.error < 0 ? sender.error
                            : send_both(fd, sender.gathered, blob_of(NULL, 0), &sender.patience);
}

static int fill(int fd, struct text *received, size_t wanted, struct patience *patience)
{
    while (received->length < wanted) {
        const size_t room = wanted - received->length + READ_AHEAD;
        const ssize_t got = recv(fd, text_reserve(received, room), room, 0);
        const int r = after_transfer(patience, got);
        if (r < 0)
            return r;
        text_commit(received, got > 0 ? (size_t)got : 0);
    }
    return 0;
}

int frame_receive(struct arena *arena, int fd, const ProtobufCMessageDescriptor *type,
                  int patience_ms, void *ret_message)
{
    return frame_receive_unless((struct cancellation){0}, arena, fd, type, patience_ms,
                                ret_message);
}

int frame_receive_unless(struct cancellation cancellation, struct arena *arena, int fd,
                         const ProtobufCMessageDescriptor *type, int patience_ms, void *ret_message)
{
    struct text received = {.arena = arena};
    struct patience patience = patience_start(patience_ms);
    patience.cancellation = cancellation;
    struct frame_header header = {0};
    text_reserve(&received, DECODE_HEADROOM + sizeof header + READ_AHEAD);
    text_commit(&received, DECODE_HEADROOM);
    size_t start = DECODE_HEADROOM;
    while (header.size == 0) {
        int r = fill(fd, &received, start + sizeof header, &patience);
        if (r < 0)
            return r;
        memcpy(&header, received.data + start, sizeof header);
        start += sizeof header;
        if ((r = frame_header_check(&header)) < 0)
            return r;
    }
    const int r = fill(fd, &received, start + header.size, &patience);
    if (r < 0)
        return r;
    void *message =
        decode_in_place(arena, type, blob_of(received.data + start, header.size), start);
    if (!message)
        return -EBADMSG;
    memcpy(ret_message, &message, sizeof message);
    return 0;
}

struct parcel {
    char byte;
    struct iovec part;
    struct msghdr message;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static struct msghdr *parcel_prepare(struct parcel *parcel)
{
    *parcel = (struct parcel){.part = {&parcel->byte, 1},
                              .message = {.msg_iov = &parcel->part,
                                          .msg_iovlen = 1,
                                          .msg_control = parcel->control,
                                          .msg_controllen = sizeof parcel->control}};
    return &parcel->message;
}

int descriptor_send(int socket_fd, int fd)
{
    struct parcel parcel;
    struct msghdr *message = parcel_prepare(&parcel);
    struct cmsghdr *rights = CMSG_FIRSTHDR(message);
    rights->cmsg_len = CMSG_LEN(sizeof fd);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(rights), &fd, sizeof fd);
    return TEMP_FAILURE_RETRY(sendmsg(socket_fd, message, MSG_NOSIGNAL)) < 0 ? -errno : 0;
}

int descriptor_receive(int socket_fd)
{
    struct parcel parcel;
    struct msghdr *message = parcel_prepare(&parcel);
    const ssize_t got = TEMP_FAILURE_RETRY(recvmsg(socket_fd, message, MSG_CMSG_CLOEXEC));
    if (got <= 0)
        return got < 0 ? -errno : -ECONNRESET;
    const struct cmsghdr *rights = CMSG_FIRSTHDR(message);
    if (!rights || rights->cmsg_type != SCM_RIGHTS)
        return -EBADMSG;
    int fd;
    memcpy(&fd, CMSG_DATA(rights), sizeof fd);
    return fd;
}
