# `cpack` makes an archive and a Debian package.

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_FILE_NAME tfdsl-${PROJECT_VERSION})
set(CPACK_PACKAGE_CONTACT "The tfdsl project")
set(CPACK_PACKAGE_DESCRIPTION
  "Tensors with dtypes, shapes and devices in their types, and automatic differentiation.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)

set(CPACK_DEBIAN_PACKAGE_NAME libtfdsl-dev)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libeigen3-dev (>= 3.4), libboost-dev (>= 1.74), libfmt-dev (>= 9)")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
  "zlib1g-dev, libpng-dev, libjpeg-dev, libprotozero-dev, nlohmann-json3-dev (>= 3.11), \
libpcre2-dev (>= 10.40), libutf8proc-dev, libsndfile1-dev, libsamplerate0-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libopenmpi-dev, libdlpack-dev")
include(CPack)
