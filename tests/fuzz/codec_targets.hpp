#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/target.hpp"
#include "rangeline/codec/detail/record_codec.hpp"
#include "rangeline/codec/detail/show.hpp"
#include "rangeline/codec/flat_key_codec.hpp"
#include "rangeline/query/parse_bound.hpp"
#include "rangeline/sql/detail/json_writer.hpp"
#include "rangeline/sql/detail/key_parts.hpp"
#include "support/every_type.hpp"

// Keys, values and the text of bounds.

namespace rangeline::fuzz {

namespace every_type = testing::every_type;

template <class K>
bool decodeKey(std::string_view bytes) {
  const absl::StatusOr<K> key = KeyCodec<K>::decode(bytes);
  if (!key.ok()) return false;
  require(encoded(KeyCodec<K>(), *key) == bytes, "a key has one encoding");
  return !detail::show(*key).empty();
}

template <class K>
bool decodeFlatKey(std::string_view text) {
  return FlatKeyCodec<K, std::int64_t>().decode(text).ok();
}

inline bool runKey(std::string_view input) {
  constexpr std::array kDecoders{decodeKey<every_type::Key>, decodeKey<every_type::Times>,
                                 decodeFlatKey<std::string>, decodeFlatKey<int>};
  const auto decode = kDecoders[takeChoice(input, kDecoders.size())];
  return decode(input);
}

inline Seeds keySeeds() {
  Seeds seeds;
  for (int n = 0; n < 4; ++n) {
    seeds.push_back(choosing(0, encoded(KeyCodec<every_type::Key>(), every_type::keyAt(n))));
    seeds.push_back(choosing(1, encoded(KeyCodec<every_type::Times>(), every_type::timesAt(n))));
    seeds.push_back(choosing(2, FlatKeyCodec<std::string, std::int64_t>().encode("a_b", n - 2)));
    seeds.push_back(choosing(3, FlatKeyCodec<int, std::int64_t>().encode(-n, n - 2)));
  }
  return seeds;
}

struct Tree {
  std::vector<Tree> children;
};
RANGELINE_FIELDS(Tree, children);

template <class V>
bool decodeValue(std::string_view bytes) {
  const ValueCodec<V> codec;
  const absl::StatusOr<V> value = codec.decode(bytes);
  if (!value.ok()) return false;
  const std::string again = encoded(codec, *value);
  require(encoded(codec, codec.decode(again).value()) == again, "a value survives its encoding");
  return true;
}

/// As a scan does, which leaves out the check that each cell fits its type.
inline bool decodeColumns(std::string_view bytes) {
  static const detail::DefaultValueFormat<every_type::Value> kFormat;
  static const detail::ColumnKinds kKinds = kFormat.kinds();
  std::vector<detail::Column> columns(kKinds.size());
  detail::ByteReader in(bytes);
  detail::holdEncodedRow(in, kKinds, columns.data());
  every_type::Value value;
  return in.finished() && kFormat.read(columns.data(), 0, value).ok();
}

inline bool runValue(std::string_view input) {
  constexpr std::array kDecoders{decodeValue<every_type::Value>, decodeColumns, decodeValue<Tree>};
  const auto decode = kDecoders[takeChoice(input, kDecoders.size())];
  return decode(input);
}

inline Seeds valueSeeds() {
  Seeds seeds;
  for (int n = 0; n < 10; ++n) {
    seeds.push_back(
        choosing(n % 2, encoded(ValueCodec<every_type::Value>(), every_type::valueAt(n / 2))));
  }
  Tree tree;
  for (int depth = 1; depth < detail::kMaxContainerDepth; ++depth) tree = Tree{{tree, Tree()}};
  seeds.push_back(choosing(2, encoded(ValueCodec<Tree>(), tree)));
  return seeds;
}

template <class V>
bool showAsJson(std::string_view bytes) {
  namespace sql = detail::sql;
  static const sql::StoredType kList =
      detail::tabular::storedTypeOf(ValueCodec<std::vector<V>>::name());
  return sql::JsonWriter::show(kList, bytes).ok();
}

inline bool showKeyParts(std::string_view bytes) {
  using Codec = KeyCodec<every_type::Key>;
  static const detail::sql::KeyParts kParts = detail::tabular::keyPartsOf(Codec::name(), "key");
  std::vector<detail::sql::SqlValue> values;
  const bool isShown = detail::sql::readKeyParts(kParts, bytes, values).ok();
  require(isShown || !Codec::decode(bytes).ok(), "SQL shows every key");
  return isShown;
}

/// The SQL tables read keys and containers by the names of their types.
inline bool runSql(std::string_view input) {
  constexpr std::array kReaders{showKeyParts, showAsJson<every_type::Value>, showAsJson<Tree>};
  const auto read = kReaders[takeChoice(input, kReaders.size())];
  return read(input);
}

inline Seeds sqlSeeds() {
  Seeds seeds{choosing(2, encoded(ValueCodec<Tree>(), Tree{{Tree{{Tree()}}, Tree()}}))};
  for (int n = 0; n < 5; ++n) {
    seeds.push_back(choosing(0, encoded(KeyCodec<every_type::Key>(), every_type::keyAt(n))));
    seeds.push_back(choosing(1, encoded(ValueCodec<every_type::Value>(), every_type::valueAt(n))));
  }
  return seeds;
}

template <class... T>
bool parseAsEach(std::string_view text) {
  return (0 + ... + int{parseBound<T>("from", text).ok()}) > 0;
}

inline bool runBound(std::string_view input) {
  namespace chrono = std::chrono;
  parseAsEach<std::string>(input);
  return parseAsEach<bool, std::int8_t, std::uint32_t, std::int64_t, std::uint64_t, absl::int128,
                     absl::uint128, float, double, every_type::Grade, absl::Time, absl::Duration,
                     absl::CivilDay, chrono::year_month_day, chrono::sys_days,
                     chrono::sys_time<chrono::nanoseconds>, chrono::nanoseconds, chrono::years,
                     chrono::duration<float>, chrono::duration<std::uint8_t, std::pico>>(input);
}

inline Seeds boundSeeds() {
  return {"true",
          " -42 ",
          "170141183460469231731687303715884105727",
          "2.5e-3",
          "-inf",
          "2018-02-01",
          "0000-01-01 00:00:00z",
          "9999-12-31T23:59:60.123456789-23:59",
          "1h30m0.25ns",
          "-2562047788015215h30m8s"};
}

}  // namespace rangeline::fuzz
