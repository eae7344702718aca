// Runs the commands that Oracle.java prints, and fails where rangeline's answer is not the one of
// Kafka Streams, or where a deliberate difference is not as its script says.

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <iostream>
#include <memory>
#include <optional>
#include <rangeline/base/detail/hex.hpp>
#include <rangeline/gateway/partitioner.hpp>
#include <rangeline/rangeline.hpp>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace {

namespace rl = rangeline;
using Words = std::vector<std::string>;

struct Row {
  std::int64_t time = 0;
  int value = 0;
};
RANGELINE_FIELDS(Row, time, value);

using Query = rl::RangeQuery<int, Row>;
using Window = std::tuple<int, std::int64_t, std::int64_t>;

std::optional<int> numberOrNull(const std::string& word) {
  return word == "null" ? std::nullopt : std::optional(std::stoi(word));
}

template <class K, class V>
auto rowsOf(const rl::Mirror<K, V>& mirror) {
  return mirror.query(rl::RangeQuery<K, V>::withNoBounds());
}

/// The mirrors of one script, by the command that starts it.
class Script {
 public:
  explicit Script(const Words& start) : isVersioned_(start[0] == "versioned"), rows_(open(start)) {}

  static bool isStartedBy(const std::string& command) {
    return command == "table" || command == "bytes" || command == "versioned" ||
           command == "groups" || command == "hopping" || command == "sessions";
  }

  /// False if the command is no write.
  bool write(const Words& words) {
    const std::string& command = words[0];
    const auto at = [&](std::size_t n) { return std::stoi(words.at(n)); };
    absl::Status status;
    if (command == "put" && words[2] == "null") {
      status = isVersioned_ ? rows_.eraseAt(at(1), byTime_, at(3)) : rows_.erase(at(1));
    } else if (command == "put" || command == "add") {
      status = rows_.put(at(1), {at(3), at(2)}, rl::Origin{topic_, 0, offset_++});
    } else if (command == "correct") {
      status = rl::Batch()
                   .retract(rows_, at(1), Row{at(4), at(2)}, byTime_)
                   .put(rows_, at(1), {at(4), at(3)})
                   .commit();
    } else if (command == "topic") {
      topic_ = words[1];
    } else if (command == "wait") {
      status = rows_.advanceTime(byTime_, at(1));
    } else if (command == "trim") {
      status = rows_.trim(byTime_, at(1));
    } else if (command == "key") {
      status = bytes_.put(rl::detail::fromHex(words[1]).value(), 0);
    } else {
      return false;
    }
    if (!status.ok()) throw std::runtime_error(status.ToString());
    return true;
  }

  Words answer(const Words& words) const {
    const std::string& command = words[0];
    const auto at = [&](std::size_t n) { return std::stoi(words.at(n)); };
    Words said;
    if (command == "range") {
      const Query range = Query::withRange(numberOrNull(words[1]), numberOrNull(words[2]));
      for (const auto& [key, row] :
           rows_.query(words[3] == "up" ? range : range.withDescendingKeys()))
        said.push_back(fmt::format("{}={}", key, row.value));
    } else if (command == "prefix") {
      for (const auto& row : bytes_.query(
               rl::RangeQuery<std::string, int>::withPrefix(rl::detail::fromHex(words[1]).value())))
        said.push_back(absl::BytesToHexString(row.key));
    } else if (command == "get") {
      if (const std::optional<Row> row = rows_.get(at(1)).value())
        said.push_back(fmt::to_string(row->value));
    } else if (command == "asof") {
      for (const auto& [key, row] : rows_.query(Query::withKey(at(1)).asOf(byTime_, at(2))))
        said.push_back(fmt::to_string(row.value));
    } else if (command == "versions") {
      for (const auto& [key, version] :
           rows_.versions(Query::withKey(at(1)).over(byTime_, at(2), at(3)), byTime_))
        said.push_back(fmt::format("{}[{},{}]", version.value.value, version.validFrom,
                                   version.validTo ? fmt::to_string(*version.validTo) : "null"));
    } else if (command == "totals") {
      for (const auto& [window, total] : rowsOf(windows_))
        said.push_back(
            fmt::format("{}[{},{}]={}", get<0>(window), get<1>(window), get<2>(window), total));
    } else if (command.ends_with("-groups")) {
      for (const auto& [group, total] : rowsOf(groups_))
        said.push_back(fmt::format("{}={}", group, total));
    } else {
      using Partitioner = rl::Partitioner<std::string>;
      const Partitioner rule =
          command == "crc32" ? Partitioner::crc32(at(2)) : Partitioner::murmur2(at(2));
      said.push_back(fmt::to_string(rule.partitionOf(words[1]).value_or(-1)));
    }
    return said;
  }

