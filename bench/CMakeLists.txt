add_executable(workloads workloads.cpp)
target_link_libraries(workloads PRIVATE tfdsl::tfdsl tfdsl_warnings)

add_executable(models models.cpp)
target_include_directories(models PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(models PRIVATE tfdsl::io tfdsl_warnings)

add_executable(rules rules.cpp)
target_link_libraries(rules PRIVATE tfdsl::tfdsl tfdsl_warnings)

add_executable(records records.cpp)
target_link_libraries(records PRIVATE tfdsl::io tfdsl_warnings)

add_library(plain_loops OBJECT cliffs/plain_loops.cpp)
target_link_libraries(plain_loops PRIVATE tfdsl::tfdsl tfdsl_warnings)
target_compile_options(plain_loops PRIVATE -O3)
add_executable(cliffs cliffs/cliffs.cpp)
target_link_libraries(cliffs PRIVATE plain_loops tfdsl::tfdsl tfdsl_warnings)

add_executable(ceilings EXCLUDE_FROM_ALL peers/ceilings.cpp)
target_link_libraries(ceilings PRIVATE tfdsl::tfdsl)
target_compile_options(ceilings PRIVATE -O3 -fopenmp)
target_link_options(ceilings PRIVATE -fopenmp)

# scripts/bench --compile builds these itself, to time the compiler.
foreach(program IN ITEMS policy_train layers)
  add_executable(compile_${program} EXCLUDE_FROM_ALL compile/${program}.cpp)
  target_link_libraries(compile_${program} PRIVATE tfdsl::tfdsl tfdsl_warnings)
endforeach()
