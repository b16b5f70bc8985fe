if(NOT TARGET Catch2::Catch2)
  find_package(Catch2 REQUIRED)
endif()
find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_library(test_settings INTERFACE)
target_include_directories(test_settings INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_settings INTERFACE tfdsl_tested tfdsl::io Catch2::Catch2 tfdsl_warnings)
# libc++ 19 has no std::jthread without this.
target_compile_definitions(test_settings INTERFACE _LIBCPP_ENABLE_EXPERIMENTAL)

add_library(test_runner STATIC support/runner.cpp)
target_link_libraries(test_runner PUBLIC test_settings)
add_library(test_main OBJECT support/main.cpp)
target_link_libraries(test_main PUBLIC test_runner)

# The precompiled header that all the programs here share.
add_library(test_header OBJECT support/empty.cpp)
target_link_libraries(test_header PRIVATE test_settings)
target_precompile_headers(test_header PRIVATE support/test.hpp)

add_library(test_slopes OBJECT support/slopes.cpp)
target_link_libraries(test_slopes PRIVATE test_settings)
target_precompile_headers(test_slopes REUSE_FROM test_header)

include(Unity.cmake)

# One program for each folder of the library, one of seeded random cases, one that replaces the
# allocator, and one of the manual's snippets.
set(folders types platform formula storage backend core ops graph autodiff debug optim compile nn data io packed properties)
list(TRANSFORM folders PREPEND unit/)
foreach(folder IN LISTS folders ITEMS system/allocation system/manual)
  cmake_path(GET folder FILENAME suite)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT LINUX)
    list(FILTER sources EXCLUDE REGEX /linux_[a-z]+.cpp)
  endif()
  add_executable(test_${suite} ${sources})
  target_link_libraries(test_${suite} PRIVATE test_main)
  target_precompile_headers(test_${suite} REUSE_FROM test_header)
  add_test(NAME ${suite} COMMAND test_${suite})
endforeach()

