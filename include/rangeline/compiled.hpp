#pragma once

// The library's definitions, for a program that defines RANGELINE_SEPARATE_COMPILATION in all its
// source files. Include this in exactly one of them, or link the CMake target rangeline::compiled.

#include "rangeline/arrow/detail/definitions.hpp"
#include "rangeline/compiled/detail/core.hpp"
#include "rangeline/compiled/detail/executor.hpp"
#include "rangeline/compiled/detail/gateway.hpp"
