# Sourced by the other scripts: installs what they need, and builds. Leaves them in the project's root.
# shellcheck shell=bash
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
toolchains=$PWD/.toolchains

install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "Not Debian or Ubuntu: make sure that you have the equivalents of: $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# unpack_program PROGRAM PACKAGE... takes it from the first package that there is, unless it is on the
# path. Installing these would start a server.
unpack_program() {
    local program=$1 folder=$toolchains/unpacked package
    PATH=$PATH:/usr/sbin:$folder/usr/bin:$folder/usr/sbin
    for package in "${@:2}"; do
        ! command -v "$program" >/dev/null || return 0
        mkdir -p "$folder"
        (cd "$folder" && apt-get download -qq "$package" 2>/dev/null && dpkg -x ./*.deb . && rm ./*.deb) || true
    done
}

# install_from_conda NAME PACKAGE... fills .toolchains/NAME. Fails if there is no conda.
install_from_conda() {
    local prefix=$toolchains/$1 conda
    shift
    [[ $(cat "$prefix/.installed" 2>/dev/null) != "$*" ]] || return 0
    conda=$(type -P micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}" | head -1) || true
    [[ $conda ]] || return 1
    echo "Installing $* into $prefix"
    rm -rf "$prefix"
    "$conda" create -q -y -p "$prefix" --override-channels -c conda-forge "$@" >/dev/null || return 1
    echo "$*" >"$prefix/.installed"
}

install_build_packages() {
    install_packages gcc g++ libc6-dev cmake ninja-build pkg-config libuv1-dev libsqlite3-dev libssl-dev \
        libzstd-dev libprotobuf-c-dev protobuf-c-compiler libjansson-dev uthash-dev \
        libelf-dev libiberty-dev libsystemd-dev libcurl4-openssl-dev
}

# build FOLDER [CMAKE-OPTION...]
build() {
    local folder=$1
    shift
    install_build_packages
    echo "Building in $folder"
    cmake -S . -B "$folder" -G Ninja --log-level=WARNING "$@" >/dev/null
    cmake --build "$folder" >"$folder/build.log" || { cat "$folder/build.log"; return 1; }
}

# has_compiler BUILD-FOLDER ARCH
has_compiler() {
    local status=0
    ACCD_DISABLE=1 "$1/bin/accdctl" compile /dev/null --arch "$2" -o /dev/null 2>/dev/null || status=$?
    ((status != 3))
}

install_gcc_offloading() {
    local version
    version=$(gcc -dumpversion)
    install_packages make gfortran libgomp-plugin-nvptx1 "gcc-${version%%.*}-offload-"{nvptx,amdgcn}
}

install_nvrtc_12() {
    install_from_conda nvrtc-12 cuda-nvrtc=12.9 libnvjitlink=12.9
}

install_nvrtc_13() {
    install_from_conda nvrtc-13 cuda-nvrtc=13.0 libnvjitlink=13.0 cuda-cudart-dev=13.0
}

install_hiprtc() {
    install_from_conda hiprtc hip-runtime-amd=6.3.3
}

install_seaweedfs() {
    install_from_conda seaweedfs seaweedfs=4.18
}

# Where the machine has no hiprtc of its own, gets one if it can.
provide_hiprtc() {
    if ! has_compiler "$1" gfx90a && install_hiprtc; then
        export ACCD_HIPRTC=$toolchains/hiprtc/lib/libhiprtc.so.6
    fi
}
