#include <absl/numeric/int128.h>
#include <absl/time/time.h>
#include <doctest/doctest.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "rangeline/codec/detail/show.hpp"
#include "rangeline/codec/fields.hpp"
#include "rangeline/engine/catalog/schema_change.hpp"
#include "rangeline/engine/format/current_row.hpp"
#include "rangeline/engine/format/schema_encoding.hpp"
#include "support/old_formats.hpp"
#include "support/status.hpp"

namespace rangeline::testing::widening_test {
namespace {

using std::optional;
using std::vector;

/// One stored value, which programs with other types open in turn.
class Stored {
 public:
  template <class V>
  explicit Stored(const V& value) {
    REQUIRE_OK(open<V>({}));
    schema_.id = 1;
    std::string row;
    REQUIRE_OK(ValueCodec<V>::encode(value, row));
    entry_ = oldPointEntry(0, 1, row);
  }

  /// The value as a program with `V` shows it, or the message that refuses that program.
  template <class V>
  std::string as(const detail::MigrationPlan& plan = {}) {
    if (const absl::Status status = open<V>(plan); !status.ok())
      return std::string(status.message());
    const std::string row = valueOf(readRow(valueOf(detail::decodeSchema(schemaBytes()))));
    const V value = valueOf(ValueCodec<V>::decode(row));
    std::string again;
    REQUIRE_OK(ValueCodec<V>::encode(value, again));
    CHECK(again == row);
    return detail::show(value);
  }

  std::string schemaBytes() const { return detail::encodeSchema(schema_); }

  absl::StatusOr<std::string> readRow(const detail::Schema& schema) const {
    const detail::RowLayouts layouts(schema.fields, schema.layouts);
    detail::CurrentRow row;
    RANGELINE_DETAIL_TRY(row.parse(layouts, entry_));
    std::string bytes;
    detail::appendEncodedRow(bytes, layouts.declaredKinds(), row.values(), 0);
    return bytes;
  }

 private:
  template <class V>
  absl::Status open(const detail::MigrationPlan& plan) {
    const detail::TableDeclaration declared{
        .spec = {"int32", detail::DefaultValueFormat<V>().fields()}, .migration = plan};
    RANGELINE_DETAIL_ASSIGN(
        schema_, detail::SchemaChange(schema_, declared, detail::kNewestFormat).resolve(true));
    return absl::OkStatus();
  }

