# The toolchain of `scripts/check-matrix aarch64`. Libraries that are only headers are the host's.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)

get_filename_component(arm64 ${CMAKE_CURRENT_LIST_DIR}/../build/arm64/root/usr ABSOLUTE)
set(CMAKE_PREFIX_PATH ${arm64})
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES ${arm64}/include/aarch64-linux-gnu)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L /usr/aarch64-linux-gnu)
file(GLOB Boost_DIR /usr/lib/*/cmake/Boost-*)
file(GLOB boost_headers_DIR /usr/lib/*/cmake/boost_headers-*)
