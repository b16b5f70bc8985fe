# shellcheck shell=bash disable=SC2154
# The libraries of other systems, for a script that has sourced common.sh. They are put under build/, so
# that the host's stay as they are.

# own_apt FOLDER ARGUMENT...: apt-get with lists of its own, which downloads into FOLDER.
own_apt() {
  mkdir -p "$1/lists/partial"
  (cd "$1" && apt-get -qq -o "Dir::State::Lists=$1/lists" -o "Dir::Cache=$1" -o Dir::State::Status=/dev/null "${@:2}")
}

# unpack_libraries ARCHITECTURE TRIPLET: Debian's builds.
unpack_libraries() {
  local own=$root/build/$1-libraries package
  if [[ ! -d $own/root ]]; then
    local apt=(own_apt "$own" -o "APT::Architecture=$1" -o "APT::Architectures=$1")
    "${apt[@]}" update
    "${apt[@]}" download zlib1g{,-dev} libpng{16-16,-dev} libjpeg62-turbo{,-dev}
    for package in "$own"/*.deb; do dpkg-deb --extract "$package" "$own/draft"; done
    cp -a --remove-destination "$own/draft/lib/$2"/* "$own/draft/usr/lib/$2"
    ln -sf libz.so.1 "$own/draft/usr/lib/$2/libz.so"
    # The cross compiler's C library lacks iconv's tables.
    "${apt[@]}" download libc6
    dpkg-deb --extract "$own"/libc6_*.deb "$own/libc"
    rm "$own"/libc6_*.deb
    mv "$own/draft" "$own/root"
  fi
  export GCONV_PATH=$own/libc/usr/lib/$2/gconv
}

# Unpacks one of Debian's source packages under build/sources.
get_source() {
  local sources=$root/build/sources
  need_packages dpkg-dev make
  mkdir -p "$sources"
  # shellcheck disable=SC2016
  apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Origin: Debian' | sort -u >"$sources/sources.list"
  local apt=(own_apt "$sources" -o "Dir::Etc::SourceList=$sources/sources.list" -o Dir::Etc::SourceParts=/dev/null)
  "${apt[@]}" update
  "${apt[@]}" source "$1"
}

# build_libraries TOOLCHAIN SOURCE_PACKAGE...: static builds.
build_libraries() {
  local prefix=$root/build/$1-libraries package
  for package in "${@:2}"; do
    if [[ -f $prefix/$package.done ]]; then continue; fi
    get_source "$package"
    cmake -S "$root/build/sources/$package"-*/ -B "$prefix/$package" -G Ninja --toolchain "$root/cmake/toolchains/$1.cmake" \
      -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_INSTALL_LIBDIR:PATH=lib -DCMAKE_BUILD_TYPE=Release \
      -D{PNG_{SHARED,EXECUTABLES,TESTS,HARDWARE_OPTIMIZATIONS},ENABLE_SHARED,WITH_{SIMD,TURBOJPEG}}=OFF
    cmake --build "$prefix/$package" --target install
    touch "$prefix/$package.done"
  done
}

# Debian has no iconv for Windows, but GLib's source holds win-iconv, which is one file.
build_windows_iconv() {
  local prefix=$root/build/windows-libraries
  if [[ -f $prefix/lib/libiconv.a ]]; then return; fi
  get_source glib2.0
  mkdir -p "$prefix"/{include,lib}
  x86_64-w64-mingw32-gcc-posix -O2 -c "$root"/build/sources/glib2.0-*/glib/win_iconv.c -o "$prefix/iconv.o"
  echo '#pragma once
#include <cstddef>
using iconv_t = void*;
extern "C" iconv_t iconv_open(const char*, const char*);
extern "C" std::size_t iconv(iconv_t, char**, std::size_t*, char**, std::size_t*);
extern "C" int iconv_close(iconv_t);' >"$prefix/include/iconv.h"
  x86_64-w64-mingw32-ar rcs "$prefix/lib/libiconv.a" "$prefix/iconv.o"
}

# Debian's assembler for Windows allows an object 10 MB of section names, and the tests have more. Its
# g++ has the paths of those tools built in, so only a file of specs can name others.
use_newer_binutils() {
  local prefix=$root/build/binutils
  if [[ ! -d $prefix ]]; then conda_environment "$prefix" 'binutils_impl_win-64>=2.41'; fi
  local tools=$prefix/bin/x86_64-w64-mingw32
  printf '%s\n' '*invoke_as:' '%{!S:-o %|.s |' " $tools-as %(asm_options) %m.s %A }" '' '*linker:' "$tools-ld" >"$prefix/specs"
  export CXXFLAGS="-specs=$prefix/specs"
}

# zlib's CMake project needs a file that Debian leaves out.
build_wasm_zlib() {
  local prefix=$root/build/wasm-libraries
  if [[ -f $prefix/lib/libz.a ]]; then return; fi
  get_source zlib
  (cd "$root"/build/sources/zlib-*/ && CFLAGS="-O2 -pthread" emconfigure ./configure --static --prefix="$prefix" &&
    make install)
}

use_emscripten() {
  export EMSCRIPTEN_PREFIX=$root/build/emscripten
  if [[ ! -x $EMSCRIPTEN_PREFIX/bin/em++ ]]; then conda_environment "$EMSCRIPTEN_PREFIX" emscripten=4.0.9; fi
  # That package comes with a Binaryen which is too old for it.
  export EM_BINARYEN_ROOT=$root/build/binaryen
  if [[ ! -d $EM_BINARYEN_ROOT ]]; then conda_environment "$EM_BINARYEN_ROOT" 'binaryen>=121'; fi
  export PATH=$EMSCRIPTEN_PREFIX/bin:$PATH
}
