#include "mirror/damage.hpp"

namespace rangeline::testing::damage {
namespace {

TEST_CASE("a query refuses pages that overlap") {
  const Subject subject;
  const std::string key = subject.keysIn(kByTimePart).at(1);
  const std::string bytes = subject.get(key);
  detail::ByteReader in(bytes);
  detail::PageHeader header = detail::PageHeader::read(in);
  --header.low.value().head;
  std::string overlapping;
  header.appendTo(overlapping);
  subject.set(key, overlapping.append(in.rest()));
  const Ticks cold = subject.coldCopy();
  CHECK_ERROR(cold.query(everyRow()).toVector(), kDataLoss, "chain of pages");
  CHECK_ERROR(cold.count(everyRow()), kDataLoss, "chain of pages");
  CHECK_ERROR(cold.query(everyRow().withDescendingRange()).toVector(), kDataLoss, "chain of pages");
}

TEST_CASE("a query is not failed by a damaged page that follows its rows") {
  const Subject subject;
  subject.set(subject.keysIn(kByTimePart).at(2), "junk");
  const Ticks cold = subject.coldCopy();
  CHECK(valueOf(cold.count(TickQuery::withKey("a").over(kByTime, 1, 20))) == 20);
  CHECK_ERROR(cold.count(TickQuery::withKey("a").over(kByTime)), kDataLoss, "a page");
}

TEST_CASE("a walk refuses a chain that lacks any of its pages") {
  for (std::size_t nth = 0; nth < 3; ++nth) {
    CAPTURE(nth);
    const Subject subject;
    subject.set(subject.keysIn(kByTimePart).at(nth), std::nullopt);
    const Ticks cold = subject.coldCopy();
    CHECK_ERROR(cold.count(everyRow()), kDataLoss, "chain of pages");
    CHECK_ERROR(cold.query(everyRow()).toVector(), kDataLoss, "chain of pages");
    CHECK_ERROR(cold.query(everyRow().withDescendingKeys().withDescendingRange()).toVector(),
                kDataLoss, "chain of pages");
  }
}

}  // namespace
}  // namespace rangeline::testing::damage
