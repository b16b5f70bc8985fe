# As one file, a program instantiates what its sources share only once. clang-tidy, whose preset has
# no precompiled headers, needs a command for each source. The time of MinGW's assembler grows with the
# square of an object's functions.
if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS AND NOT MINGW)
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
endif()
