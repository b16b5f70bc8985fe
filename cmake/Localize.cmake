# cmake -DNM=... -DOBJCOPY=... -DFROM=object -DTO=object -DSET=set -P Localize.cmake
#
# An object for a wide instruction set holds its own copies of inline functions: the standard
# library's, Eigen's and tfdsl's. A linker keeps one copy of each, and plain code might then call a
# wide one. So all its symbols become local, with two exceptions. One is the function that gives its
# tables. The other is variables, which a program must have once: tfdsl's threads and pool, but also
# the table by which the standard library wakes a waiting thread.
#
# A plain object with Eigen's matrices needs the same. A program that uses those under another -march
# has functions of the same names, which align and pack their memory differently.

execute_process(COMMAND ${NM} --format=sysv --extern-only --defined-only ${FROM}
  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
# A line has the name first and the section last. Data in .data.rel may point to functions.
string(REGEX MATCHALL "[^\n]*\\|\\.t?(bss|data)(\\._Z[^\n]*)?\n" kept "${symbols}")
list(TRANSFORM kept REPLACE " *\\|.*" "")
if(SET STREQUAL "plain")
  list(APPEND kept _ZN5tfdsl6detail7library6chosen*)
endif()
list(TRANSFORM kept PREPEND --keep-global-symbol=)

cmake_path(GET TO PARENT_PATH folder)
file(MAKE_DIRECTORY ${folder})
# Without their groups, the linker discards none of these copies for another object's.
execute_process(COMMAND ${OBJCOPY} --remove-section=.group --wildcard ${kept}
  --keep-global-symbol=_ZN5tfdsl6detail7library5built* ${FROM} ${TO} COMMAND_ERROR_IS_FATAL ANY)
