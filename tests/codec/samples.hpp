#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/strings/escaping.h>

#include <compare>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rangeline/base/detail/hex.hpp"
#include "rangeline/codec/fields.hpp"
#include "rangeline/codec/key_codec.hpp"
#include "rangeline/codec/value_codec.hpp"
#include "support/status.hpp"

// Types as a host would declare them.

namespace samples {

enum class Level : std::int8_t { kLow = -1, kUsual, kHigh };

struct Sensor {
  std::string site;
  std::int32_t number = 0;
  friend auto operator<=>(const Sensor&, const Sensor&) = default;
};
RANGELINE_FIELDS(Sensor, site, number);

struct Reading {
  Sensor sensor;
  std::optional<double> celsius;
  std::vector<std::int32_t> codes;
  Level level = Level::kHigh;
  friend bool operator==(const Reading&, const Reading&) = default;
};
RANGELINE_FIELDS(Reading, sensor, celsius, codes, level);

struct Tree {
  std::int32_t label = 0;
  std::vector<Tree> children;
  friend bool operator==(const Tree&, const Tree&) = default;
};
RANGELINE_FIELDS(Tree, label, children);

/// Has codecs of its own.
struct Word {
  std::string text;
  friend auto operator<=>(const Word&, const Word&) = default;
};

/// Writes a word as it is, with no framing. It refuses to write `?` and to read `!`.
struct WordCodec {
  static std::string name() { return "word"; }
  static int version() { return 3; }
  static absl::Status encode(const Word& word, std::string& out) {
    if (word.text == "?") return absl::InvalidArgumentError("unwritable word");
    out += word.text;
    return absl::OkStatus();
  }
  static absl::StatusOr<Word> decode(std::string_view bytes) {
    if (bytes == "!") return absl::DataLossError("unreadable word");
    return Word{std::string(bytes)};
  }
};

template <class T>
inline constexpr T kLeast = std::numeric_limits<T>::lowest();
template <class T>
inline constexpr T kGreatest = std::numeric_limits<T>::max();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

inline std::string hex(const std::string& bytes) { return absl::BytesToHexString(bytes); }

inline std::string unhex(std::string_view text) { return rangeline::detail::fromHex(text).value(); }

inline void requireOk(const absl::Status& status) { REQUIRE_OK(status); }

template <class T>
std::string keyBytes(const T& key) {
  std::string bytes;
  requireOk(rangeline::KeyCodec<T>::encode(key, bytes));
  return bytes;
}

template <class T>
std::string valueBytes(const T& value) {
  std::string bytes;
  requireOk(rangeline::ValueCodec<T>::encode(value, bytes));
  return bytes;
}

}  // namespace samples

template <>
struct rangeline::KeyCodec<samples::Word> : samples::WordCodec {};
template <>
struct rangeline::ValueCodec<samples::Word> : samples::WordCodec {};
