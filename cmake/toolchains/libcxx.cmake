set(CMAKE_CXX_COMPILER clang++-19)
# The library has no std::jthread without the second flag. Only tests use that.
set(CMAKE_CXX_FLAGS_INIT "-stdlib=libc++ -D_LIBCPP_ENABLE_EXPERIMENTAL")
set(CMAKE_PROJECT_tfdsl_INCLUDE ${CMAKE_CURRENT_LIST_DIR}/HostHeaders.cmake)
