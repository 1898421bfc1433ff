#include "preload/objects.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

#include "base/util.h"

/* A sanitizer's run time calls dlsym before it is ready to check anything. */
__attribute__((no_sanitize("address", "thread", "undefined"))) void *objects_real_dlsym(void)
{
    static void *real;
    void *found = __atomic_load_n(&real, __ATOMIC_RELAXED);
    if (!found)
        __atomic_store_n(&real, found = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34"), __ATOMIC_RELAXED);
    return found;
}

void *objects_dlsym(void *handle, const char *name)
{
    void *(*real)(void *, const char *) = objects_real_dlsym();
    void *found = real(handle, name);
    /* Not a jump: glibc must see this object as the caller, or RTLD_NEXT would start elsewhere. */
    __asm__ volatile("" : "+r"(found));
    return found;
}

struct object_search {
    uintptr_t address;
    unsigned skipped; /* how many objects after the one with the address */
    bool has_passed;
    struct object found;
};

static int visit_object(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct object_search *search = data;
    const uintptr_t page = (uintptr_t)getpagesize();
    search->found = (struct object){info->dlpi_name, info->dlpi_addr};
    for (const ElfW(Phdr) *header = info->dlpi_phdr; header < info->dlpi_phdr + info->dlpi_phnum;
         header++) {
        const uintptr_t start = info->dlpi_addr + header->p_vaddr;
        if (header->p_type != PT_LOAD)
            continue;
        search->has_passed |= search->address - start < header->p_memsz;
        if (!search->found.first_end) {
            search->found.first_start = start / page * page;
            search->found.first_end = (start + header->p_filesz + page - 1) / page * page;
        }
    }
    return search->has_passed && search->skipped-- == 0;
}

static bool find_after(const void *address, unsigned skipped, struct object *ret)
{
    struct object_search search = {(uintptr_t)address, skipped};
    const bool is_found = dl_iterate_phdr(visit_object, &search);
    *ret = search.found;
    return is_found;
}

bool objects_find(const void *address, struct object *ret)
{
    return find_after(address, 0, ret);
}

void *objects_open(const struct object *object)
{
    return dlopen(*object->name ? object->name : NULL, RTLD_LAZY | RTLD_NOLOAD);
}

void *objects_find_next(const void *caller, const char *name)
{
    struct object next;
    for (unsigned skipped = 1; find_after(caller, skipped, &next); skipped++) {
        void *handle = objects_open(&next);
        void *function = handle ? objects_dlsym(handle, name) : NULL;
        struct object owner;
        const bool is_its_own =
            function && objects_find(function, &owner) && owner.base == next.base;
        if (handle)
            dlclose(handle);
        if (is_its_own)
            return function;
    }
    return NULL;
}

struct import_search {
    import_test *matches;
    const void *context;
};

/* NOLINTBEGIN(performance-no-int-to-ptr): ELF has addresses as numbers */
static uintptr_t dynamic_value(const struct dl_phdr_info *info, ElfW(Sxword) tag)
{
    for (const ElfW(Phdr) *header = info->dlpi_phdr; header < info->dlpi_phdr + info->dlpi_phnum;
         header++) {
        const ElfW(Dyn) *entry = (const void *)(info->dlpi_addr + header->p_vaddr);
        for (; header->p_type == PT_DYNAMIC && entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag == tag)
                return entry->d_un.d_val;
    }
    return 0;
}

/* The loader has relocated most addresses, but not the vDSO's. */
static const void *dynamic_entry(const struct dl_phdr_info *info, ElfW(Sxword) tag)
{
    const uintptr_t address = dynamic_value(info, tag);
    return (const void *)(address + (address && address < info->dlpi_addr ? info->dlpi_addr : 0));
}
/* NOLINTEND(performance-no-int-to-ptr) */

static int visit_imports(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    const struct import_search *search = data;
    const ElfW(Sym) *symbols = dynamic_entry(info, DT_SYMTAB);
    const char *names = dynamic_entry(info, DT_STRTAB);
    const ElfW(Versym) *versions = dynamic_entry(info, DT_VERSYM);
    /* The second word of either table bounds the imports: they precede what a GNU table hashes. */
    const uint32_t *hash = dynamic_entry(info, DT_GNU_HASH);
    hash = hash ? hash : dynamic_entry(info, DT_HASH);
    for (uint32_t i = 1; symbols && names && hash && i < hash[1]; i++)
        if (symbols[i].st_shndx == SHN_UNDEF &&
            search->matches(names + symbols[i].st_name, versions && versions[i] > VER_NDX_GLOBAL,
                            search->context))
            return 1;
    return 0;
}

bool objects_import(import_test *matches, const void *context)
{
    return dl_iterate_phdr(visit_imports, &(struct import_search){matches, context});
}

static int read_generation(struct dl_phdr_info *info, size_t size, void *ret)
{
    (void)size;
    *(unsigned long long *)ret = info->dlpi_adds;
    return 1;
}

unsigned long long objects_generation(void)
{
    unsigned long long generation = 0;
    dl_iterate_phdr(read_generation, &generation);
    return generation;
}

struct replacement {
    const char *prefix;
    void *(*replace)(const char *symbol);
    const void *old;
    void *pointer;
};

/* NOLINTBEGIN(performance-no-int-to-ptr): ELF has addresses as numbers */
static void write_pointer(const struct dl_phdr_info *info, void **slot, void *value)
{
    const uintptr_t page_size = (uintptr_t)getpagesize();
    const uintptr_t page = (uintptr_t)slot / page_size * page_size;
    bool is_protected = false;
    for (const ElfW(Phdr) *header = info->dlpi_phdr; header < info->dlpi_phdr + info->dlpi_phnum;
         header++) {
        const uintptr_t start = info->dlpi_addr + header->p_vaddr;
        is_protected |= header->p_type == PT_GNU_RELRO && page + page_size > start &&
                        page + page_size <= start + header->p_memsz;
    }
    if (*slot == value ||
        (is_protected && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) < 0))
        return;
    *slot = value;
    if (is_protected)
        mprotect((void *)page, page_size, PROT_READ);
}

