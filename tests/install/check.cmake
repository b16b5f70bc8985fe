# Installs tfdsl, header-only and with precompiled kernels, and runs a program against each.

function(run)
  execute_process(COMMAND ${ARGV} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

file(REMOVE_RECURSE ${SCRATCH})
run(${CMAKE_COMMAND} -S ${SOURCE} -B ${SCRATCH}/library -DCMAKE_CXX_COMPILER=${COMPILER}
  -DCMAKE_PREFIX_PATH=${PREFIXES} -G Ninja)
run(${CMAKE_COMMAND} --install ${SCRATCH}/library --prefix ${SCRATCH}/header_only)
run(${CMAKE_COMMAND} --install ${PRECOMPILED} --prefix ${SCRATCH}/precompiled)

# The first program links nothing of CUDA.
set(precompiled_cuda ${CUDA})
foreach(kind IN ITEMS header_only precompiled)
  run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR} -B ${SCRATCH}/${kind}_user -G Ninja
    -DCMAKE_CXX_COMPILER=${COMPILER} -DCMAKE_PREFIX_PATH=${PREFIXES} -Dtfdsl_ROOT=${SCRATCH}/${kind}
    -DCUDA=${${kind}_cuda})
  run(${CMAKE_COMMAND} --build ${SCRATCH}/${kind}_user)
  run(${SCRATCH}/${kind}_user/user)
endforeach()
