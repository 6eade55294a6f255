# OpenBLAS from the Python package scipy-openblas32, to be put beside the library, which loads it on
# first use. Without that package, the library loads the system's instead.
if(SKBUILD)
  set(python ${Python_EXECUTABLE})
else()
  find_program(python python3 NO_CACHE)
endif()
execute_process(
  COMMAND ${python} -c "import importlib.util as u; print(u.find_spec('scipy_openblas32').origin)"
  OUTPUT_VARIABLE origin OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(origin)
  get_filename_component(folder ${origin} DIRECTORY)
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
