#pragma once

// The library's version. The CMake package and the pkg-config files take theirs from these lines.
/// The first part of the version.
#define RANGELINE_VERSION_MAJOR 1
/// Its second part.
#define RANGELINE_VERSION_MINOR 2
/// Its third part.
#define RANGELINE_VERSION_PATCH 0

/// The version as one number for `#if`: 1.2.3 is 10203.
#define RANGELINE_VERSION \
  (RANGELINE_VERSION_MAJOR * 10000 + RANGELINE_VERSION_MINOR * 100 + RANGELINE_VERSION_PATCH)
