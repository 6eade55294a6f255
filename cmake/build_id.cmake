# Writes OUTPUT, a header that defines BUILD_ID as a hash of the files in HEADERS.
foreach(header ${HEADERS})
  file(SHA1 ${header} hash)
  string(SHA1 id "${id}${hash}")
endforeach()
file(WRITE ${OUTPUT} "#define BUILD_ID \"${id}\"\n")
