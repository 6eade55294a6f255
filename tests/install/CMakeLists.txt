# A user's project, built against an installed risq.
cmake_minimum_required(VERSION 3.16)
project(main_job LANGUAGES C)

find_package(risq 0.1 REQUIRED)
add_executable(main_job ../../examples/main_job.c)
target_link_libraries(main_job PRIVATE risq::risq)
