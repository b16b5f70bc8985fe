# A cross compiler of Debian's for `triplet`, with the libraries that scripts/check-matrix unpacks for
# `architecture`. Libraries that are only headers are the host's.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_CXX_COMPILER ${triplet}-g++)

get_filename_component(unpacked ${CMAKE_CURRENT_LIST_DIR}/../../build/${architecture}-libraries/root/usr ABSOLUTE)
set(CMAKE_PREFIX_PATH ${unpacked})
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES ${unpacked}/include/${triplet})
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-${CMAKE_SYSTEM_PROCESSOR} -L /usr/${triplet})
set(CMAKE_PROJECT_tfdsl_INCLUDE ${CMAKE_CURRENT_LIST_DIR}/HostHeaders.cmake)
