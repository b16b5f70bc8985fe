# Installs this build, with its library, and runs a program that uses every component, and one of
# shared libraries.
# scripts/check-install tries the other ways to get tfdsl.

function(run)
  execute_process(COMMAND ${ARGV} WORKING_DIRECTORY ${SCRATCH} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

file(REMOVE_RECURSE ${SCRATCH})
file(MAKE_DIRECTORY ${SCRATCH})
run(${CMAKE_COMMAND} --install ${BUILD} --prefix prefix)

function(use project)
  run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/${project} -B ${project} -G Ninja
    -DCMAKE_CXX_COMPILER=${COMPILER} -DCMAKE_PREFIX_PATH=${PREFIXES} -Dtfdsl_ROOT=${SCRATCH}/prefix ${ARGN})
  run(${CMAKE_COMMAND} --build ${project} --parallel 1)
  run(${project}/my_program)
endfunction()

use(find_package -DWITH_IO=ON -DWITH_TEXT=${WITH_TEXT} -DWITH_AUDIO=${WITH_AUDIO}
  -DWITH_CUDA=${WITH_CUDA} -DWITH_MPI=${WITH_MPI})
use(libraries -DWITH_KERNELS=ON -DTFDSL_PRECOMPILED_HEADER=OFF)
