# Each test_*.c is a program, linked with the library's objects so that it can call drivers.

add_library(risq_guarded MODULE guarded_plugin.c)
target_link_libraries(risq_guarded PRIVATE risq_objects)

# The linker sends each public call, and each step that can fail, through faults/.
set(wrappers ${CMAKE_CURRENT_BINARY_DIR}/wrappers.c)
set(wrap_flags ${CMAKE_CURRENT_BINARY_DIR}/wrappers.flags)
set(coverage ${CMAKE_CURRENT_BINARY_DIR}/swept)
file(MAKE_DIRECTORY ${coverage})
add_custom_command(
  OUTPUT ${wrappers} ${wrap_flags}
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${wrappers} -DFLAGS=${wrap_flags} "-DHEADERS=${public_headers}"
          -P ${CMAKE_CURRENT_SOURCE_DIR}/faults/wrap_calls.cmake
  DEPENDS ${public_headers} faults/wrap_calls.cmake
  VERBATIM)
set(steps malloc calloc realloc posix_memalign free pthread_create load_plugin start_op
    finish_op report_if_due
    open stat fstat realpath pread write fsync close rename unlink)
list(JOIN steps ,--wrap= steps)

file(GLOB faults CONFIGURE_DEPENDS faults/*.c)
add_library(check OBJECT check.c ${faults} ${wrappers})
target_include_directories(check PUBLIC .)
# For clang, LINKER:@ would become a word of its own, which the compiler reads as its own options.
target_link_options(check INTERFACE LINKER:--wrap=${steps} -Wl,@${wrap_flags})
target_link_libraries(check PUBLIC risq_objects)
target_compile_definitions(check PRIVATE
  COVERAGE_FOLDER="${coverage}"
  GUARDED_PLUGIN="$<TARGET_FILE:risq_guarded>"
  CUDA_PLUGIN="${PROJECT_BINARY_DIR}/librisq_cuda.so")

target_compile_definitions(check INTERFACE SAVED_FOLDER="${PROJECT_SOURCE_DIR}/tests/saved")

link_openblas_into(${CMAKE_CURRENT_BINARY_DIR})

file(GLOB programs CONFIGURE_DEPENDS test_*.c)
foreach(source ${programs})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE check risq_objects)
  set_target_properties(${name} PROPERTIES ENABLE_EXPORTS ON)
  add_dependencies(${name} risq_guarded)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES FIXTURES_SETUP sweeps)
  list(APPEND program_names ${name})
endforeach()

add_test(NAME every_call_is_swept
  COMMAND ${CMAKE_COMMAND} "-DPROGRAMS=${program_names}" -DFOLDER=${coverage} -DFLAGS=${wrap_flags}
          -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:risq>
          -P ${CMAKE_CURRENT_SOURCE_DIR}/faults/check_coverage.cmake)
set_tests_properties(every_call_is_swept PROPERTIES
  FIXTURES_REQUIRED sweeps SKIP_REGULAR_EXPRESSION "The sweeps are off")


# Stand-ins for NVIDIA's libraries, under their names, and for a plugin with flaws.
foreach(name cuda nvidia-ml)
  add_library(mock_${name} SHARED mocks/driver.c)
  set_target_properties(mock_${name} PROPERTIES
    OUTPUT_NAME ${name} SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY mocks)
endforeach()
add_library(mock_plugin MODULE mocks/plugin.c)
target_include_directories(mock_plugin PRIVATE ${private_includes})
target_compile_definitions(mock_plugin PRIVATE GUARDED_PLUGIN="$<TARGET_FILE:risq_guarded>")
target_link_libraries(mock_plugin PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(test_doctor PRIVATE MOCK_PLUGIN="$<TARGET_FILE:mock_plugin>"
  MOCK_DRIVER="$<TARGET_FILE:mock_cuda>" MOCK_NVML="$<TARGET_FILE:mock_nvidia-ml>")
add_dependencies(test_doctor mock_cuda mock_nvidia-ml mock_plugin)

add_subdirectory(new_operation)
