# What tfdsl::text and tfdsl::audio add to tfdsl::io, both where tfdsl is built and where an installed
# one is used. It sets tfdsl_text_missing and tfdsl_audio_missing to those that were not found.

# tfdsl_find_library(COMPONENT NAME HEADER) makes the target tfdsl::NAME. Debian has no CMake files
# for these libraries.
function(tfdsl_find_library component name header)
  find_path(TFDSL_${name}_INCLUDE_DIR ${header})
  find_library(TFDSL_${name}_LIBRARY ${name})
  if(NOT TFDSL_${name}_INCLUDE_DIR OR NOT TFDSL_${name}_LIBRARY)
    set(tfdsl_${component}_missing ${tfdsl_${component}_missing} lib${name} PARENT_SCOPE)
  elseif(NOT TARGET tfdsl::${name})
    add_library(tfdsl::${name} UNKNOWN IMPORTED)
    set_target_properties(tfdsl::${name} PROPERTIES IMPORTED_LOCATION ${TFDSL_${name}_LIBRARY}
      INTERFACE_INCLUDE_DIRECTORIES ${TFDSL_${name}_INCLUDE_DIR})
  endif()
endfunction()

set(tfdsl_text_missing ${tfdsl_io_missing})
tfdsl_find_library(text pcre2-8 pcre2.h)
tfdsl_find_library(text utf8proc utf8proc.h)

set(tfdsl_audio_missing ${tfdsl_io_missing})
tfdsl_find_library(audio sndfile sndfile.h)
tfdsl_find_library(audio samplerate samplerate.h)
