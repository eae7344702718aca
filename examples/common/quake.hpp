#pragma once

#include <absl/time/time.h>

#include <rangeline/rangeline.hpp>
#include <string>

namespace example {

struct Quake {
  std::string region;
  absl::Time time;
  double magnitude = 0;
  double depthKm = 0;
  std::string place;

  bool operator==(const Quake&) const = default;
};
RANGELINE_FIELDS(Quake, region, time, magnitude, depthKm, place);

}  // namespace example
