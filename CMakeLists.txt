cmake_minimum_required(VERSION 3.24)
project(risq VERSION 0.1.0 LANGUAGES C DESCRIPTION "A GPU engine for financial risk")

option(RISQ_CUDA "Build the CUDA plugin if nvcc is found" ON)
option(RISQ_TESTS "Build the C tests and examples" OFF)
option(RISQ_SANITIZE "Build the host code with the address and undefined-behaviour sanitizers" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(GNUInstallDirs)
find_package(OpenMP REQUIRED COMPONENTS C)

file(GLOB public_headers CONFIGURE_DEPENDS include/risq/*.h)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS src/*.h)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)

# The library and its plugin must agree on every struct, so each carries a hash of the headers.
set(build_id_header ${PROJECT_BINARY_DIR}/generated/build_id.h)
add_custom_command(
  OUTPUT ${build_id_header}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${build_id_header} "-DHEADERS=${public_headers};${headers}"
          -P ${PROJECT_SOURCE_DIR}/cmake/build_id.cmake
  DEPENDS ${public_headers} ${headers}
  VERBATIM)
add_custom_target(build_id DEPENDS ${build_id_header})
set(private_includes ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src
    ${PROJECT_BINARY_DIR}/generated)

add_library(risq_objects OBJECT ${sources})
add_dependencies(risq_objects build_id)
target_include_directories(risq_objects PUBLIC ${private_includes})
target_compile_definitions(risq_objects PUBLIC _GNU_SOURCE RISQ_VERSION="${PROJECT_VERSION}")
# A fused multiply-add rounds once where two operations round twice, which would change the bits.
target_compile_options(risq_objects PUBLIC -ffp-contract=off -fno-math-errno -fno-trapping-math
  -Wall -Wextra -Wshadow)
set_property(SOURCE src/primitives/pairs_cpu.c src/primitives/screen_wide_cpu.c
  src/primitives/screen_integer_cpu.c src/options/walk_cpu.c src/options/regress_cpu.c
  PROPERTY COMPILE_OPTIONS -ffp-contract=fast)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_property(SOURCE src/primitives/screen_wide_cpu.c src/portfolio/trade_wide_cpu.c
    APPEND PROPERTY COMPILE_OPTIONS -mavx512f)
  set_property(SOURCE src/primitives/screen_integer_cpu.c
    APPEND PROPERTY COMPILE_OPTIONS -mavx512f -mavx512vnni)
endif()
# GCC 13 drops cases of a switch that it hoists out of a loop (its bug 109934).
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION MATCHES "^13\\.")
  target_compile_options(risq_objects PUBLIC -fno-unswitch-loops)
endif()
target_link_libraries(risq_objects PUBLIC OpenMP::OpenMP_C m ${CMAKE_DL_LIBS})
if(RISQ_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  target_compile_options(risq_objects PUBLIC ${sanitizers} -g1 -O1)
  target_link_options(risq_objects PUBLIC ${sanitizers})
endif()

function(export_only_risq target)
  set(script ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  target_link_options(${target} PRIVATE LINKER:--version-script=${script})
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${script})
endfunction()

add_library(risq SHARED)
export_only_risq(risq)
target_link_libraries(risq PRIVATE risq_objects)
target_include_directories(risq INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set(libraries risq)

if(RISQ_CUDA)
  include(cmake/cuda.cmake)
endif()

include(cmake/openblas.cmake)
include(cmake/python.cmake)

if(NOT SKBUILD)
  include(cmake/install.cmake)
  add_subdirectory(bench)
endif()

if(RISQ_TESTS)
  enable_testing()
  add_subdirectory(tests/c)
  add_subdirectory(tests/fuzz)
  add_subdirectory(examples)
endif()
