add_executable(workloads workloads.cpp)
target_link_libraries(workloads PRIVATE tfdsl::tfdsl tfdsl_warnings)

# scripts/bench --compile builds these itself, to time the compiler.
foreach(program IN ITEMS policy_train layers)
  add_executable(compile_${program} EXCLUDE_FROM_ALL compile/${program}.cpp)
  target_link_libraries(compile_${program} PRIVATE tfdsl::tfdsl tfdsl_warnings)
endforeach()
