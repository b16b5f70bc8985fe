# A project of its own, which imports the model that export.py writes.
cmake_minimum_required(VERSION 3.25)
project(classify CXX)
add_subdirectory(../.. tfdsl)

# [import-onnx]
tfdsl_import_onnx(resnet resnet.onnx)
add_executable(classify classify.cpp)
target_link_libraries(classify PRIVATE resnet tfdsl::kernels)
# [/import-onnx]