 private:
  rl::Mirror<int, Row> open(const Words& start) const {
    const auto with = [&](const auto&... parts) {
      return rl::Mirror<int, Row>::open(store_, "rows", parts...).value();
    };
    const auto add = [](int& total, const Row& row) { total += row.value; };
    if (isVersioned_) return with(byTime_.versioned());
    if (start[0] == "groups") {
      return with(rl::groupInto(
          groups_, [](const Row& row) { return row.value % 3; }, add,
          [](int& total, const Row& row) { total -= row.value; }));
    }
    if (start.size() == 2) return with();
    const auto fold = [&](auto spans, auto... merge) {
      if (const std::string& grace = start[start.size() - 2]; grace != "none")
        spans = spans.withGrace(std::stoi(grace));
      if (!start.back().starts_with("updates")) spans = spans.whenClosed();
      return with(byTime_, rl::foldInto(windows_, byTime_, spans, add, merge...));
    };
    const int size = std::stoi(start[1]);
    if (start[0] == "sessions")
      return fold(rl::Windows::sessions(size),
                  [](int& earlier, const int& later) { earlier += later; });
    return start[1] == start[2] ? fold(rl::Windows::tumbling(size))
                                : fold(rl::Windows::hopping(size, std::stoi(start[2])));
  }

  std::shared_ptr<rl::Store> store_ = rl::InMemoryStore::create();
  rl::RangeIndexProcessor<Row, std::int64_t> byTime_{"by_time", &Row::time};
  rl::Mirror<Window, int> windows_ = rl::Mirror<Window, int>::open(store_, "windows").value();
  rl::Mirror<int, int> groups_ = rl::Mirror<int, int>::open(store_, "groups").value();
  rl::Mirror<std::string, int> bytes_ = rl::Mirror<std::string, int>::open(store_, "bytes").value();
  bool isVersioned_;
  rl::Mirror<int, Row> rows_;
  std::string topic_ = "in";
  std::int64_t offset_ = 0;
};

}  // namespace

int main() {
  std::optional<Script> script;
  std::string commands;  // of the script so far, or empty once it has failed
  int answers = 0;
  int failures = 0;
  for (std::string line; std::getline(std::cin, line);) {
    const std::pair<std::string, std::string> run = absl::StrSplit(line, '\t');
    const auto& [command, theirs] = run;
    Words parts = absl::StrSplit(command, '?');
    for (std::string& part : parts) absl::StripAsciiWhitespace(&part);
    const Words words = absl::StrSplit(parts[0], ' ');
    if (Script::isStartedBy(words[0])) {
      script.emplace(words);
      commands = command;
      continue;
    }
    if (!script || commands.empty()) continue;
    if (script->write(words)) {
      commands += "; " + command;
      continue;
    }
    const std::string ours = absl::StrJoin(script->answer(words), " ");
    ++answers;
    if (parts.size() == 1 ? ours == theirs
                          : ours != theirs && parts == Words{parts[0], theirs, ours})
      continue;
    fmt::print("{}; {}\n  Kafka Streams: {}\n  rangeline:     {}\n", std::exchange(commands, {}),
               command, theirs, ours);
    ++failures;
  }
  fmt::print("{} answers, {} failures\n", answers, failures);
  return answers > 0 && failures == 0 ? 0 : 1;
}
