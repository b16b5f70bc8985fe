add_executable(workloads workloads.cpp)
target_link_libraries(workloads PRIVATE tfdsl::tfdsl tfdsl_warnings)

add_executable(science science.cpp)
target_link_libraries(science PRIVATE tfdsl::tfdsl tfdsl_warnings)

add_executable(mixed mixed.cpp)
target_link_libraries(mixed PRIVATE tfdsl::tfdsl tfdsl_warnings)

add_executable(latency latency.cpp)
target_link_libraries(latency PRIVATE tfdsl::tfdsl tfdsl_warnings)

add_executable(idle idle.cpp)
target_link_libraries(idle PRIVATE tfdsl::tfdsl tfdsl_warnings)

add_executable(growth growth.cpp)
target_link_libraries(growth PRIVATE tfdsl::tfdsl tfdsl_warnings)

add_executable(recompute recompute.cpp)
target_link_libraries(recompute PRIVATE tfdsl::tfdsl tfdsl_warnings)

add_executable(recording recording.cpp)
target_link_libraries(recording PRIVATE tfdsl::tfdsl tfdsl_warnings)

if(TARGET tfdsl::mpi)
  add_executable(ranks ranks.cpp)
  target_link_libraries(ranks PRIVATE tfdsl::mpi tfdsl_warnings)
endif()

foreach(program IN ITEMS models language loading)
  add_executable(${program} ${program}.cpp)
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR}/examples)
  target_link_libraries(${program} PRIVATE tfdsl::io tfdsl_warnings)
endforeach()

add_executable(rules rules.cpp)
target_link_libraries(rules PRIVATE tfdsl::tfdsl tfdsl_warnings)

add_executable(formulas formulas.cpp)
target_link_libraries(formulas PRIVATE tfdsl::tfdsl tfdsl_warnings)

add_executable(records records.cpp)
target_link_libraries(records PRIVATE tfdsl::io tfdsl_warnings)

add_executable(csv csv.cpp)
target_link_libraries(csv PRIVATE tfdsl::io tfdsl_warnings)

if(TARGET tfdsl::text)
  add_executable(text text.cpp)
  target_link_libraries(text PRIVATE tfdsl::text tfdsl_warnings)
endif()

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

if(TARGET tfdsl::cuda)
  add_executable(gpu_workloads gpu_workloads.cpp)
  target_link_libraries(gpu_workloads PRIVATE tfdsl::kernels tfdsl::cuda tfdsl_warnings)
  # A small step is bound by the host, and scripts/gpu-check builds this among unoptimised tests.
  target_compile_options(gpu_workloads PRIVATE -O2)
  if(TARGET tfdsl::cudnn)
    target_link_libraries(gpu_workloads PRIVATE tfdsl::cudnn)
    target_compile_definitions(gpu_workloads PRIVATE BENCH_HAS_CUDNN)
  endif()

  tfdsl_find_nvidia(cublas_missing cublas cublas_v2.h libcublas.so.13)
endif()

if(TARGET tfdsl::nvidia_cublas)
  add_executable(gpu_ceilings peers/gpu_ceilings.cpp)
  target_link_libraries(gpu_ceilings PRIVATE tfdsl::tfdsl tfdsl::nvidia_cudart tfdsl::nvidia_cublas
    tfdsl_warnings)
  target_compile_options(gpu_ceilings PRIVATE -O2)
endif()
