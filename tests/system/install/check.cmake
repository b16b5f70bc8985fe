# Installs this build, with its precompiled kernels, and runs a program that uses every component.
# scripts/check-install tries the other ways to get tfdsl.

function(run)
  execute_process(COMMAND ${ARGV} WORKING_DIRECTORY ${SCRATCH} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

file(REMOVE_RECURSE ${SCRATCH})
file(MAKE_DIRECTORY ${SCRATCH})
run(${CMAKE_COMMAND} --install ${BUILD} --prefix prefix)
run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/find_package -B user -G Ninja
  -DCMAKE_CXX_COMPILER=${COMPILER} -DCMAKE_PREFIX_PATH=${PREFIXES} -Dtfdsl_ROOT=${SCRATCH}/prefix
  -DWITH_IO=ON -DWITH_CUDA=${WITH_CUDA} -DWITH_MPI=${WITH_MPI})
run(${CMAKE_COMMAND} --build user)
run(user/my_program)
