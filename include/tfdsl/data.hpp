#pragma once

// All of tfdsl, and input pipelines.

#include "tfdsl/tfdsl.hpp"

#include "tfdsl/data/augment.hpp"
#include "tfdsl/data/prefetch.hpp"
#include "tfdsl/data/rebatch.hpp"
#include "tfdsl/data/stages.hpp"
