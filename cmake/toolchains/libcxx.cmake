set(CMAKE_CXX_COMPILER clang++-19)
set(CMAKE_CXX_FLAGS_INIT -stdlib=libc++)
set(CMAKE_PROJECT_tfdsl_INCLUDE ${CMAKE_CURRENT_LIST_DIR}/HostHeaders.cmake)
