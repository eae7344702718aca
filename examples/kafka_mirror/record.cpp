#include "record.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include <cmath>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <utility>

#include "errors.hpp"
#include "log.hpp"

namespace kafka_mirror {
namespace {

bool isUtf8(const std::string& text) {
  try {
    static_cast<void>(nlohmann::json(text).dump());
    return true;
  } catch (const nlohmann::json::type_error&) {
    return false;
  }
}

/// Answers hold the text as it is, so it may not have what only this parser forgives: a byte order
/// mark, or a zero byte with anything after it.
nlohmann::json parseObject(const std::string& text) {
  nlohmann::json object = nlohmann::json::parse(text, nullptr, false);
  if (!object.is_object() || !absl::StartsWith(absl::StripLeadingAsciiWhitespace(text), "{") ||
      text.find('\0') != std::string::npos) {
    reject("its value is not a JSON object");
  }
  return object;
}

absl::Duration lengthOfUnit(const std::string& unit) {
  if (unit == "s") return absl::Seconds(1);
  if (unit == "us") return absl::Microseconds(1);
  if (unit == "ns") return absl::Nanoseconds(1);
  return absl::Milliseconds(1);
}

absl::Time timeOfNumber(const nlohmann::json& number, const Options& options) {
  // As seconds these are the years 1973 to 5138, and as milliseconds the first three after 1970.
  constexpr double kLeastLikelySeconds = 1e8;
  constexpr double kMostLikelySeconds = 1e11;
  constexpr double kSecondsToYear10000 = 253'402'300'800;
  const absl::Duration unit = lengthOfUnit(options.timeUnit);
  const double size = std::abs(number.get<double>());
  const bool isWhole = number.is_number_integer() && size < 0x1p63;
  const bool mayBeSeconds = !isWhole || (size >= kLeastLikelySeconds && size < kMostLikelySeconds);
  if (size * absl::ToDoubleSeconds(unit) >= kSecondsToYear10000 ||
      (options.timeUnit.empty() && mayBeSeconds)) {
    reject("its field {} is {}, which is no likely count of {} since 1970; give its --time-unit",
           shown(options.timeField), number.dump(),
           options.timeUnit.empty() ? "ms" : options.timeUnit);
  }
  if (isWhole) return absl::UnixEpoch() + unit * number.get<std::int64_t>();
  // A double holds a present-day time only to about a microsecond.
  return absl::FromUnixMicros(
      std::llround(number.get<double>() * absl::ToDoubleMicroseconds(unit)));
}

absl::Time timeIn(const nlohmann::json& object, const Options& options) {
  const std::string& name = options.timeField;
  const auto field = object.find(name);
  if (field == object.end()) reject("it has no field {}", shown(name));
  if (field->is_number()) return timeOfNumber(*field, options);
  if (field->is_string()) {
    const auto time = rl::parseBound<absl::Time>(name, field->get<std::string>());
    if (!time.ok())
      reject("its field {}", std::string(absl::StripPrefix(time.status().message(), "bound ")));
    if (time->value()) return *time->value();
  }
  reject("its field {} is neither an RFC 3339 time nor a number", shown(name));
}

}  // namespace

Record parseRecord(RawRecord raw, const Options& options) {
  if (!raw.key) reject("it has no key");
  if (!isUtf8(*raw.key)) reject("its key is not UTF-8");
  Record record{*std::move(raw.key), std::nullopt, std::move(raw.origin)};
  if (!raw.value) return record;

  const nlohmann::json object = parseObject(*raw.value);
  const bool hasField = !options.timeField.empty();
  if (!hasField && !raw.timestamp) reject("it has no timestamp; give --time-field");
  record.value =
      Document{hasField ? timeIn(object, options) : *raw.timestamp, *std::move(raw.value)};
  if (const auto number = object.find(options.numberField);
      !options.numberField.empty() && number != object.end() && number->is_number()) {
    record.value->number = number->get<double>();
  }
  return record;
}

}  // namespace kafka_mirror
