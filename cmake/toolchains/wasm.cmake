# Emscripten and Node, in the conda environment $EMSCRIPTEN_PREFIX, with the libraries that
# scripts/check-matrix builds.

get_filename_component(libraries ${CMAKE_CURRENT_LIST_DIR}/../../build/wasm-libraries ABSOLUTE)
set(CMAKE_FIND_ROOT_PATH ${libraries})
set(CMAKE_CROSSCOMPILING_EMULATOR $ENV{EMSCRIPTEN_PREFIX}/bin/node)
file(GLOB own $ENV{EMSCRIPTEN_PREFIX}/lib/emscripten-*/cmake/Modules/Platform/Emscripten.cmake)
include(${own})

# Eigen has no packets for WebAssembly, so Emscripten translates those of SSE.
set(CMAKE_CXX_FLAGS_INIT "-msimd128 -msse4.1 -fwasm-exceptions -pthread")
set(CMAKE_C_FLAGS_INIT "-fwasm-exceptions -pthread")
set(CMAKE_EXE_LINKER_FLAGS_INIT "-sNODERAWFS -sPROXY_TO_PTHREAD -sEXIT_RUNTIME -sINITIAL_MEMORY=2000MB")
string(APPEND CMAKE_EXE_LINKER_FLAGS_INIT " -sSTACK_SIZE=8MB -sDEFAULT_PTHREAD_STACK_SIZE=8MB -sWASM_BIGINT")
# With its own assertions on, Emscripten 4.0.9 may print a warning after exit has closed standard error,
# and Node then reports a failure.
string(APPEND CMAKE_EXE_LINKER_FLAGS_INIT " -sASSERTIONS=0 -sSTACK_OVERFLOW_CHECK=1")
# libjpeg-turbo would look for this in the JavaScript of a trial program.
set(SIZE_T 4 CACHE STRING "")
set(HAVE_SIZE_T ON CACHE BOOL "")
set(CMAKE_PROJECT_tfdsl_INCLUDE ${CMAKE_CURRENT_LIST_DIR}/HostHeaders.cmake)
