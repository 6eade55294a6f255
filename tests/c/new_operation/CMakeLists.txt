# The example of docs/adding-an-operation.md, applied to copies of the files that it changes. Its op
# is the last of its table, so all the other objects serve as they are.

set(page ${PROJECT_SOURCE_DIR}/docs/adding-an-operation.md)
set(copy ${CMAKE_CURRENT_BINARY_DIR}/copy)
set(changed include/risq/simulate.h src/simulate/ops.h src/simulate/ops_cpu.c src/simulate/ops_cuda.cu)
set(written ${changed} src/simulate/jitter.c tests/c/test_jitter.c)
list(TRANSFORM changed PREPEND ${PROJECT_SOURCE_DIR}/)
list(TRANSFORM written PREPEND ${copy}/)
add_custom_command(
  OUTPUT ${written}
  COMMAND ${CMAKE_COMMAND} -DPAGE=${page} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=${copy}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/apply.cmake
  DEPENDS ${page} ${changed} apply.cmake
  VERBATIM)
add_custom_target(new_operation_copy DEPENDS ${written})
include_directories(BEFORE ${copy}/include ${copy}/src ..)

add_library(new_operation OBJECT ${copy}/src/simulate/ops_cpu.c ${copy}/src/simulate/jitter.c)
add_dependencies(new_operation new_operation_copy)
target_link_libraries(new_operation PUBLIC risq_objects)
set(others "$<FILTER:$<TARGET_OBJECTS:risq_objects>,EXCLUDE,/simulate/ops_cpu>")

add_library(new_operation_guarded MODULE ../guarded_plugin.c ${others})
target_link_libraries(new_operation_guarded PRIVATE new_operation)
set_target_properties(new_operation_guarded PROPERTIES OUTPUT_NAME risq_guarded)

add_executable(test_new_operation ${copy}/tests/c/test_jitter.c own_plugins.c ${others})
target_link_libraries(test_new_operation PRIVATE check new_operation)
target_link_options(test_new_operation PRIVATE LINKER:--wrap=dlopen)
target_compile_definitions(test_new_operation PRIVATE FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
set_target_properties(test_new_operation PROPERTIES ENABLE_EXPORTS ON)
add_dependencies(test_new_operation new_operation_guarded risq_guarded)
add_test(NAME test_new_operation COMMAND test_new_operation)

if(TARGET risq_cuda)
  add_library(new_operation_cuda MODULE ${copy}/src/simulate/ops_cuda.cu
    "$<FILTER:$<TARGET_OBJECTS:risq_cuda>,EXCLUDE,/simulate/ops_cuda>")
  foreach(name COMPILE_OPTIONS LINK_OPTIONS CUDA_STANDARD CUDA_RUNTIME_LIBRARY CUDA_VISIBILITY_PRESET)
    get_property(value TARGET risq_cuda PROPERTY ${name})
    set_property(TARGET new_operation_cuda PROPERTY ${name} ${value})
  endforeach()
  target_include_directories(new_operation_cuda PRIVATE ${private_includes})
  set_target_properties(new_operation_cuda PROPERTIES OUTPUT_NAME risq_cuda)
  add_dependencies(new_operation_cuda new_operation_copy risq_cuda)
  add_dependencies(test_new_operation new_operation_cuda)
endif()
