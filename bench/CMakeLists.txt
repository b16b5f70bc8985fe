add_executable(workloads workloads.cpp)
target_link_libraries(workloads PRIVATE tfdsl::tfdsl tfdsl_warnings)

add_executable(ceilings EXCLUDE_FROM_ALL peers/ceilings.cpp)
target_link_libraries(ceilings PRIVATE tfdsl::tfdsl)
target_compile_options(ceilings PRIVATE -O3 -fopenmp)
target_link_options(ceilings PRIVATE -fopenmp)

# scripts/bench --compile builds these itself, to time the compiler.
foreach(program IN ITEMS policy_train layers)
  add_executable(compile_${program} EXCLUDE_FROM_ALL compile/${program}.cpp)
  target_link_libraries(compile_${program} PRIVATE tfdsl::tfdsl tfdsl_warnings)
endforeach()
