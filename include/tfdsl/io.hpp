#pragma once

// All of tfdsl, and the file formats. Link `tfdsl::io`, which adds zlib.

#include "tfdsl/tfdsl.hpp"

#include "tfdsl/io/idx.hpp"
