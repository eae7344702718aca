#include "rangeline/engine/format/page.hpp"

#include <doctest/doctest.h>

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rangeline/engine/format/page_format.hpp"
#include "rangeline/engine/format/row_layouts.hpp"
#include "rangeline/engine/format/stored_index.hpp"
#include "rangeline/engine/legacy/old_entries.hpp"
#include "rangeline/engine/tail/leaf.hpp"
#include "rangeline/rows/row_cells.hpp"
#include "support/old_formats.hpp"
#include "support/status.hpp"

namespace rangeline::detail::page_test {
namespace {

using testing::PackedKey;
using enum ColumnKind;

constexpr std::uint64_t kAllOnes = ~std::uint64_t{0};

const std::vector<FieldSpec>& fields() {
  static const std::vector<FieldSpec> kFields = {{"number", "", {kSigned}, std::string(1, '\0')},
                                                 {"text", "", {kBytes}, std::string(1, '\0')},
                                                 {"added", "", {kUnsigned}, "\7"}};
  return kFields;
}

StoredIndex indexOf(const RowLayouts& layouts, Merging merging = Merging::kByPlace) {
  const RowKinds kinds = layouts.rowKinds(layouts.current(), merging == Merging::kReplaceByKey);
  return {{{}, KeySpace(1, 3)}, 1, merging, {}, kinds, &layouts};
}

absl::StatusOr<PagePtr> parse(std::string_view pageKey, std::string_view bytes,
                              const StoredIndex& index) {
  return readPage(index, index.space.storeKey(pageKey), bytes);
}

enum class Form { kPage, kOldChunk };
constexpr std::array kForms{Form::kPage, Form::kOldChunk};

/// The last page of the key "k", with a number and a text in each row. It has a low fence, unless
/// its first rows are of `earlier` keys.
struct Sample {
  static constexpr std::string_view kPageKey = "k\1";

  Sample(Form form, std::size_t rows, const std::vector<PackedKey>& earlier = {}) {
    using namespace std::string_literals;
    for (const auto& [key, count] : earlier)
      keys.resize(keys.size() + (count < 99 ? count : 0), key);
    keys.resize(rows, "k");
    const std::vector<std::string> choices = {"", "\0"s, "a", "a\0\xff"s, std::string(130, 'x')};
    const StoredIndex index = indexOf(layouts);
    Leaf buffer;
    RowCells cells(layouts.valueKinds(layouts.current()).size());
    for (std::size_t row = 0; row < rows; ++row) {
      cells.setPlace({10 + row, "rest", row + 1});
      std::string value;
      appendVarint(value, zigzag(numberAt(row)));
      appendSized(value, texts.emplace_back(choices[row * 3 % choices.size()]));
      REQUIRE(cells.setValue(layouts.valueKinds(layouts.current()), value));
      buffer.insert(index.kinds, row, keys[row], cells, rows);
    }
    RowBuffer::Room room;
    const Columns empty(index.kinds.size());
    const Run run = rows > 0 ? buffer.rows(index.kinds, room) : Run{"k", empty.data()};
    const Fence low = earlier.empty() ? Fence({5, "", 1}) : std::nullopt;
    bytes = PageEncoder().encode(index, "k", low, run);
    if (form == Form::kPage) return;
    ByteReader in(bytes);
    const std::string_view totals = earlier.empty() ? PageHeader::read(in).totals : "";
    bytes = testing::OldChunk{0, 1, low, earlier, totals}.encode(index.kinds, run);
  }

  absl::StatusOr<PagePtr> page() const { return parse(kPageKey, bytes, indexOf(layouts)); }

  static std::int64_t numberAt(std::size_t row) { return 3 * static_cast<std::int64_t>(row) - 9; }

