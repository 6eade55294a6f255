# The native files of the Python package. pip installs them beside python/risq; any other build
# links both into build/python/risq, which can be imported as it is.

# cffi reads the public headers once they are preprocessed. It knows the standard types itself,
# so the standard headers are replaced by empty ones.
set(stubs ${PROJECT_BINARY_DIR}/generated/empty_headers)
foreach(name stdbool.h stddef.h stdint.h)
  file(CONFIGURE OUTPUT ${stubs}/${name} CONTENT "")
endforeach()
set(declarations ${PROJECT_BINARY_DIR}/generated/declarations.h)
add_custom_command(
  OUTPUT ${declarations}
  COMMAND ${CMAKE_C_COMPILER} -E -P -nostdinc -DRISQ_API= -I${stubs} -I${PROJECT_SOURCE_DIR}/include
          ${PROJECT_SOURCE_DIR}/include/risq/risq.h -o ${declarations}
  DEPENDS ${public_headers}
  VERBATIM)
add_custom_target(declarations ALL DEPENDS ${declarations})

add_library(risq_capsules MODULE python/capsules.c)
target_include_directories(risq_capsules PRIVATE ${private_includes})
target_compile_options(risq_capsules PRIVATE -Wall -Wextra)
export_only_risq(risq_capsules)

if(SKBUILD)
  install(TARGETS ${libraries} risq_capsules LIBRARY DESTINATION risq)
  install(FILES ${declarations} ${openblas_files} DESTINATION risq)
  install(FILES ${openblas_licence} DESTINATION ${SKBUILD_METADATA_DIR}/licenses/openblas)
  return()
endif()

set(package ${PROJECT_BINARY_DIR}/python/risq)
file(GLOB linked CONFIGURE_DEPENDS python/risq/[a-z]* python/risq/_[a-z]* python/risq/__*.py)
foreach(library ${libraries} risq_capsules)
  list(APPEND linked ${PROJECT_BINARY_DIR}/lib${library}.so)
endforeach()
file(REMOVE_RECURSE ${package})
file(MAKE_DIRECTORY ${package})
foreach(target ${linked} ${declarations})
  get_filename_component(name ${target} NAME)
  file(RELATIVE_PATH relative ${package} ${target})
  file(CREATE_LINK ${relative} ${package}/${name} SYMBOLIC)
endforeach()
link_openblas_into(${package})
