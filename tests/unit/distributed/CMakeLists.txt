file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(test_distributed ${sources})
target_link_libraries(test_distributed PRIVATE test_runner tfdsl::mpi)
if(TARGET tfdsl::nccl)
  target_link_libraries(test_distributed PRIVATE tfdsl::nccl)
  target_compile_definitions(test_distributed PRIVATE WITH_NCCL)
endif()

# Open MPI keeps memory to the end, in plug-ins that it has unloaded.
set(mpi_environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_btl=self,vader
  ASAN_OPTIONS=detect_leaks=0)
set(mpirun ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG})

foreach(ranks IN ITEMS 2 4)
  add_test(NAME distributed_${ranks} COMMAND ${mpirun} ${ranks} $<TARGET_FILE:test_distributed>)
  set_tests_properties(distributed_${ranks} PROPERTIES ENVIRONMENT "${mpi_environment}" TIMEOUT 120)
endforeach()

add_test(NAME mpi_jobs COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/tests/system/test_mpi_jobs.py)
set_property(TEST mpi_jobs PROPERTY ENVIRONMENT ${mpi_environment} MPIRUN=${MPIEXEC_EXECUTABLE}
  PROGRAM=$<TARGET_FILE:test_distributed>
  EXAMPLES=$<$<BOOL:${TFDSL_BUILD_EXAMPLES}>:${PROJECT_BINARY_DIR}/examples>)

if(TARGET tfdsl::nccl)
  add_emulated_test(nccl "${mpi_environment}" ${mpirun} 2 ${CMAKE_COMMAND} -E env
    LD_PRELOAD=$<TARGET_FILE:emulated_nccl>:$<TARGET_FILE:emulated_cuda>
    $<TARGET_FILE:test_distributed> [nccl])
endif()
