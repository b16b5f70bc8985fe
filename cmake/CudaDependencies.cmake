# What tfdsl::cuda and tfdsl::cudnn stand on, both where tfdsl is built and where an installed one is
# used. It sets tfdsl_cuda_missing and tfdsl_cudnn_missing to the parts that were not found.
#
# FindCUDAToolkit would not do: it needs nvcc, and links the driver, without which a program would
# then not start.

set(tfdsl_cuda_roots ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_PATH ENV CUDA_HOME
  ENV CUDNN_ROOT ENV NCCL_ROOT)
set(tfdsl_cuda_target targets/${CMAKE_SYSTEM_PROCESSOR}-linux)

# Makes tfdsl::nvidia_NAME, or adds NAME to the list `missing`. NVIDIA's Python packages have only
# the library's `versioned` name.
function(tfdsl_find_nvidia missing name header versioned)
  if(DEFINED TFDSL_FIND_CUDA AND NOT TFDSL_FIND_CUDA)
    set(${missing} TFDSL_FIND_CUDA PARENT_SCOPE)
    return()
  endif()
  find_path(TFDSL_${name}_INCLUDE_DIR ${header} HINTS ${tfdsl_cuda_roots} PATHS /usr/local/cuda
    PATH_SUFFIXES include ${tfdsl_cuda_target}/include)
  find_library(TFDSL_${name}_LIBRARY NAMES ${name} ${versioned} NAMES_PER_DIR
    HINTS ${tfdsl_cuda_roots} PATHS /usr/local/cuda PATH_SUFFIXES lib64 lib ${tfdsl_cuda_target}/lib)
  if(NOT TFDSL_${name}_INCLUDE_DIR OR NOT TFDSL_${name}_LIBRARY)
    set(${missing} ${${missing}} ${name} PARENT_SCOPE)
  elseif(NOT TARGET tfdsl::nvidia_${name})
    add_library(tfdsl::nvidia_${name} SHARED IMPORTED)
    set_target_properties(tfdsl::nvidia_${name} PROPERTIES IMPORTED_LOCATION ${TFDSL_${name}_LIBRARY}
      INTERFACE_INCLUDE_DIRECTORIES ${TFDSL_${name}_INCLUDE_DIR})
  endif()
endfunction()

set(tfdsl_cuda_missing "")
tfdsl_find_nvidia(tfdsl_cuda_missing cudart cuda_runtime_api.h libcudart.so.13)
tfdsl_find_nvidia(tfdsl_cuda_missing nvrtc nvrtc.h libnvrtc.so.13)
tfdsl_find_nvidia(tfdsl_cuda_missing cublasLt cublasLt.h libcublasLt.so.13)
if(TFDSL_cudart_INCLUDE_DIR)
  file(STRINGS ${TFDSL_cudart_INCLUDE_DIR}/cuda_runtime_api.h tfdsl_cuda_version
    REGEX "^#define CUDART_VERSION ")
  string(REGEX MATCH "[0-9]+" tfdsl_cuda_version "${tfdsl_cuda_version}")
  if(tfdsl_cuda_version LESS 12080)
    list(APPEND tfdsl_cuda_missing "a cudart of 12.8 or later")
  endif()
endif()

set(tfdsl_cudnn_missing ${tfdsl_cuda_missing})
tfdsl_find_nvidia(tfdsl_cudnn_missing cudnn cudnn.h libcudnn.so.9)
