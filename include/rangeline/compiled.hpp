#pragma once

// The engine's definitions, for a program that defines RANGELINE_SEPARATE_COMPILATION in all its
// source files. Include this in exactly one of them, or link the CMake target rangeline::compiled.

#include "rangeline/derive/detail/fold_definitions.hpp"
#include "rangeline/engine/definitions.hpp"
#include "rangeline/query/detail/analytics_definitions.hpp"
