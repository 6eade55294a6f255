# Each fuzz_*.c is a target. With RISQ_FUZZ, libFuzzer drives it; otherwise it is a test that runs
# its seeds once.

option(RISQ_FUZZ "Drive the fuzz targets with libFuzzer" OFF)
if(RISQ_FUZZ)
  if(NOT CMAKE_C_COMPILER_ID MATCHES Clang OR NOT RISQ_SANITIZE)
    message(FATAL_ERROR "RISQ_FUZZ needs clang and RISQ_SANITIZE. Use make fuzz, which sets both.")
  endif()
  target_compile_options(risq_objects PRIVATE -fsanitize=fuzzer-no-link)
  target_compile_options(risq_objects PRIVATE -Wno-pass-failed) # checked loops cannot be vectorized
endif()

file(GLOB shared CONFIGURE_DEPENDS use_*.c)
add_library(fuzzing OBJECT harness.c jobs.c recipes.c samples.c ${shared})
target_include_directories(fuzzing PUBLIC ../c)
target_link_libraries(fuzzing PUBLIC check)

# Every build compiles both drivers, and links one.
add_library(mutating OBJECT mutate.c mutate_archive.c mutate_text.c)
add_library(replaying OBJECT replay.c)
target_link_libraries(mutating PUBLIC fuzzing INTERFACE -fsanitize=fuzzer)
target_link_libraries(replaying PUBLIC fuzzing)

link_openblas_into(${CMAKE_CURRENT_BINARY_DIR})

add_custom_target(fuzzers)
file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${targets})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE fuzzing check risq_objects)
  add_dependencies(fuzzers ${name})
  if(RISQ_FUZZ)
    target_link_libraries(${name} PRIVATE mutating)
  else()
    target_link_libraries(${name} PRIVATE replaying)
    add_test(NAME ${name} COMMAND ${name})
  endif()
endforeach()