  detail::Schema schema_;
  std::string entry_;
};

bool isRefusal(const std::string& answer) {
  return answer.find(" stored as ") != std::string::npos;
}

template <class T>
constexpr T kLeast = std::numeric_limits<T>::min();
template <class T>
constexpr T kMost = std::numeric_limits<T>::max();

enum class Small : std::int8_t { kLow = -3 };
enum class Large : std::int32_t {};

TEST_CASE("an integer widens to each type that holds all its values, and to no other") {
  CHECK(Stored(kLeast<std::int8_t>).as<std::int16_t>() == "-128");
  CHECK(Stored(kMost<std::uint8_t>).as<std::int16_t>() == "255");
  CHECK(Stored(kMost<std::uint32_t>).as<std::uint64_t>() == "4294967295");
  CHECK(Stored(kLeast<std::int64_t>).as<absl::int128>() == "-9223372036854775808");
  CHECK(Stored(kMost<std::uint64_t>).as<absl::int128>() == "18446744073709551615");
  CHECK(Stored(kMost<std::uint64_t>).as<absl::uint128>() == "18446744073709551615");
  CHECK(Stored(0.25F).as<double>() == "0.25");
  CHECK(Stored(-7).as<double>() == "-7");
  CHECK(Stored(kMost<std::uint32_t>).as<double>() == "4294967295");
  CHECK(Stored(Small::kLow).as<Large>() == "-3");
  CHECK(Stored(std::chrono::duration<int>(5)).as<std::chrono::seconds>() == "5s");

  CHECK(isRefusal(Stored(1).as<std::int16_t>()));
  CHECK(isRefusal(Stored(1).as<std::uint64_t>()));
  CHECK(isRefusal(Stored(1U).as<int>()));
  CHECK(isRefusal(Stored(absl::uint128(1)).as<absl::int128>()));
  CHECK(isRefusal(Stored(std::int64_t{1}).as<double>()));
  CHECK(isRefusal(Stored(1).as<float>()));
  CHECK(isRefusal(Stored(1.0).as<float>()));
  CHECK(isRefusal(Stored(true).as<int>()));
  CHECK(isRefusal(Stored(Small::kLow).as<int>()));
  CHECK(isRefusal(Stored(std::chrono::duration<int>(5)).as<std::chrono::milliseconds>()));
  CHECK(isRefusal(Stored(optional(1)).as<int>()));
}

TEST_CASE("types widen inside optionals, tuples, variants and containers") {
  CHECK(Stored(absl::UnixEpoch()).as<optional<absl::Time>>() == "1970-01-01T00:00:00Z");
  CHECK(Stored(optional<int>()).as<optional<optional<int>>>() == "null");
  CHECK(Stored(vector{1U, 2U}).as<vector<optional<std::int64_t>>>() == "[1, 2]");
  CHECK(Stored(std::array{-1, 2}).as<std::array<absl::int128, 2>>() == "[-1, 2]");
  CHECK(Stored(std::map<unsigned, vector<unsigned>>{{1, {2, 3}}, {4, {}}})
            .as<std::map<std::int64_t, vector<std::int64_t>>>() == "[{1, [2, 3]}, {4, []}]");
  CHECK(Stored(std::variant<int, float>(0.5F)).as<std::variant<int, double, std::string>>() ==
        "0.5");

  CHECK(isRefusal(Stored(vector{1}).as<std::set<int>>()));
  CHECK(isRefusal(Stored(std::array{1, 2}).as<std::array<int, 3>>()));
  CHECK(isRefusal(Stored(std::pair(1, 2)).as<std::tuple<int, int, int>>()));
  CHECK(isRefusal(Stored(std::variant<int, float>(1)).as<std::variant<float, int>>()));
  CHECK(isRefusal(Stored(std::variant<int, float>(1)).as<std::variant<int>>()));
}

struct Point {
  int x = 0;
};
RANGELINE_FIELDS(Point, x);

struct Plane {
  int y = 7;
  int x = 0;
};
RANGELINE_FIELDS(Plane, y, x);

struct Space {
  std::int64_t x = 0;
  optional<int> y = 8;
  vector<Plane> near = {{1, 2}};
};
RANGELINE_FIELDS(Space, x, y, near);

struct Pin {
  Point at;
};
RANGELINE_FIELDS(Pin, at);

struct PlanePin {
  Plane at = {5, 0};
};
RANGELINE_FIELDS(PlanePin, at);

struct LoosePin {
  optional<Plane> at;
};
RANGELINE_FIELDS(LoosePin, at);

struct Moved {
  std::int64_t east = 0;
};
RANGELINE_FIELDS(Moved, east);

TEST_CASE("a struct in a container gains fields, with the defaults that they had then") {
  Stored points(vector<Point>{{1}, {2}});
  CHECK(points.as<vector<Plane>>() == "[{y: 7, x: 1}, {y: 7, x: 2}]");
  CHECK(points.as<vector<Space>>() ==
        "[{x: 1, y: 7, near: [{y: 1, x: 2}]}, {x: 2, y: 7, near: [{y: 1, x: 2}]}]");
  CHECK(isRefusal(points.as<vector<Plane>>()));
  CHECK(isRefusal(Stored(vector<Plane>{{}}).as<vector<Point>>()));

  CHECK(Stored(vector<Pin>{{{3}}}).as<vector<PlanePin>>() == "[{at: {y: 5, x: 3}}]");
  CHECK(Stored(vector<optional<Point>>{{}, Point{4}}).as<vector<optional<Space>>>() ==
        "[null, {x: 4, y: 8, near: [{y: 1, x: 2}]}]");
}

struct Folder {
  unsigned size = 0;
  vector<Folder> inside;
};
RANGELINE_FIELDS(Folder, size, inside);

struct NamedFolder {
  vector<NamedFolder> inside;
  std::string name = "new";
  std::int64_t size = 0;
};
RANGELINE_FIELDS(NamedFolder, inside, name, size);

TEST_CASE("a struct that holds itself widens at every depth") {
  CHECK(
      Stored(Folder{1, {{2, {{3, {}}}}}}).as<NamedFolder>() ==
      R"({inside: [{inside: [{inside: [], name: "new", size: 3}], name: "new", size: 2}], name: "new", size: 1})");
  Folder deepest;
  for (int depth = 1; depth < detail::kMaxContainerDepth; ++depth) deepest = {0, {deepest}};
  CHECK(Stored(deepest).as<NamedFolder>().starts_with("{inside: [{inside: ["));
}

TEST_CASE("a nested struct becomes an optional one, with its dormant members") {
  CHECK(Stored(Pin{{3}}).as<LoosePin>() == "{at: {y: 7, x: 3}}");
  CHECK(Stored(Point{3}).as<optional<Plane>>() == "{y: 7, x: 3}");

  Stored pin(PlanePin{{1, 2}});
  CHECK(pin.as<Pin>() == "{at: {x: 2}}");
  CHECK(pin.as<LoosePin>() == "{at: {y: 1, x: 2}}");
  CHECK(pin.as<Pin>().starts_with(
      R"(field "at" is stored as optional<(y: int32, x: int32)>, not a struct)"));

  // The rows are older than one of the members.
  Stored old(Pin{{3}});
  CHECK(old.as<PlanePin>() == "{at: {y: 5, x: 3}}");
  CHECK(old.as<LoosePin>() == "{at: {y: 5, x: 3}}");

  CHECK(Stored(Pin{{3}}).as<LoosePin>({.removedFields = {"at"}}) == "{at: null}");
}

TEST_CASE("a field is renamed and widened at once") {
  Stored point(Point{-3});
  CHECK(point.as<Moved>().find(R"(renameField("x", "east"))") != std::string::npos);
  CHECK(point.as<Moved>({.renamedFields = {{"x", "east"}}}) == "{east: -3}");
}

struct Padded {
  int x = 0;
  std::string padding = std::string(std::size_t{1} << 20, ' ');
};
RANGELINE_FIELDS(Padded, x, padding);

TEST_CASE("a container that would grow without bound is an error") {
  Stored points(vector<Point>{});
  REQUIRE(points.as<vector<Padded>>() == "[]");
  CHECK_ERROR(
      Stored(vector<Point>(200)).readRow(valueOf(detail::decodeSchema(points.schemaBytes()))),
      kResourceExhausted, "once its items are widened");
}

TEST_CASE("a damaged widening is refused, or gives rows without harm") {
  Stored points(vector<optional<Point>>{{}, Point{-4}});
  const std::size_t start = points.schemaBytes().size();
  REQUIRE_FALSE(isRefusal(points.as<vector<optional<Space>>>()));
  const std::string whole = points.schemaBytes();
  int refused = 0;
  for (std::size_t at = start; at < whole.size(); ++at) {
    for (const int byte : {0, 1, 2, 3, 4, 5, 0x7f, 0xff}) {
      std::string bytes = whole;
      bytes[at] = static_cast<char>(byte);
      const auto schema = detail::decodeSchema(bytes);
      const absl::Status status = schema.ok() ? points.readRow(*schema).status() : schema.status();
      CHECK((status.ok() || absl::IsDataLoss(status)));
      refused += status.ok() ? 0 : 1;
    }
  }
  CHECK(refused > 100);
}

}  // namespace
}  // namespace rangeline::testing::widening_test
