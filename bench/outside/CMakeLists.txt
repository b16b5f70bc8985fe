# A user's project, with -O2 and no -march, for scripts/bench --kernels, --compile and --transforms.
cmake_minimum_required(VERSION 3.25)
project(outside CXX)

set(CMAKE_CXX_FLAGS "-O2 -DNDEBUG")
set(TFDSL_FIND_CUDA OFF)
add_subdirectory(../.. tfdsl)

function(add_program name source library)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${library})
  target_compile_options(${name} PRIVATE ${ARGN})
endfunction()

foreach(suite IN ITEMS workloads science formulas)
  add_program(${suite}_native ../${suite}.cpp tfdsl::tfdsl -march=native)
  add_program(${suite}_kernels ../${suite}.cpp tfdsl::kernels)
endforeach()
add_program(workloads_debug ../workloads.cpp tfdsl::kernels -O0 -g -UNDEBUG)
add_program(formulas_plain ../formulas.cpp tfdsl::tfdsl)

# For scripts/bench --transforms, which unpacks a release.
add_program(recording ../recording.cpp tfdsl::tfdsl -march=native)
if(EXISTS ${CMAKE_BINARY_DIR}/release)
  add_program(workloads_release ${CMAKE_BINARY_DIR}/release/bench/workloads.cpp tfdsl::tfdsl -march=native)
  target_include_directories(workloads_release BEFORE PRIVATE ${CMAKE_BINARY_DIR}/release/include)
endif()

add_program(policy_train ../compile/policy_train.cpp tfdsl::kernels)
add_program(gpt2 ../../examples/gpt2.cpp "tfdsl::kernels;tfdsl::text")

# For scripts/bench --onnx, which gives the models' files.
foreach(model IN ITEMS minilm resnet50 vit)
  if(${model}_file)
    tfdsl_import_onnx(${model} ${${model}_file})
    string(TOUPPER ${model} MODEL)
    configure_file(imported.cpp.in imported_${model}.cpp @ONLY)
    add_program(imported_${model} ${CMAKE_CURRENT_BINARY_DIR}/imported_${model}.cpp "tfdsl::kernels;${model}")
    target_include_directories(imported_${model} PRIVATE ..)
  endif()
endforeach()
