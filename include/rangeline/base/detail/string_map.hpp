#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

namespace rangeline::detail {

struct StringHash : std::hash<std::string_view> {
  using is_transparent = void;
};

/// A hash map that can be searched by `std::string_view`. abseil's is faster, but is slow to
/// compile, and every file that includes rangeline would pay for that.
template <class T>
using StringMap = std::unordered_map<std::string, T, StringHash, std::equal_to<>>;

}  // namespace rangeline::detail
