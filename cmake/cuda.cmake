# The CUDA plugin. It links the CUDA runtime statically, and never links the library.
include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  message(STATUS "nvcc was not found: building risq for the CPU only")
  return()
endif()

# Code for the cards in this machine. With none, PTX that the driver compiles for any card from
# sm_75 on. A release names its own list in CMAKE_CUDA_ARCHITECTURES or CUDAARCHS.
if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  execute_process(COMMAND nvidia-smi --list-gpus RESULT_VARIABLE no_card OUTPUT_QUIET ERROR_QUIET)
  if(no_card)
    set(CMAKE_CUDA_ARCHITECTURES 75-virtual)
  else()
    set(CMAKE_CUDA_ARCHITECTURES native)
  endif()
endif()
enable_language(CUDA)

file(GLOB cuda_sources CONFIGURE_DEPENDS src/*/*.cu)
add_library(risq_cuda MODULE ${cuda_sources})
add_dependencies(risq_cuda build_id)
target_include_directories(risq_cuda PRIVATE ${private_includes})
target_compile_options(risq_cuda PRIVATE --fmad=false -Xcompiler=-ffp-contract=off,-Wall)
target_link_options(risq_cuda PRIVATE LINKER:--no-undefined)
export_only_risq(risq_cuda)
# cuBLAS is loaded by name, and may be only where the toolkit keeps it, or pip's nvidia-cublas.
find_package(CUDAToolkit QUIET)
set(cublas_folders ${CUDAToolkit_LIBRARY_DIR})
if(SKBUILD)
  list(PREPEND cublas_folders $ORIGIN/../nvidia/cu${CUDAToolkit_VERSION_MAJOR}/lib)
endif()
set_target_properties(risq_cuda PROPERTIES
  BUILD_RPATH "${CUDAToolkit_LIBRARY_DIR}" INSTALL_RPATH "${cublas_folders}"
  CUDA_STANDARD 17 CUDA_RUNTIME_LIBRARY Static CUDA_VISIBILITY_PRESET hidden)
# NVTX is only a header. The library marks the ranges, so that they cover the host's stages too.
find_path(RISQ_NVTX nvtx3/nvToolsExt.h HINTS ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
if(RISQ_NVTX)
  set_property(SOURCE src/core/ranges.c PROPERTY COMPILE_OPTIONS -DHAS_NVTX -idirafter${RISQ_NVTX})
endif()
list(APPEND libraries risq_cuda)
