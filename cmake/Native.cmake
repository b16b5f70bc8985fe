# What TFDSL_NATIVE adds, both where tfdsl is built and where an installed one is used.
set(tfdsl_native_flags -march=native $<$<CONFIG:>:-O2>)
