#include "server/toolchain.h"

#include <errno.h>
#include <sys/socket.h>
#include <utlist.h>

#include "base/files.h"
#include "base/install.h"
#include "base/log.h"
#include "cache/key.h"
#include "cache/manifest.h"
#include "protocol/endpoint.h"
#include "protocol/frame.h"
#include "protocol/worker_start.h"
#include "server/channel.h"

/* Each holds a vendor's compiler, at 50 to 150 MB. */
enum { IDLE_PARENT_LIMIT = 4 };

struct parent {
    struct arena arena;
    struct toolchain *toolchain; /* NULL once retired */
    struct channel control;
    uv_process_t process;
    unsigned open_handles;
    bool ready;
};

static bool is_gpu_query(const struct toolchain *toolchain)
{
    return toolchain->spec->backend == WIRE__BACKEND__GPU_QUERY;
}

static void set_record(struct toolchain *toolchain, blob record)
{
    struct arena *arena = &toolchain->record_arena;
    arena_release(arena);
    toolchain->record = blob_copy(arena, record);
    const Wire__Compiler *compiler = message_unpack(arena, &wire__compiler__descriptor, record);
    const Wire__Manifest *manifest =
        compiler ? message_unpack(arena, &wire__manifest__descriptor, compiler->manifest) : NULL;
    toolchain->compiler = manifest ? compiler : NULL;
    toolchain->settled = manifest && manifest_is_settled(manifest);
}

void toolchain_remember(struct toolchain *toolchain, blob record)
{
    struct server *server = toolchain->server;
    const bool is_new = !blob_equals(record, toolchain->record);
    set_record(toolchain, record);
    /* Which GPUs are visible depends on the job, so that is not kept beyond this daemon. */
    if (is_new && !is_gpu_query(toolchain))
        storage_save_compiler(&server->storage, server->loop, &toolchain->name, record);
}

static void recall_record(struct toolchain *toolchain)
{
    AUTO_ARENA struct arena arena = {0};
    struct storage *storage = &toolchain->server->storage;
    struct text boot = {.arena = &arena};
    file_read("/proc/sys/kernel/random/boot_id", SIZE_MAX, &boot);
    toolchain->name =
        key_for_toolchain(toolchain->packed, text_string(&boot), endpoint_own_namespace());
    blob record;
    if (storage->reader &&
        storage_check(storage,
                      store_get_compiler(storage->reader, &arena, &toolchain->name, &record)) > 0)
        set_record(toolchain, record);
}

struct toolchain *toolchain_get(struct server *server, blob packed)
{
    struct toolchain *toolchain;
    HASH_FIND(hh, server->toolchains, packed.data, packed.len, toolchain);
    if (toolchain)
        return toolchain;
    toolchain = ARENA_OWNER(struct toolchain);
    toolchain->server = server;
    toolchain->packed = blob_copy(&toolchain->arena, packed);
    toolchain->spec = message_unpack(&toolchain->arena, &wire__toolchain__descriptor, packed);
    if (!toolchain->spec) {
        arena_release_owner(&toolchain->arena);
        return NULL;
    }
    HASH_ADD_KEYPTR(hh, server->toolchains, toolchain->packed.data, packed.len, toolchain);
    recall_record(toolchain);
    return toolchain;
}

/* The parent exits when its socket closes. Its workers finish on their own. */
static void retire(struct toolchain *toolchain)
{
    if (!toolchain->parent)
        return;
    channel_close(&toolchain->parent->control, 0);
    toolchain->parent->toolchain = NULL;
    toolchain->parent = NULL;
}

void toolchain_forget(struct toolchain *toolchain)
{
    toolchain->compiler = NULL;
    if (toolchain_is_warm(toolchain))
        retire(toolchain);
}

void toolchain_kill_parent(struct toolchain *toolchain)
{
    if (!toolchain_is_warm(toolchain))
        return;
    if (uv_is_active((uv_handle_t *)&toolchain->parent->process))
        uv_process_kill(&toolchain->parent->process, SIGKILL);
    retire(toolchain);
}

static void wake_waiters(struct toolchain *toolchain, const Wire__Compiler *outcome)
{
    struct toolchain_waiter *waiters = toolchain->waiters;
    struct toolchain_waiter *waiter;
    struct toolchain_waiter *next;
    toolchain->waiters = NULL;
    DL_FOREACH_SAFE(waiters, waiter, next)
        waiter->on_ready(waiter, outcome);
}

static void on_parent_ready(struct channel *control, blob payload)
{
    struct parent *parent = CONTAINER_OF(control, struct parent, control);
    struct toolchain *toolchain = parent->toolchain;
    AUTO_ARENA struct arena arena = {0};
    const Wire__Compiler *outcome = message_unpack(&arena, &wire__compiler__descriptor, payload);
    toolchain->compiler = NULL;
    if (outcome && !*outcome->failure)
        toolchain_remember(toolchain, payload);
    if (outcome)
        log_line("compiler: %s%s", outcome->description, outcome->failure);
    parent->ready = true;
    if (!toolchain->compiler || is_gpu_query(toolchain))
        retire(toolchain);
    wake_waiters(toolchain, outcome);
}

static void release_handle(struct parent *parent)
{
    if (--parent->open_handles == 0)
        arena_release_owner(&parent->arena);
}

