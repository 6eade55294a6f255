# Examples see what a user's program sees: the public headers and the shared library.
foreach(name main_job live)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE risq)
  target_compile_options(${name} PRIVATE -Wall -Wextra -Wpedantic -Werror)
  target_link_options(${name} PRIVATE ${sanitizers})
endforeach()
add_test(NAME main_job COMMAND main_job cpu 50000)
add_test(NAME live COMMAND live)
