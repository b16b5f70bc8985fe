# A user's project: the programs of the release in the folder RELEASE, on today's tfdsl.
# scripts/check-releases runs it.
cmake_minimum_required(VERSION 3.25)
project(released LANGUAGES CXX)

set(TFDSL_PRECOMPILED_KERNELS ON)
# With the flags of the tests' build, the library's objects come from ccache.
block()
  string(APPEND CMAKE_CXX_FLAGS " -DNDEBUG")
  set(CMAKE_CXX_EXTENSIONS OFF)
  add_subdirectory(../../.. tfdsl)
endblock()
if(NOT TARGET tfdsl::cuda OR NOT TARGET tfdsl::mpi)
  message(FATAL_ERROR "The released programs need CUDA's libraries and MPI")
endif()
find_package(Catch2 REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
enable_testing()

set(tests ${RELEASE}/tests)

# The manual's code is cut from these files.
file(GLOB pages ${tests}/manual/*.cpp)
add_executable(manual ${pages} ${tests}/optim/options.cpp ${tests}/io/embedded.cpp)
set_target_properties(manual PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_definitions(manual PRIVATE TESTS_FOLDER="${tests}")
target_link_libraries(manual PRIVATE runner)
add_test(NAME manual COMMAND manual)

add_library(gpu_manual OBJECT ${tests}/cuda/manual.cpp)
target_link_libraries(gpu_manual PRIVATE runner tfdsl::cuda)

add_executable(bare ${tests}/bare/main.cpp)
target_include_directories(bare PRIVATE ${tests})
target_link_libraries(bare PRIVATE tfdsl::tfdsl)
target_compile_options(bare PRIVATE -fno-exceptions -fno-rtti -DTFDSL_NO_THREADS
  -UTFDSL_PRECOMPILED_KERNELS)

add_library(runner STATIC ${tests}/support/runner.cpp ${tests}/support/main.cpp)
target_include_directories(runner PUBLIC ${tests})
target_link_libraries(runner PUBLIC tfdsl::io Catch2::Catch2)

add_subdirectory(${RELEASE}/examples examples)

# add_release_test(SCRIPT [CASE...]): the release's own checks of what its programs print.
function(add_release_test script)
  add_test(NAME ${script} COMMAND Python3::Interpreter -B ${tests}/test_${script}.py ${ARGN})
  set_property(TEST ${script} PROPERTY ENVIRONMENT PROGRAM=$<TARGET_FILE:bare>
    EXAMPLES=${PROJECT_BINARY_DIR}/examples)
endfunction()

add_release_test(bare)
add_release_test(examples LinearRegression StreamGru Devices Optimizers ClickThrough
  FashionMnist.test_it_reads_files_however_they_were_unpacked)
add_release_test(model_examples Training.test_fashion_cnn_learns_two_images Gpt2)