  RowLayouts layouts{fields(), {{0, 1}}};
  std::vector<std::string> keys;
  std::vector<std::string> texts;
  std::string bytes;
};

/// In both forms: one key, with totals if it has 16 rows, and several, as numbers and as bytes.
std::vector<Sample> allSamples() {
  std::vector<Sample> samples;
  for (const Form form : kForms) {
    for (const std::size_t size : {0, 1, 15, 16}) samples.emplace_back(form, size);
    for (const char* second : {"b", "bee"})
      samples.emplace_back(form, 6, std::vector<PackedKey>{{"a", 2}, {second, 3}});
  }
  return samples;
}

TEST_CASE("a page gives back its fence, keys and rows") {
  for (const Sample& sample : allSamples()) {
    CAPTURE(sample.keys.size());
    const PagePtr page = testing::valueOf(sample.page());
    const Run& run = page->rows();
    CHECK(page->isLegacy() == !sample.bytes.starts_with(PageHeader::kMagic));
    CHECK(page->isLast());
    CHECK(page->lastKey() == "k");
    CHECK(page->firstKey() == (run.keys == nullptr ? "k" : "a"));
    const PlaceView from = run.keys == nullptr ? PlaceView{5, "", 2} : PlaceView();
    CHECK(std::is_eq(compare(page->from().place.value(), from)));
    REQUIRE(run.size() == sample.keys.size());
    KeyBytes room;
    for (std::size_t row = 0; row < run.size(); ++row) {
      CHECK(run.keyOf(row, room) == sample.keys[row]);
      CHECK(std::is_eq(compare(run.place(row), {10 + row, "rest", row + 1})));
      CHECK(static_cast<std::int64_t>(run.values()[0].word(row)) == Sample::numberAt(row));
      CHECK(run.values()[1].bytes(row) == sample.texts[row]);
    }
  }
}

TEST_CASE("a page gives each of its keys its own rows, and not the totals of all") {
  for (const Form form : kForms) {
    for (const std::string second : {"d", "dog"}) {
      const PagePtr page = testing::valueOf(Sample(form, 16, {{"b", 2}, {second, 3}}).page());
      CHECK(page->rows().keys->numberBytes == (second == "d" ? 1 : 0));
      const auto rowsOf = [&](std::string_view key) {
        Run run = page->rows();
        cutBefore(run, {key});
        cutAfter(run, Edge::after(key));
        CHECK(run.totals == nullptr);
        return run.empty() ? "none" : std::to_string(run.begin) + " to " + std::to_string(run.end);
      };
      CHECK(rowsOf("b") == "0 to 2");
      CHECK(rowsOf(second) == "2 to 5");
      CHECK(rowsOf("k") == "5 to 16");
      for (const std::string_view absent : {"a", "bb", "c", "e", "z"})
        CHECK(rowsOf(absent) == "none");
    }
  }
}

TEST_CASE("keys that are out of order, or leave the page's own key no row, are DataLoss") {
  const std::vector<std::vector<PackedKey>> cases = {{{"b", 1}, {"a", 1}},
                                                     {{"b", 1}, {"ab", 1}},
                                                     {{"a", 1}, {"z", 1}},
                                                     {{"z", 1}},
                                                     {{"a", 1}, {"b", 3}}};
  for (const Form form : kForms) {
    for (const std::vector<PackedKey>& earlier : cases)
      CHECK_ERROR(Sample(form, 4, earlier).page(), kDataLoss, "page");
  }
}

TEST_CASE("packed keys that are repeated, or have no rows or too many, are DataLoss") {
  const std::vector<std::vector<PackedKey>> cases = {
      {{"a", 1}, {"a", 1}}, {{"k", 1}}, {{"a", 1}, {"k", 1}},
      {{"a", 0}},           {{"a", 4}}, {{"a", 1}, {"b", kAllOnes}}};
  for (const std::vector<PackedKey>& earlier : cases)
    CHECK_ERROR(Sample(Form::kOldChunk, 4, earlier).page(), kDataLoss, "page");
}

TEST_CASE("a page of 16 rows stores its totals") {
  for (const Form form : kForms) {
    const PagePtr page = testing::valueOf(Sample(form, 16).page());
    REQUIRE(page->rows().totals != nullptr);
    ByteReader in(page->rows().totals->of(0));
    const ColumnTotals totals = ColumnTotals::read(kSigned, in);
    CHECK(in.finished());
    CHECK(totals.count() == 16);
    CHECK(static_cast<std::int64_t>(totals.min()) == -9);
    CHECK(totals.max() == 36);
    CHECK(static_cast<std::int64_t>(totals.integerSum()) == 216);
  }
}

TEST_CASE("an old point or secondary entry is read as a page of one row") {
  const RowLayouts later(fields(), {{0, 1}, {2, 1}});
  StoredIndex index = indexOf(later, Merging::kReplaceByKey);
  const std::string entry = testing::oldPointEntry(0, 9, "\2\4text", "rank");
  const PagePtr point = testing::valueOf(parse("key", entry, index));
  CHECK(point->isLegacy());
  CHECK(point->storeKey() == index.space.storeKey("key"));
  REQUIRE(point->rows().size() == 1);
  CHECK(point->rows().key == "key");
  CHECK(point->rows().place(0).sequence == 9);
  CHECK(point->rows().values()[0].word(0) == 7);
  CHECK(point->rows().values()[1].bytes(0) == "text");
  CHECK(point->rows().values()[2].bytes(0) == "rank");
  for (std::size_t kept = 0; kept < entry.size(); ++kept)
    CHECK_ERROR(parse("key", entry.substr(0, kept), index), kDataLoss, "a current value");

  index.kinds = SecondaryEntry::kKinds;
  index.layouts = nullptr;
  const PagePtr secondary =
      testing::valueOf(parse("a long namekey", testing::oldSecondaryEntry(11), index));
  KeyBytes room;
  CHECK(SecondaryEntry::of(secondary->rows(), 0, room).value().indexed == "a long name");
  CHECK(SecondaryEntry::of(secondary->rows(), 0, room).value().key == "key");
  for (const char* bytes : {"", "\13x"})
    CHECK_ERROR(parse("a long namekey", bytes, index), kDataLoss, "a secondary index");
}

TEST_CASE("stored totals keep a sum that is past 64 bits") {
  for (const ColumnKind kind : {kSigned, kUnsigned}) {
    for (const std::uint64_t cell : {kSignBit, kSignBit - 1, kAllOnes}) {
      ColumnTotals totals(kind);
      for (int row = 0; row < 5; ++row) totals.add(cell);
      std::string bytes;
      totals.appendTo(bytes);
      ByteReader in(bytes);
      const Int128 each = kind == kSigned ? Int128{static_cast<std::int64_t>(cell)} : Int128{cell};
      CHECK((ColumnTotals::read(kind, in).integerSum() == 5 * each));
    }
  }
}

TEST_CASE("a page of any size, even an empty one, is read under a later schema") {
  const RowLayouts later(fields(), {{0, 1}, {2, 1}});
  for (const Sample& sample : allSamples()) {
    const std::size_t size = sample.keys.size();
    CAPTURE(size);
    const PagePtr page = testing::valueOf(parse(Sample::kPageKey, sample.bytes, indexOf(later)));
    const Run run = page->rows();
    REQUIRE(run.size() == size);
    CHECK(run.totals == nullptr);
    for (std::size_t row = 0; row < size; ++row) {
      CHECK(run.values()[0].word(row) == 7);
      CHECK(run.values()[1].bytes(row) == sample.texts[row]);
    }
  }
}

TEST_CASE("a page that is cut short, too long or under a bad key is DataLoss") {
  for (const Sample& sample : allSamples()) {
    const auto load = [&](std::string_view key, const std::string& bytes) {
      return parse(key, bytes, indexOf(sample.layouts));
    };
    for (std::size_t kept = 0; kept < sample.bytes.size(); ++kept)
      CHECK_ERROR(load(Sample::kPageKey, sample.bytes.substr(0, kept)), kDataLoss, "page");
    CHECK_ERROR(load(Sample::kPageKey, sample.bytes + '\0'), kDataLoss, "page");
    for (const std::string_view key : {"", "k", "k\2", "k\1\1"})
      CHECK_ERROR(load(key, sample.bytes), kDataLoss, "page");
  }
}

TEST_CASE("a page with a fence that no place follows is DataLoss") {
  const RowLayouts layouts(fields(), {{0, 1}});
  const auto load = [&](const Fence& low, const Fence& high) {
    const StoredIndex index = indexOf(layouts);
    const Columns none(index.kinds.size());
    const std::string bytes = PageEncoder().encode(index, "k", low, {"k", none.data()});
    return parse(EdgeBytes({"k", high}).view(), bytes, index);
  };
  CHECK_OK(load(PlaceView{1, "", kLastSequence}, PlaceView{2, "", kLastSequence}));
  CHECK_ERROR(load({}, PlaceView{2, "", kAllOnes}), kDataLoss, "page");
  CHECK_ERROR(load(PlaceView{1, "", kAllOnes}, {}), kDataLoss, "page");
}

/// Whether `bytes` are in the one allocation that holds all of the page.
bool liesWithin(std::string_view bytes, const Page& page) {
  const auto offset =
      reinterpret_cast<std::uintptr_t>(bytes.data()) - reinterpret_cast<std::uintptr_t>(&page);
  return offset <= page.memoryBytes() && bytes.size() <= page.memoryBytes() - offset;
}

// The store's checksums find a changed value. A page has only to keep its reads within itself.
TEST_CASE("a page with a flipped bit is DataLoss, or points only at its own bytes") {
  for (const Sample& sample : allSamples()) {
    for (std::size_t bit = 0; bit < 8 * sample.bytes.size(); ++bit) {
      std::string bytes = sample.bytes;
      bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ (1 << (bit % 8)));
      const absl::StatusOr<PagePtr> parsed =
          parse(Sample::kPageKey, bytes, indexOf(sample.layouts));
      REQUIRE((parsed.ok() || absl::IsDataLoss(parsed.status())));
      if (!parsed.ok()) continue;
      const Run& run = (*parsed)->rows();
      for (std::size_t row = run.begin; row < run.end; ++row) {
        REQUIRE(liesWithin(placeOf(run.columns, row).rest, **parsed));
        REQUIRE(liesWithin(run.values()[1].bytes(row), **parsed));
        if (run.keys != nullptr && run.keys->numberBytes == 0)
          REQUIRE(liesWithin(run.keys->cells.bytes(row), **parsed));
      }
    }
  }
}

}  // namespace
}  // namespace rangeline::detail::page_test
