file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(test_cuda ${sources})
target_link_libraries(test_cuda PRIVATE test_main tfdsl::cuda ${CMAKE_DL_LIBS})
if(TARGET tfdsl::cudnn)
  target_link_libraries(test_cuda PRIVATE tfdsl::cudnn)
  target_compile_definitions(test_cuda PRIVATE WITH_CUDNN)
endif()

add_test(NAME cuda_without_gpu COMMAND test_cuda [no_gpu])
set_tests_properties(cuda_without_gpu PROPERTIES ENVIRONMENT CUDA_VISIBLE_DEVICES=)

# The emulated runs leave their kernels in a folder, from which NVRTC then compiles them all.
set(kernels ${CMAKE_CURRENT_BINARY_DIR}/kernels)
set(kernels ${kernels} PARENT_SCOPE)
add_test(NAME emulated_start COMMAND ${CMAKE_COMMAND} -E rm -rf ${kernels})
set_tests_properties(emulated_start PROPERTIES FIXTURES_SETUP no_kernels COST 500)

function(add_emulated_test name environment)
  add_test(NAME emulated_${name} COMMAND ${ARGN})
  set_tests_properties(emulated_${name} PROPERTIES FIXTURES_REQUIRED no_kernels FIXTURES_SETUP kernels
    COST 400 ENVIRONMENT "EMULATED_KERNELS=${kernels};TFDSL_KERNEL_CACHE=;${environment}")
endfunction()

set(emulation $<TARGET_FILE:emulated_cuda>)
add_emulated_test(cuda LD_PRELOAD=${emulation} test_cuda)
add_emulated_test(device_choice LD_PRELOAD=${emulation} test_cuda [fresh])
if(TARGET tfdsl::cudnn)
  add_emulated_test(cudnn LD_PRELOAD=${emulation} test_cuda [cudnn])
endif()
# With no pool, a write just past a tensor is seen.
if(TFDSL_TEST_REPEATS)
  add_emulated_test(conformance "LD_PRELOAD=${emulation};TFDSL_CUDA_POOL=0"
    conformance_cuda ${PROJECT_SOURCE_DIR}/tests/reference/conformance/cases)
endif()
if(TFDSL_BUILD_EXAMPLES)
  set(nccl $<$<TARGET_EXISTS:emulated_nccl>:$<TARGET_FILE:emulated_nccl>>)
  add_emulated_test(examples "EMULATION=${emulation};NCCL_EMULATION=${nccl};EXAMPLES=${PROJECT_BINARY_DIR}/examples"
    Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/tests/system/test_emulated_examples.py)
  add_emulated_test(tiny_examples "EMULATION=${emulation};EXAMPLES=${PROJECT_BINARY_DIR}/examples"
    Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/tests/reference/models/test_examples.py)
endif()

add_executable(compile_kernels ../../system/nvrtc/compile_kernels.cpp)
target_link_libraries(compile_kernels PRIVATE tfdsl_tested tfdsl::cuda tfdsl_warnings)
set(architectures sm_90)
if(TFDSL_TEST_REPEATS)
  list(APPEND architectures sm_80)
endif()
foreach(architecture IN LISTS architectures)
  add_test(NAME nvrtc_${architecture} COMMAND compile_kernels ${kernels} ${architecture})
  set_tests_properties(nvrtc_${architecture} PROPERTIES FIXTURES_REQUIRED kernels COST 300)
endforeach()
