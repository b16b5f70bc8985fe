#pragma once

// File formats. Link `tfdsl::io`, which adds zlib.

#include "tfdsl/io/idx.hpp"
