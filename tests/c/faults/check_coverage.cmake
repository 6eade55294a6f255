# Fails unless the sweeps reach everything: each public function of FLAGS is in the record that one
# of PROGRAMS has left in FOLDER, and LIBRARY gets no memory and writes no file behind their back.
cmake_minimum_required(VERSION 3.24)

if("$ENV{RISQ_TEST_SWEEPS}" STREQUAL 0)
  message(STATUS "The sweeps are off")
  return()
endif()

foreach(program ${PROGRAMS})
  if(EXISTS ${FOLDER}/${program}.txt)
    file(STRINGS ${FOLDER}/${program}.txt lines)
    list(APPEND swept ${lines})
  endif()
endforeach()

file(STRINGS ${FLAGS} functions)
list(TRANSFORM functions REPLACE "--wrap=" "")
foreach(name ${functions})
  if("${name}: every step" IN_LIST swept)
    list(APPEND at_every_step ${name})
  elseif(NOT "${name}: every line" IN_LIST swept OR NOT "$ENV{RISQ_LONG_TESTS}" STREQUAL "")
    message(SEND_ERROR "No test has swept ${name}. Call it on a small input, as "
                       "test_allocation_failures.c does, or in a scenario.")
  endif()
endforeach()
list(LENGTH functions count)
list(LENGTH at_every_step thorough)
message(STATUS "Of ${count} public functions, ${thorough} were swept at every step")

execute_process(COMMAND ${NM} --dynamic --undefined-only ${LIBRARY} OUTPUT_VARIABLE imports
                COMMAND_ERROR_IS_FATAL ANY)
set(unwrapped aligned_alloc memalign valloc reallocarray strn?dup v?asprintf getline getdelim
    open_memstream mmap mremap creat openat mko?stemps? tmpfile fdopen fwrite fputs v?fprintf pwrite
    writev ftruncate fdatasync renameat2?)
list(JOIN unwrapped "|" unwrapped)
if(imports MATCHES " _*(${unwrapped})(64|_chk)?[@\n]")
  message(SEND_ERROR "The library calls ${CMAKE_MATCH_1}, which the sweeps cannot make fail.")
endif()
