# What TFDSL_NATIVE adds, both where tfdsl is built and where an installed one is used.
set(tfdsl_native_flags $<$<COMPILE_LANGUAGE:CXX>:-march=native>
  $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:>>:-O2>)
