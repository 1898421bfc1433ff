# Sourced by scripts/fuzz: makes each target's first inputs from the project's own programs. The
# target's source says what its input consists of.
# shellcheck shell=bash
project=$PWD
programs=$project/tests/openacc/programs
examples=$project/examples
accd_cc=$project/build/bin/accd-cc

# write_seeds TARGET FOLDER
write_seeds() {
    local corpus=$2
    cd "$(mktemp -d)" || exit
    "seed_$1"
    cd "$project" || exit
}

# seed MODE FILE... joins the files with NULs.
seed() {
    local file
    {
        printf '%b' "\\x$(printf %x "$1")"
        cat "$2"
        for file in "${@:3}"; do
            printf '\0'
            cat "$file"
        done
    } >joined
    mv joined "$corpus/$(sha1sum <joined | cut -c -40)"
}

seed_directives() {
    local source use is_c
    # The system's headers would make every input slow.
    mkdir -p empty/accd
    grep -rhoP '#include <\K[\w.]+(?=>)' "$programs" "$examples" | (cd empty && xargs touch)
    cp "$project/backends/include/accd/kernel.h" empty/accd
    for source in "$programs"/*.{c,cpp,cu} "$examples"/normalize.c "$examples"/nbody/nbody.c \
        "$examples"/portable/shade.c "$project"/tests/fuzz/variants.seed; do
        gcc -E -w -x c++ -DACCD_DEVICE_ARCH=900 -nostdinc -Iempty -I"$programs/include" "$source" >text
        [[ $source == *.c ]] && is_c=1 || is_c=0
        for use in 0 1 2 3 4; do
            seed $((use << 3 | is_c)) text
        done
        seed $((2 | is_c)) text "$programs/targets.cu"
        seed $((2 << 3 | 2 | is_c)) text text
    done
}

seed_fortran() {
    local source
    for source in "$programs"/{fixed.f,procedures.F90,user.F90} "$examples"/nbody/nbody.F90; do
        gfortran -cpp -E -P -DSCALE=2 "$source" >text
        gfortran -fsyntax-only -fdump-fortran-original -DSCALE=2 "$source" |
            awk '/symtree:|Namespace:/ { is_built_in = $2 ~ /^.(acc_|[cC]_|__)/ } !is_built_in' >dump
        if [[ $source == *.f ]]; then seed 1 text dump; else seed 0 text dump; fi
    done
}

# seed_link MODE OFFLOAD-TARGET SOURCE...
seed_link() {
    local source options=(-O2 -fopenacc "-foffload=$2" -fPIC)
    rm -f ./*
    for source in "${@:3}"; do
        "$accd_cc" gcc "${options[@]}" -I"$programs/include" -DSCALE=2 -c "$programs/$source"
        objcopy --dump-section .accd=section "${source%.*}.o"
        cat section >>record
    done
    # Without accd-cc the link fails, but only after lto1 has written what accd-cc would read.
    gcc "${options[@]}" -shared -save-temps "-foffload-options=-fdump-tree-oaccdevlow=$PWD/dump" \
        ./*.o -o linked 2>/dev/null || true
    local assembly=(./*.mkoffload*.s)
    seed "$1" "${assembly[0]}" dump record
    (($1 == 1)) || seed 2 "${assembly[0]}" /dev/null record
}

seed_assembly() {
    seed_link 0 nvptx-none statics.c more_targets.cu
    seed_link 0 nvptx-none fixed.f fortran_targets.cu
    seed_link 0 nvptx-none overloads.cpp overloaded_targets.cu
    seed_link 1 amdgcn-amdhsa fixed.f
    seed_link 1 amdgcn-amdhsa statics.c
}

# encode TYPE TEXT
encode() {
    protoc-c -I"$project" "--encode=wire.$1" "$project/protocol/wire.proto" <<<"$2"
}

manifest='inputs { path: "a" digest: "a" stamp { size: 1 } } inputs { kind: LISTING path: "accd" }
          inputs { kind: ABSENT path: "." names: "b" } absent_beside_program: "b"'

seed_messages() {
    { printf '\7' && encode Job 'sources { name: "a.c" text: "int a;" } options: "-O"'; } >message
    seed 6 message
    { printf '\7' && encode Manifest "$manifest"; } >message
    seed 3 message
}

seed_stored() {
    echo -n gfx90a:xnack- >arch
    printf '[accd]\nmax_size = 1.5G\n  time_limit: 2 min ; long\ndisable = no\nlog = ~/a\n' >settings
    seed 0 arch settings
    encode Manifest "$manifest" >message
    seed 1 message
    seed 2 arch
}

seed_bundle() {
    local frame='\050\265\057\375\040\000\001\000\000' # of nothing
    protoc-c -I"$project" --encode=stored.Entry "$project/protocol/stored.proto" >entry \
        <<<"key: '$(printf %032d 0)' manifest: '$frame' result: '$frame' recipe: '$frame' name: 'k.c'"
    printf '\2\1a\3\0\1%b' "\\x$(printf %x "$(wc -c <entry)")" | cat - entry >records
    seed 1 records
    seed 2 records
    printf 'accd bundle\n\1\0\0\0' >start
    seed 0 start
    encode Manifest "$manifest" >message
    seed 3 message
}

seed_remote() {
    echo -n '/a b, ~/c https://u:p@h/a|read-only|ca-file=/c s3://b/p|region=r|endpoint=http://h' >stores
    seed 0 stores
    printf '\357\273\277[default]\r\nuser = a\npassword=b\n# c\n[other]\ntoken = d\n' >credentials
    seed 1 credentials
    printf 'accdenc1%060d' 0 >object
    seed 2 object
    printf '\050\265\057\375\040\002\021\000\000\030\007' >entry
    seed 3 entry
}
