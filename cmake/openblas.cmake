# OpenBLAS from the Python package scipy-openblas32, to be put beside the library, which loads it on
# first use. Without that package, the library loads the system's instead.
set(RISQ_OPENBLAS "" CACHE PATH "The folder of the Python package scipy_openblas32")
if(NOT EXISTS "${RISQ_OPENBLAS}")
  find_program(Python_EXECUTABLE python3 NO_CACHE)
  set(find "from importlib.util import find_spec; print(find_spec('scipy_openblas32').origin)")
  execute_process(COMMAND ${Python_EXECUTABLE} -c "${find}"
                  OUTPUT_VARIABLE origin OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  get_filename_component(folder "${origin}" DIRECTORY)
  set_property(CACHE RISQ_OPENBLAS PROPERTY VALUE "${folder}")
endif()
if(RISQ_OPENBLAS)
  set(folder ${RISQ_OPENBLAS})
  file(GLOB openblas_files ${folder}/lib/*.so*)
  file(GLOB openblas_licence ${folder}-*.dist-info/LICENSE* ${folder}-*.dist-info/licenses/LICENSE*)
endif()

function(link_openblas_into folder)
  foreach(target ${openblas_files})
    get_filename_component(name ${target} NAME)
    file(CREATE_LINK ${target} ${folder}/${name} SYMBOLIC)
  endforeach()
endfunction()

link_openblas_into(${PROJECT_BINARY_DIR})
