#include "wrapper/link_inputs.h"

#include <ar.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/files.h"
#include "gcc/table.h"
#include "wrapper/failure.h"

#define THIN_ARCHIVE "!<thin>\n"

struct gathering {
    struct text packed;
    struct table seen; /* the files, which a link often names more than once */
};

static void add_file(struct gathering *gathering, const char *path);

static void add_object(struct gathering *gathering, Elf *object)
{
    size_t names;
    if (elf_getshdrstrndx(object, &names) < 0)
        return;
    GElf_Shdr entry;
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(object, section)) && gelf_getshdr(section, &entry);) {
        const char *name = elf_strptr(object, names, entry.sh_name);
        const Elf_Data *data = name && is_one_of(name, RECORD_SECTION " " RECORD_INTERFACE_SECTION)
                                   ? elf_rawdata(section, NULL)
                                   : NULL;
        if (data && data->d_buf)
            text_add(&gathering->packed, data->d_buf, data->d_size);
    }
}

/* libelf does not know these. After the index comes a list of the members' paths. */
static void add_thin_archive(struct gathering *gathering, const char *path, const char *content,
                             size_t size)
{
    struct arena *arena = gathering->packed.arena;
    for (size_t at = SARMAG, length; at + sizeof(struct ar_hdr) <= size;
         at += length + length % 2) {
        const struct ar_hdr *header = (const struct ar_hdr *)(content + at);
        at += sizeof *header;
        length = strtoul(arena_copy(arena, header->ar_size, sizeof header->ar_size), NULL, 10);
        if (length > size - at)
            return;
        if (!starts_with(header->ar_name, "//"))
            continue;
        string_list members = {0};
        string_split(arena,
                     string_replace(arena, arena_copy(arena, content + at, length), "/\n", "\n"),
                     "\n", &members);
        FOR_EACH(member, members)
            add_file(gathering, **member == '/' ? *member
                                                : arena_printf(arena, "%s/%s",
                                                               path_folder(arena, path), *member));
        return;
    }
}

static void add_file(struct gathering *gathering, const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return;
    const char *identity = arena_printf(gathering->seen.arena, "%ju %ju", (uintmax_t)status.st_dev,
                                        (uintmax_t)status.st_ino);
    AUTO_CLOSE const int fd =
        table_has(&gathering->seen, identity) ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    table_get(&gathering->seen, identity);
    Elf *file = fd >= 0 ? elf_begin(fd, ELF_C_READ_MMAP, NULL) : NULL;
    size_t size = 0;
    const char *content = file ? elf_rawfile(file, &size) : NULL;
    if (content && size >= SARMAG && memcmp(content, THIN_ARCHIVE, SARMAG) == 0)
        add_thin_archive(gathering, path, content, size);
    else if (elf_kind(file) == ELF_K_ELF)
        add_object(gathering, file);
    Elf_Cmd next = elf_kind(file) == ELF_K_AR ? ELF_C_READ_MMAP : ELF_C_NULL;
    for (Elf *member; (member = elf_begin(fd, next, file)); elf_end(member)) {
        add_object(gathering, member);
        next = elf_next(member);
    }
    elf_end(file);
}

static const char *find_library(struct arena *arena, const string_list *folders, const char *name,
                                bool is_static)
{
    FOR_EACH(folder, *folders) {
        const char *archive = *name == ':' ? arena_printf(arena, "%s/%s", *folder, name + 1)
                                           : arena_printf(arena, "%s/lib%s.a", *folder, name);
        const char *shared = arena_printf(arena, "%s/lib%s.so", *folder, name);
        if (!is_static && access(shared, F_OK) == 0)
            return shared;
        if (access(archive, F_OK) == 0)
            return archive;
    }
    return "";
}

/* One source may be in two libraries. */
static void drop_repeats(Offload__File **files, size_t *count)
{
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++) {
        bool is_repeat = false;
        for (size_t j = 0; j < kept; j++)
            is_repeat |= equals(files[i]->name, files[j]->name) &&
                         blob_equals(files[i]->text, files[j]->text);
        if (!is_repeat)
            files[kept++] = files[i];
    }
    *count = kept;
}

Offload__Record *link_inputs_gather(const struct command *link)
{
    struct arena *arena = link->arena;
    struct gathering gathering = {{arena}, {arena}};
    string_list folders = command_values(link, "-L");
    string_split(arena, "/usr/local/lib64 /usr/local/lib", " ",
                 &folders); /* ld's own, which GCC does not name */
    elf_version(EV_CURRENT);
    bool is_static = false;
    FOR_EACH(argument, link->arguments) {
        const char *option = argument->option;
        if (!option)
            add_file(&gathering, argument->value);
        else if (starts_with(option, "-l"))
            add_file(&gathering,
                     find_library(arena, &folders, argument->value ? argument->value : option + 2,
                                  is_static));
        else if (is_one_of(option, "-Bstatic -static -Bdynamic"))
            is_static = !equals(option, "-Bdynamic");
    }
    Offload__Record *record =
        message_unpack(arena, &offload__record__descriptor,
                       blob_of(gathering.packed.data, gathering.packed.length));
    if (!record)
        fail(EXIT_FAILURE,
             "an object's " RECORD_SECTION " section is damaged; compile the objects again");
    drop_repeats(record->sources, &record->n_sources);
    drop_repeats(record->headers, &record->n_headers);
    return record;
}
