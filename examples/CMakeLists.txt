# Examples see what a user's program sees: the public headers and the shared library.
add_executable(main_job main_job.c)
target_link_libraries(main_job PRIVATE risq)
target_compile_options(main_job PRIVATE -Wall -Wextra -Wpedantic -Werror)
target_link_options(main_job PRIVATE ${sanitizers})
add_test(NAME main_job COMMAND main_job cpu 50000)
