option(TFDSL_EXAMPLES_CUDA "Build the examples for --device cuda too, where there is a toolkit" ON)

add_library(example_settings INTERFACE)
target_link_libraries(example_settings INTERFACE tfdsl::kernels tfdsl::io tfdsl_warnings)
if(TFDSL_EXAMPLES_CUDA AND TARGET tfdsl::cuda)
  target_link_libraries(example_settings INTERFACE tfdsl::cuda)
  target_compile_definitions(example_settings INTERFACE EXAMPLES_HAVE_CUDA)
endif()

# A precompiled header pays only where all the examples are built, as for the tests.
if(TFDSL_BUILD_TESTS)
  add_library(example_header OBJECT ${PROJECT_SOURCE_DIR}/tests/support/empty.cpp)
  target_link_libraries(example_header PRIVATE example_settings)
  set_target_properties(example_header PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_precompile_headers(example_header PRIVATE device.hpp journal.hpp <tfdsl/data.hpp>)
endif()

foreach(example IN ITEMS linear_regression pinn cartpole fashion_mnist fashion_cnn click_through
    optimizers char_gpt resnet18 finetune gpt2 stream_gru sac calibrate chat lora search transcribe)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE example_settings)
  if(TARGET example_header)
    target_precompile_headers(${example} REUSE_FROM example_header)
  endif()
endforeach()

if(TARGET tfdsl::mpi)
  add_executable(fashion_mpi fashion_mpi.cpp)
  target_link_libraries(fashion_mpi PRIVATE example_settings tfdsl::mpi)
  if(TFDSL_EXAMPLES_CUDA AND TARGET tfdsl::nccl)
    target_link_libraries(fashion_mpi PRIVATE tfdsl::nccl)
    target_compile_definitions(fashion_mpi PRIVATE EXAMPLES_HAVE_NCCL)
  endif()
endif()

foreach(example IN ITEMS gpt2 chat lora search transcribe)
  target_link_libraries(${example} PRIVATE tfdsl::text)
endforeach()
target_link_libraries(transcribe PRIVATE tfdsl::audio)
