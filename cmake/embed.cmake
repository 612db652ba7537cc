# cmake -DINPUT=file -DOUTPUT=file.c -DNAME=symbol -P embed.cmake
# Defines NAME as the file's bytes, and NAME_bytes as their number.

file(READ "${INPUT}" digits HEX)
string(REPEAT "." 48 line)
string(REGEX REPLACE "${line}" "\\0\n" digits "${digits}")
string(REGEX REPLACE "[0-9a-f][0-9a-f]" "0x\\0," bytes "${digits}")
file(WRITE "${OUTPUT}" "#include <stddef.h>
const unsigned char ${NAME}[] = {
${bytes}};
const size_t ${NAME}_bytes = sizeof ${NAME};
")
