# The timed loop of live.py, which looks for it at the top of the build folder.
add_executable(live_latency live_latency.c)
target_link_libraries(live_latency PRIVATE risq)
target_compile_definitions(live_latency PRIVATE _POSIX_C_SOURCE=200809L)
target_compile_options(live_latency PRIVATE -Wall -Wextra)
target_link_options(live_latency PRIVATE ${sanitizers})
set_target_properties(live_latency PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
