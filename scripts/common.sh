# shellcheck shell=bash
# Sourced by the other scripts.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
jobs=$(getconf _NPROCESSORS_ONLN)
if command -v nproc >/dev/null; then jobs=$(nproc); fi

# shellcheck disable=SC2034
build_packages=(g++ cmake ninja-build ccache libeigen3-dev libboost-dev libfmt-dev zlib1g-dev
  libpng-dev libjpeg-dev libprotozero-dev nlohmann-json3-dev libdlpack-dev libpcre2-dev libutf8proc-dev
  libsndfile1-dev libsamplerate0-dev)
basic_test_packages=("${build_packages[@]}" catch2 python3 libboost-context-dev)
# shellcheck disable=SC2034
test_packages=("${basic_test_packages[@]}" libopenmpi-dev openmpi-bin)

is_installed() {
  local name=$1
  # Any version of Boost will do, and installing the default one would remove the others.
  if [[ $name == libboost*-dev ]]; then name="${name%-dev}*[0-9]-dev"; fi
  [[ $(dpkg-query -W -f='${Status}\n' "$name" 2>/dev/null) == *'install ok installed'* ]]
}

# Installs those of the named Debian packages that are missing. Other systems are told the names.
need_packages() {
  if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    echo "This system has no apt. If the build fails, install its equivalents of: $*" >&2
    return
  fi
  local name missing=() as_root=()
  for name in "$@"; do
    is_installed "$name" || missing+=("$name")
  done
  if ((${#missing[@]} == 0)); then return; fi

  echo "Installing the missing packages: ${missing[*]}" >&2
  if (($(id -u) != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "There is no sudo. As root, run: apt-get install ${missing[*]}" >&2
      exit 1
    fi
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq >&2 || echo "Some package lists could not be updated." >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# Where there is no CUDA Toolkit, takes its libraries and headers from NVIDIA's Python packages.
need_cuda() {
  local toolkit=${CUDAToolkit_ROOT:-${CUDA_PATH:-${CUDA_HOME:-/usr/local/cuda}}}
  if [[ -f $toolkit/include/nvrtc.h ]]; then return; fi
  local own=$root/build/cuda
  if [[ ! -d $own/nvidia ]]; then
    need_packages python3-venv
    echo "Downloading the CUDA libraries, about 1 GB, to $own" >&2
    python3 -m venv "$own/python"
    "$own/python/bin/pip" install --quiet --disable-pip-version-check --no-deps --target "$own" \
      nvidia-cuda-{runtime,nvrtc,crt,cccl}=='13.0.*' 'nvidia-cublas==13.0.*' \
      'nvidia-cudnn-cu13==9.13.*' 'nvidia-nccl-cu13==2.28.*' >&2
  fi
  export CUDAToolkit_ROOT=$own/nvidia/cu13 CUDNN_ROOT=$own/nvidia/cudnn NCCL_ROOT=$own/nvidia/nccl
}

use_ccache() {
  if command -v ccache >/dev/null; then
    export CMAKE_CXX_COMPILER_LAUNCHER=ccache
    export CCACHE_DEPEND=true
    export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
  fi
}

# configure PRESET [CMAKE_OPTION...]
configure() {
  use_ccache
  (cd "$root" && cmake --preset "$@" --log-level=WARNING >/dev/null)
}

# build CONFIGURE_PRESET BUILD_PRESET. It leaves standard output to the program that follows.
build() {
  configure "$1"
  (cd "$root" && cmake --build --preset "$2" --parallel "$jobs" >&2)
}

# test_preset PRESET [CTEST_ARGUMENT...]
test_preset() {
  configure "$1"
  cmake --build "$root/build/$1" --parallel "$jobs"
  (cd "$root" && ctest --preset "$1" --parallel "$jobs" "${@:2}")
}

# conda_environment FOLDER PACKAGE...: installs those from conda-forge.
conda_environment() {
  local installer
  if ! installer=$(command -v micromamba || command -v mamba || command -v conda); then
    echo "This needs micromamba, mamba or conda on the PATH." >&2
    return 1
  fi
  "$installer" create -y -q -p "$1" --override-channels -c conda-forge "${@:2}" >&2
}

# Prints the folder of a current g++ and current libraries.
forge_environment() {
  local prefix=$root/build/forge
  if [[ ! -x $prefix/bin/x86_64-conda-linux-gnu-g++ ]]; then
    conda_environment "$prefix" gxx_linux-64=16 eigen=5.0.1 fmt=12.2.0 libboost-devel=1.91.0 catch2=3 \
      nlohmann_json zlib libpng libjpeg-turbo dlpack pcre2 libutf8proc libsndfile || return
  fi
  echo "$prefix"
}

# choose ARRAY [NAME...]: keeps only those names in the array, if any are given.
choose() {
  local -n known=$1
  local name
  for name in "${@:2}"; do
    if [[ " ${known[*]} " == *" $name "* ]]; then continue; fi
    echo "usage: $0 [NAME...], each one of: ${known[*]}" >&2
    if [[ $name == -h || $name == --help ]]; then exit 0; fi
    exit 2
  done
  if (($# > 1)); then known=("${@:2}"); fi
}

# run_each COMMAND FOLDER NAME...: runs `COMMAND NAME` for each, with its output in FOLDER/NAME.log. It
# fails at the end if any did.
run_each() {
  local name status failures=0
  for name in "${@:3}"; do
    printf '%-14s ' "$name"
    SECONDS=0
    # Within an `if`, a failing command would not stop the subshell.
    set +e
    (
      set -e
      "$1" "$name"
    ) >"$2/$name.log" 2>&1
    status=$?
    set -e
    if ((status == 0)); then
      echo "passed in $SECONDS s"
    else
      echo "FAILED"
      tail -n 40 "$2/$name.log"
      failures=$((failures + 1))
    fi
  done
  ((failures == 0))
}
