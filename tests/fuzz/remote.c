/* What accd reads for the remote stores. The input is a mode, and then the setting, a file of
 * credentials, a sealed object, or an object's content. */
#include <sys/mman.h>

#include "base/files.h"
#include "remote/entry.h"
#include "remote/seal.h"
#include "remote/secrets.h"
#include "tests/fuzz/input.h"

static void parse_setting(struct input *input)
{
    address_list addresses = {0};
    addresses_parse(&input->arena, input_text(input), &addresses);
    FOR_EACH(address, addresses)
        REQUIRE(address->kind == ADDRESS_FOLDER ? *address->place == '/'
                                                : !strchr(address->shown, '@'));
}

static void read_credentials(struct input *input)
{
    const blob file = input_rest(input);
    AUTO_CLOSE const int fd = memfd_create("credentials", 0);
    REQUIRE(fd_write_all(fd, file.data, file.len) == 0);
    const struct address address = {
        ADDRESS_HTTP, .credentials_file = arena_printf(&input->arena, "/proc/self/fd/%d", fd)};
    struct credentials credentials;
    if (!secrets_load_credentials(&input->arena, &address, &credentials))
        REQUIRE(credentials.token ? !strpbrk(credentials.token, "\r\n")
                                  : credentials.user && credentials.password);
}

static void open_object(struct input *input)
{
    const struct seal seal = seal_from_secret(blob_of("secret", strlen("secret")));
    REQUIRE(!seal_open(&seal, "name", blob_copy(&input->arena, input_rest(input)), &(blob){0}));
}

static void unpack_entry(struct input *input)
{
    entry_unpack(&input->arena, input_rest(input));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const uses[])(struct input *) = {parse_setting, read_credentials, open_object,
                                                   unpack_entry};
    AUTO_INPUT struct input input = {data, size};
    uses[input_byte(&input) % COUNT_OF(uses)](&input);
    return 0;
}