static int visit_slots(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    static const ElfW(Sxword) tables[][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    const struct replacement *replacement = data;
    if (!starts_with(basename(info->dlpi_name), replacement->prefix))
        return 0;
    const ElfW(Sym) *symbols = dynamic_entry(info, DT_SYMTAB);
    const char *names = dynamic_entry(info, DT_STRTAB);
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        const ElfW(Rela) *relocations = dynamic_entry(info, tables[i][0]);
        for (size_t j = 0; j < dynamic_value(info, tables[i][1]) / sizeof *relocations; j++) {
            void *ours =
                replacement->replace(names + symbols[ELF64_R_SYM(relocations[j].r_info)].st_name);
            if (ours)
                write_pointer(info, (void **)(info->dlpi_addr + relocations[j].r_offset), ours);
        }
    }
    return 0;
}

static int visit_variables(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    const struct replacement *replacement = data;
    for (const ElfW(Phdr) *header = info->dlpi_phdr; header < info->dlpi_phdr + info->dlpi_phnum;
         header++) {
        if (header->p_type != PT_LOAD || !(header->p_flags & PF_W) ||
            !starts_with(basename(info->dlpi_name), replacement->prefix))
            continue;
        const uintptr_t start = info->dlpi_addr + header->p_vaddr;
        for (void **slot = (void **)(start & -sizeof *slot);
             (uintptr_t)(slot + 1) <= start + header->p_memsz; slot++)
            if (*slot == replacement->old)
                write_pointer(info, slot, replacement->pointer);
    }
    return 0;
}
/* NOLINTEND(performance-no-int-to-ptr) */

void objects_replace_imports(const char *prefix, void *(*replace)(const char *symbol))
{
    dl_iterate_phdr(visit_slots, &(struct replacement){prefix, replace});
}

void objects_replace_pointers(const char *prefix, const void *old, void *replacement)
{
    if (old)
        dl_iterate_phdr(visit_variables,
                        &(struct replacement){prefix, .old = old, .pointer = replacement});
}
