#pragma once

// The public header of a format reaches its machinery through a few entry points. It includes the
// header that defines them, or under TFDSL_PRECOMPILED_FORMATS only declares them.
//
// The sources in src/formats define TFDSL_COMPILING_FORMATS, which makes the compiler emit each
// entry point that they include. It stays inline, so files of both modes link into one program.
// No entry point is a constrained template, which g++ and clang name differently.

#ifdef TFDSL_COMPILING_FORMATS
#define TFDSL_ENTRY_POINT [[gnu::used]] inline
#else
#define TFDSL_ENTRY_POINT inline
#endif
