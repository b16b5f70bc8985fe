add_library(tfdsl_kernels STATIC ${PROJECT_SOURCE_DIR}/cmake/kernels.cpp)
set_target_properties(tfdsl_kernels PROPERTIES EXPORT_NAME kernels POSITION_INDEPENDENT_CODE ON)
target_compile_features(tfdsl_kernels PRIVATE cxx_std_20)
target_include_directories(tfdsl_kernels PRIVATE ${PROJECT_SOURCE_DIR}/include)
tfdsl_use_dependencies(tfdsl_kernels PRIVATE)
# Optimised in every configuration: that is what keeps a debug build fast.
target_compile_options(tfdsl_kernels PRIVATE -O2 $<$<BOOL:${TFDSL_NATIVE}>:-march=native>)

target_link_libraries(tfdsl INTERFACE tfdsl_kernels)
target_compile_definitions(tfdsl INTERFACE TFDSL_PRECOMPILED_KERNELS)
list(APPEND tfdsl_targets tfdsl_kernels)