target_compile_definitions(test_io PRIVATE TESTS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_definitions(test_packed PRIVATE TESTS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

# It includes the kernels themselves.
add_library(test_stand_ins OBJECT unit/packed/stand_ins/stand_ins.cpp)
target_link_libraries(test_stand_ins PRIVATE tfdsl::tfdsl tfdsl_warnings)
target_compile_options(test_stand_ins PRIVATE -UTFDSL_PRECOMPILED_KERNELS)
target_link_libraries(test_packed PRIVATE test_stand_ins)

# These are programs of their own, since they need more libraries.
foreach(suite IN ITEMS text audio)
  if(TARGET tfdsl::${suite})
    file(GLOB sources CONFIGURE_DEPENDS unit/${suite}/*.cpp)
    add_executable(test_${suite} ${sources})
    target_link_libraries(test_${suite} PRIVATE test_main tfdsl::${suite})
    target_compile_definitions(test_${suite} PRIVATE TESTS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
    target_precompile_headers(test_${suite} REUSE_FROM test_header)
    add_test(NAME ${suite} COMMAND test_${suite})
  endif()
endforeach()

target_link_libraries(test_autodiff PRIVATE test_slopes)
target_link_libraries(test_nn PRIVATE test_slopes)
target_link_libraries(test_properties PRIVATE test_slopes)

if(CMAKE_CROSSCOMPILING_EMULATOR)
  target_compile_definitions(test_settings INTERFACE UNDER_QEMU)
endif()

if(MINGW)
  target_link_libraries(test_ops PRIVATE quadmath)
endif()
if(WIN32)
  add_library(plugin MODULE system/windows/plugin.cpp)
  target_link_libraries(plugin PRIVATE tfdsl_tested tfdsl_warnings)
  set_target_properties(plugin PROPERTIES PREFIX "")
  add_executable(test_windows system/windows/host.cpp)
  target_link_libraries(test_windows PRIVATE test_main)
  add_dependencies(test_windows plugin)
  add_test(NAME windows COMMAND test_windows)
endif()

# What runs on every system.
add_custom_target(portable_tests)
if(NOT CMAKE_CROSSCOMPILING)
  list(APPEND folders allocation)
endif()
foreach(name IN LISTS folders ITEMS text audio windows)
  cmake_path(GET name FILENAME suite)
  if(TARGET test_${suite})
    add_dependencies(portable_tests test_${suite})
    set_tests_properties(${suite} PROPERTIES LABELS portable)
  endif()
endforeach()
add_dependencies(portable_tests conformance)

if(TARGET tfdsl::cuda)
  add_subdirectory(unit/cuda cuda)
endif()
if(TARGET tfdsl::mpi)
  add_subdirectory(unit/distributed distributed)
endif()

if(NOT TFDSL_TEST_HEADER_ONLY)
  add_subdirectory(system/imported imported)
endif()

add_executable(test_implicit_dynamic system/implicit_dynamic/conversion.cpp)
target_link_libraries(test_implicit_dynamic PRIVATE test_main)
add_test(NAME implicit_dynamic COMMAND test_implicit_dynamic)

# It is header-only, so that its flags reach the kernels.
set(TFDSL_FAST_MATH_FLAGS "-O2;-ffast-math" CACHE STRING "The flags of the fast_math tests")
if(TFDSL_TEST_REPEATS)
  file(GLOB sources CONFIGURE_DEPENDS system/fast_math/*.cpp)
  add_executable(test_fast_math ${sources} unit/autodiff/edges.cpp)
  target_link_libraries(test_fast_math PRIVATE test_main)
  target_compile_options(test_fast_math PRIVATE ${TFDSL_FAST_MATH_FLAGS} -UTFDSL_PRECOMPILED_KERNELS
    -UTFDSL_PRECOMPILED_FORMATS)
  target_link_options(test_fast_math PRIVATE ${TFDSL_FAST_MATH_FLAGS})
  add_test(NAME fast_math COMMAND test_fast_math)
endif()

add_executable(test_large system/large/indices.cpp system/large/sums.cpp)
target_link_libraries(test_large PRIVATE test_main)
target_compile_options(test_large PRIVATE -O2)
add_test(NAME large COMMAND test_large)
set_tests_properties(large PROPERTIES LABELS large)

# For scripts/interop.
add_library(interop MODULE EXCLUDE_FROM_ALL reference/interop/files.cpp reference/interop/graphs.cpp)
target_link_libraries(interop PRIVATE tfdsl_tested tfdsl::io tfdsl_warnings)
add_executable(beside_pytorch EXCLUDE_FROM_ALL reference/pytorch/files.cpp reference/pytorch/layers.cpp reference/pytorch/models.cpp)
target_include_directories(beside_pytorch PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(beside_pytorch PRIVATE tfdsl_tested tfdsl::io tfdsl_warnings)
if(TARGET tfdsl::text)
  target_link_libraries(beside_pytorch PRIVATE tfdsl::text)
  add_executable(beside_tokenizers EXCLUDE_FROM_ALL reference/text/answer.cpp)
  target_link_libraries(beside_tokenizers PRIVATE tfdsl_tested tfdsl::text tfdsl_warnings)
endif()

# For scripts/check-onnx.
file(GLOB sources CONFIGURE_DEPENDS reference/onnx/*.cpp)
add_executable(onnx_exports EXCLUDE_FROM_ALL ${sources})
target_include_directories(onnx_exports PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(onnx_exports PRIVATE tfdsl_tested tfdsl::io tfdsl_warnings)

# The published models of the examples, on tiny weights.
add_executable(run_model reference/models/program.cpp)
target_include_directories(run_model PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(run_model PRIVATE tfdsl_tested tfdsl::io tfdsl_warnings)

file(GLOB sources CONFIGURE_DEPENDS reference/op_table/*.cpp)
add_executable(op_table ${sources})
target_link_libraries(op_table PRIVATE test_settings)
target_precompile_headers(op_table REUSE_FROM test_header)
add_test(NAME op_table
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/reference/op_table/table.py $<TARGET_FILE:op_table>)

add_executable(own_names system/own_names/main.cpp)
target_link_libraries(own_names PRIVATE tfdsl_tested tfdsl_warnings)
add_test(NAME own_names COMMAND own_names)

add_executable(debugged system/gdb/debugged.cpp)
target_link_libraries(debugged PRIVATE tfdsl_tested tfdsl_warnings)
target_compile_options(debugged PRIVATE -g)

add_executable(bare system/bare/main.cpp)
target_include_directories(bare PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(bare PRIVATE tfdsl::tfdsl tfdsl_warnings)
target_compile_options(bare PRIVATE -fno-exceptions -fno-rtti -DTFDSL_NO_THREADS -UTFDSL_PRECOMPILED_KERNELS)

# add_python_test(NAME "SCRIPT[;CASE...]" [VARIABLE=VALUE...]), for system/test_SCRIPT.py or a path.
function(add_python_test name cases)
  list(POP_FRONT cases script)
  if(NOT script MATCHES /)
    set(script system/test_${script}.py)
  endif()
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${cases})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${ARGN}" LABELS tools)
endfunction()

add_python_test(layering layering)
add_python_test(snippets manual)
add_python_test(tiny_models reference/models/test_tiny.py PROGRAM=$<TARGET_FILE:run_model>)
add_python_test(bare bare PROGRAM=$<TARGET_FILE:bare>)
add_python_test(gdb_printer gdb_printer PROGRAM=$<TARGET_FILE:debugged>)
add_python_test(conformance_runner conformance_runner PROGRAM=$<TARGET_FILE:conformance>)
if(TARGET tfdsl_kernels_floats_avx512 AND NOT TFDSL_TEST_HEADER_ONLY AND NOT TFDSL_NATIVE)
  add_executable(simd_probe system/instruction_sets/probe.cpp)
  target_link_libraries(simd_probe PRIVATE test_settings)
  target_precompile_headers(simd_probe REUSE_FROM test_header)
  set(programs LIBRARY=$<TARGET_FILE:tfdsl_kernels> UNTREATED=$<TARGET_OBJECTS:tfdsl_kernels_floats_avx512>
    COMPILER=${CMAKE_CXX_COMPILER} PROBE=$<TARGET_FILE:simd_probe> CONFORMANCE=$<TARGET_FILE:conformance>
    PACKED=$<TARGET_FILE:test_packed>)
  add_python_test(instruction_sets "instruction_sets;Symbols;Choice" ${programs})
  find_program(QEMU_X86 qemu-x86_64)
  if(TFDSL_TEST_REPEATS AND QEMU_X86)
    add_python_test(other_processors "instruction_sets;OtherProcessors" ${programs})
    set_tests_properties(other_processors PROPERTIES COST 60)
  endif()
endif()
if(TFDSL_BUILD_EXAMPLES)
  add_python_test(examples examples EXAMPLES=${PROJECT_BINARY_DIR}/examples)
  add_python_test(model_examples model_examples EXAMPLES=${PROJECT_BINARY_DIR}/examples)
  add_python_test(tiny_examples reference/models/test_examples.py EXAMPLES=${PROJECT_BINARY_DIR}/examples)
  set_tests_properties(examples PROPERTIES COST 90)
endif()

add_test(NAME install
  COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/install
    -DCOMPILER=${CMAKE_CXX_COMPILER} "-DPREFIXES=${CMAKE_PREFIX_PATH}"
    -DWITH_TEXT=$<TARGET_EXISTS:tfdsl::text> -DWITH_AUDIO=$<TARGET_EXISTS:tfdsl::audio>
    -DWITH_CUDA=$<TARGET_EXISTS:tfdsl::cuda> -DWITH_MPI=$<TARGET_EXISTS:tfdsl::mpi>
    -P ${CMAKE_CURRENT_SOURCE_DIR}/system/install/check.cmake)
set_tests_properties(install op_table PROPERTIES LABELS tools)

set(include_folders ${PROJECT_SOURCE_DIR}/include)
foreach(library IN ITEMS Eigen3::Eigen Boost::headers fmt::fmt)
  get_target_property(folders ${library} INTERFACE_INCLUDE_DIRECTORIES)
  list(APPEND include_folders ${folders})
endforeach()
list(TRANSFORM include_folders PREPEND --include=)

# The length of a message depends on the compiler's version, so these two are named. g++ takes two
# seconds a mistake, so in a build with clang it checks only the twins and the gallery.
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  set(choice_of_g++-12 --gallery)
endif()
find_program(path_of_g++-12 g++-12)
find_program(path_of_clang++-19 clang++-19)
if(NOT TFDSL_TEST_REPEATS AND path_of_clang++-19)
  set(path_of_g++-12 NOTFOUND)
endif()
foreach(compiler IN ITEMS g++-12 clang++-19)
  add_test(NAME compile_errors_${compiler}
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/system/compile_errors/check.py
      --compiler ${path_of_${compiler}} ${include_folders} ${choice_of_${compiler}})
  set_tests_properties(compile_errors_${compiler} PROPERTIES COST 100 LABELS tools)
  if(NOT path_of_${compiler})
    set_tests_properties(compile_errors_${compiler} PROPERTIES DISABLED ON)
  endif()
endforeach()

add_test(NAME positions
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/system/test_positions.py
    --compiler ${path_of_g++-12} ${include_folders})
set_tests_properties(positions PROPERTIES COST 50 LABELS tools)
if(NOT path_of_g++-12)
  set_tests_properties(positions PROPERTIES DISABLED ON)
endif()

if(TARGET simd_probe AND CMAKE_CXX_COMPILER_ID STREQUAL Clang AND path_of_g++-12)
  list(TRANSFORM include_folders REPLACE "^--include=" -I OUTPUT_VARIABLE folders)
  list(JOIN folders | folders)
  add_python_test(other_compiler "instruction_sets;OtherCompiler" ${programs} OTHER=${path_of_g++-12} FOLDERS=${folders})
endif()

add_test(NAME array_api
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/system/test_array_api.py
    --compiler ${CMAKE_CXX_COMPILER} ${include_folders})
set_tests_properties(array_api PROPERTIES COST 20 LABELS tools)

# Only for clang-tidy: the tests above compile these themselves.
file(GLOB mistakes CONFIGURE_DEPENDS system/compile_errors/*.cpp)
add_library(built_elsewhere OBJECT EXCLUDE_FROM_ALL ${mistakes} system/install/user.cpp
  system/install/libraries/main.cpp system/install/libraries/trainer.cpp system/fuzz/sound.cpp
  system/fuzz/tokenizer.cpp system/fuzz/onnx.cpp)
target_link_libraries(built_elsewhere PRIVATE tfdsl_importer)
