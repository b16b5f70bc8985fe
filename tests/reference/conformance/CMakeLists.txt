include(../../Unity.cmake)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(conformance ${sources})
target_link_libraries(conformance PRIVATE tfdsl_tested nlohmann_json::nlohmann_json tfdsl_warnings)
add_test(NAME conformance COMMAND conformance ${CMAKE_CURRENT_SOURCE_DIR}/cases)
add_test(NAME conformance_transforms COMMAND conformance ${CMAKE_CURRENT_SOURCE_DIR}/cases --transforms)
set_tests_properties(conformance conformance_transforms PROPERTIES LABELS portable)

# tests/unit/cuda runs it.
if(TARGET tfdsl::cuda AND TFDSL_TEST_REPEATS)
  add_executable(conformance_cuda ${sources})
  target_link_libraries(conformance_cuda PRIVATE tfdsl_tested tfdsl::cuda nlohmann_json::nlohmann_json tfdsl_warnings)
  target_compile_definitions(conformance_cuda PRIVATE CONFORMANCE_ON_CUDA)
  # clang-tidy would read each source twice.
  set_target_properties(conformance_cuda PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()
