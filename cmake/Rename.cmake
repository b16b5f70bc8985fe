# cmake -DNM=... -DOBJCOPY=... -DOBJDUMP=... -DFROM=object -DTO=object -DSET=set -P Rename.cmake
#
# What Localize.cmake does, for an object of MinGW's. Its linker finds the copies of an inline function
# by the names of their symbols and sections, even if they are local. So all code and constants get
# other names, and variables keep theirs.

cmake_path(GET TO STEM own)
cmake_path(GET TO PARENT_PATH folder)
file(MAKE_DIRECTORY ${folder})

execute_process(COMMAND ${NM} --extern-only --defined-only ${FROM} OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " [TR] _Z[^\n]*" symbols "${symbols}")
list(TRANSFORM symbols REPLACE "^ . " "")
list(FILTER symbols EXCLUDE REGEX "^_ZN5tfdsl6detail7library5built")
if(SET STREQUAL "plain")
  list(FILTER symbols EXCLUDE REGEX "^_ZN5tfdsl6detail7library6chosen")
endif()
list(TRANSFORM symbols REPLACE "(.+)" "--redefine-sym \\1=\\1.${own}")

execute_process(COMMAND ${OBJDUMP} --section-headers ${FROM} OUTPUT_VARIABLE sections COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " \\.(text|[rpx]data)[a-z.]*[$]_Z[^ ]*" sections "${sections}")
list(REMOVE_DUPLICATES sections)
list(TRANSFORM sections REPLACE " (.+)" "--rename-section \\1=\\1.${own} --redefine-sym \\1=\\1.${own}")

list(APPEND symbols ${sections})
list(JOIN symbols "\n" options)
file(WRITE ${TO}.options "${options}")
execute_process(COMMAND ${OBJCOPY} @${TO}.options ${FROM} ${TO} COMMAND_ERROR_IS_FATAL ANY)
