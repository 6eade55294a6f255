# For each function of HEADERS that returns a status, writes a wrapper (see sweep.h) to SOURCE, and
# to FLAGS the linker's option that puts it in the function's place.
foreach(header ${HEADERS})
  file(READ ${header} text)
  string(REGEX REPLACE "[ \n]+" " " text "${text}")
  string(REGEX MATCHALL "RISQ_API risq_status [a-z0-9_]+\\([^;]*\\)" found "${text}")
  list(APPEND declarations ${found})
endforeach()

set(count 0)
foreach(declaration ${declarations})
  string(REGEX MATCH "([a-z0-9_]+)\\( ?(.*)\\)" matched "${declaration}")
  set(name ${CMAKE_MATCH_1})
  set(parameters "${CMAKE_MATCH_2}")
  string(REPLACE ", " ";" each_parameter "${parameters}")
  set(arguments "")
  set(fields "")
  set(outputs "")
  foreach(parameter ${each_parameter})
    string(REGEX REPLACE "\\[.*" "" parameter "${parameter}")
    string(REGEX MATCH "[a-z0-9_]+$" argument "${parameter}")
    list(APPEND arguments ${argument})
    if(parameter MATCHES "^(risq_context \\*context|const char \\*path)$")
      string(APPEND fields ", .${argument} = ${argument}")
    elseif(parameter MATCHES "\\*\\*|^risq_parts" OR
           (name MATCHES "_to_arrow" AND parameter MATCHES "^struct Arrow"))
      list(APPEND outputs "{${argument}, sizeof *${argument}}")
    endif()
  endforeach()
  list(JOIN arguments ", " arguments)
  if(outputs)
    list(JOIN outputs ", " outputs)
    string(APPEND fields ", .outputs = {${outputs}}")
  endif()
  string(APPEND flags "--wrap=${name}\n")
  string(APPEND names "    {.name = \"${name}\"},\n")
  string(APPEND wrappers "
risq_status __real_${name}(${parameters});
risq_status __wrap_${name}(${parameters})
{
    public_call call_ = {.function = &public_functions[${count}],
                         .return_address = __builtin_return_address(0)${fields}};
    while (needs_attempt(&call_))
        call_.status = __real_${name}(${arguments});
    return call_.status;
}
")
  math(EXPR count "${count} + 1")
endforeach()

file(WRITE ${FLAGS} "${flags}")
file(WRITE ${SOURCE} "#include \"faults/sweep.h\"
#include \"risq/risq.h\"

public_function public_functions[] = {
${names}};
const int public_function_count = ${count};
${wrappers}")
