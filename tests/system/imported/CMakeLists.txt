# A model is exported and imported while the tests are built.
add_executable(export_original original.cpp)
target_link_libraries(export_original PRIVATE test_settings)
target_precompile_headers(export_original REUSE_FROM test_header)
add_custom_command(OUTPUT original.onnx COMMAND export_original original.onnx DEPENDS export_original)
tfdsl_import_onnx(reader ${CMAKE_CURRENT_BINARY_DIR}/original.onnx OPTIONS --size steps=length)

# The checks are a template, so that clang-tidy can read them without the imported header.
file(CONFIGURE OUTPUT imported.cpp CONTENT [[
#include "checks.hpp"
#include "reader.hpp"
TEST_CASE("an imported model is an ordinary one") { checks::check_model<reader::Model<>>(READER_WEIGHTS); }
#ifdef WITH_CUDA
TEST_CASE("an imported model moves to a GPU", "[.gpu]") { checks::check_on<Cuda, reader::Model<>>(READER_WEIGHTS); }
#endif
]])
add_executable(test_imported ${CMAKE_CURRENT_BINARY_DIR}/imported.cpp)
target_include_directories(test_imported PRIVATE .)
target_link_libraries(test_imported PRIVATE test_main reader)
add_test(NAME imported COMMAND test_imported)
if(TARGET emulated_cuda)
  target_link_libraries(test_imported PRIVATE tfdsl::cuda)
  target_compile_definitions(test_imported PRIVATE WITH_CUDA)
  add_emulated_test(imported LD_PRELOAD=$<TARGET_FILE:emulated_cuda> test_imported [gpu])
endif()
