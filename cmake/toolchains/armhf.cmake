set(CMAKE_SYSTEM_PROCESSOR arm)
set(triplet arm-linux-gnueabihf)
set(architecture armhf)
include(${CMAKE_CURRENT_LIST_DIR}/Debian.cmake)

# g++ would note each argument that version 6 passed differently.
set(CMAKE_CXX_FLAGS_INIT "-mfpu=neon -Wno-psabi -D_FILE_OFFSET_BITS=64")