static void on_control_closed(struct channel *control)
{
    struct parent *parent = CONTAINER_OF(control, struct parent, control);
    struct toolchain *toolchain = parent->toolchain;
    if (toolchain) {
        log_problem("lost a warm parent: %s", uv_strerror(control->error));
        retire(toolchain);
        wake_waiters(toolchain, NULL);
    }
    release_handle(parent);
}

static void on_process_closed(uv_handle_t *process)
{
    release_handle(CONTAINER_OF(process, struct parent, process));
}

static void on_parent_exit(uv_process_t *process, int64_t status, int signal_number)
{
    (void)status, (void)signal_number;
    uv_close((uv_handle_t *)process, on_process_closed);
}

static void start_parent(struct toolchain *toolchain)
{
    AUTO_ARENA struct arena arena = {0};
    uv_loop_t *loop = toolchain->server->loop;
    struct parent *parent = toolchain->parent = ARENA_OWNER(struct parent);
    parent->toolchain = toolchain;
    parent->open_handles = 2;
    parent->control = (struct channel){.size_limit = FRAME_SIZE_LIMIT,
                                       .on_message = on_parent_ready,
                                       .on_close = on_control_closed};
    channel_init(&parent->control, loop);

    uv_stdio_container_t descriptors[WORKER_CONTROL_FD + 1] = {
        [WORKER_CONTROL_FD] = {.flags = UV_CREATE_PIPE | UV_READABLE_PIPE | UV_WRITABLE_PIPE,
                               .data.stream = (uv_stream_t *)&parent->control.pipe}};
    char *arguments[] = {(char *)install_path(&arena, INSTALLED_WORKER), NULL};
    const uv_process_options_t options = {.exit_cb = on_parent_exit,
                                          .file = arguments[0],
                                          .args = arguments,
                                          .env = worker_environment(&arena, toolchain->spec),
                                          .stdio_count = COUNT_OF(descriptors),
                                          .stdio = descriptors};
    const int r = uv_spawn(loop, &parent->process, &options);
    if (r < 0) {
        uv_close((uv_handle_t *)&parent->process, on_process_closed);
        channel_close(&parent->control, r);
        return;
    }
    uv_unref((uv_handle_t *)&parent->process);
    Wire__Start start = worker_start_message(&arena, toolchain->packed);
    start.previous = toolchain->record;
    start.precompiled_size = toolchain->server->settings.precompiled_size;
    channel_start(&parent->control);
    channel_send(&parent->control, &start.base);
}

static bool is_idle(const struct toolchain *toolchain)
{
    return toolchain_is_warm(toolchain) && toolchain->flights == 0;
}

static void make_room_for_parent(struct server *server)
{
    struct toolchain *oldest = NULL;
    unsigned idle = 0;
    for (struct toolchain *each = server->toolchains; each; each = each->hh.next) {
        idle += is_idle(each);
        if (is_idle(each) && (!oldest || each->last_used_ms < oldest->last_used_ms))
            oldest = each;
    }
    if (oldest && idle >= IDLE_PARENT_LIMIT)
        retire(oldest);
}

bool toolchain_is_warm(const struct toolchain *toolchain)
{
    return toolchain->parent && toolchain->parent->ready;
}

void toolchain_warm_up(struct toolchain *toolchain, struct toolchain_waiter *waiter)
{
    DL_APPEND(toolchain->waiters, waiter);
    toolchain->last_used_ms = uv_now(toolchain->server->loop);
    if (toolchain->parent)
        return;
    make_room_for_parent(toolchain->server);
    start_parent(toolchain);
}

Wire__Reply toolchain_refusal(const Wire__Compiler *outcome)
{
    Wire__Reply reply = WIRE__REPLY__INIT;
    reply.origin = outcome ? WIRE__ORIGIN__ANSWER : WIRE__ORIGIN__UNAVAILABLE;
    if (outcome) {
        reply.failure = outcome->failure;
        reply.no_compiler = true;
    }
    return reply;
}

int toolchain_hire_worker(struct toolchain *toolchain)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -errno;
    AUTO_CLOSE int ours = ends[0];
    AUTO_CLOSE const int theirs = ends[1];
    int control_fd;
    int r = uv_fileno((uv_handle_t *)&toolchain->parent->control.pipe, &control_fd);
    if (r == 0)
        r = descriptor_send(control_fd, theirs);
    if (r < 0)
        retire(toolchain);
    toolchain->last_used_ms = uv_now(toolchain->server->loop);
    return r < 0 ? r : take_fd(&ours);
}

void toolchains_retire(struct server *server, uint64_t idle_ms)
{
    const uint64_t now = uv_now(server->loop);
    for (struct toolchain *each = server->toolchains; each; each = each->hh.next) {
        if (idle_ms == 0 || (is_idle(each) && now - each->last_used_ms >= idle_ms)) {
            retire(each);
            wake_waiters(each, NULL);
        }
    }
}

void toolchains_free(struct server *server)
{
    struct toolchain *toolchain = server->toolchains;
    HASH_CLEAR(hh, server->toolchains);
    for (struct toolchain *next; toolchain; toolchain = next) {
        next = toolchain->hh.next;
        arena_release(&toolchain->record_arena);
        arena_release_owner(&toolchain->arena);
    }
}
