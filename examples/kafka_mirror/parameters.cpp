#include "parameters.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "errors.hpp"
#include "log.hpp"

namespace kafka_mirror {
namespace {

/// A request's parameters, each to be taken once.
class Parameters {
 public:
  explicit Parameters(const httplib::Request& request) : left_(request.params) {
    // The server would keep only what follows the last one, and so ask for another key.
    for (const absl::string_view pair : absl::StrSplit(request.target, '&')) {
      if (std::ranges::count(pair, '=') > 1) reject("write \"=\" in a parameter as %3D");
    }
  }

  std::optional<std::string> take(const std::string& name) {
    known_.push_back(name);
    if (left_.count(name) > 1) reject("{} is given twice", shown(name));
    const auto found = left_.extract(name);
    if (!found || absl::StripAsciiWhitespace(found.mapped()).empty()) return std::nullopt;
    return found.mapped();
  }

  template <class T>
  rl::Bound<T> takeBound(const std::string& name) {
    return rl::parseBound<T>(name, take(name)).value();
  }

  void checkAllTaken() const {
    if (left_.empty()) return;
    reject("there is no parameter {}; there are {}", shown(left_.begin()->first),
           absl::StrJoin(known_, ", "));
  }

 private:
  httplib::Params left_;
  std::vector<std::string> known_;
};

Query takeKeys(Parameters& parameters) {
  const std::optional<std::string> key = parameters.take("key");
  const auto lower = parameters.takeBound<std::string>("keyFrom");
  const auto upper = parameters.takeBound<std::string>("keyTo");
  if (!key) return Query::withRange(lower, upper);
  if (lower.isBounded() || upper.isBounded()) reject("give key, or keyFrom and keyTo, not both");
  return Query::withKey(*key);
}

bool takeIsDescending(Parameters& parameters) {
  const std::string order = parameters.take("order").value_or("asc");
  if (order != "asc" && order != "desc")
    reject("\"order\" is {}, but should be asc or desc", shown(order));
  return order == "desc";
}

std::uint64_t takeLimit(Parameters& parameters) {
  constexpr std::uint64_t kMostRows = 10'000;
  const std::string text = parameters.take("limit").value_or("1000");
  std::uint64_t limit = 0;
  if (!absl::SimpleAtoi(text, &limit) || limit < 1 || limit > kMostRows)
    reject("\"limit\" is {}, but should be a whole number from 1 to {}", shown(text), kMostRows);
  return limit;
}

}  // namespace

Question readQuestion(const httplib::Request& request, const TimeIndex* history) {
  Parameters parameters(request);
  Query query = takeKeys(parameters);
  if (history != nullptr) {
    const auto from = parameters.takeBound<absl::Time>("from");
    const auto to = parameters.takeBound<absl::Time>("to");
    query = query.over(*history, from, to);
  }
  if (takeIsDescending(parameters)) {
    query = query.withDescendingKeys();
    if (history != nullptr) query = query.withDescendingRange();
  }
  const std::uint64_t limit = takeLimit(parameters);
  query = query.after(parameters.take("after"));
  rl::QueryOptions options{.consistencyToken = parameters.take("consistency").value_or(""),
                           .consistencyWait = absl::Seconds(1),
                           .logCorr = parameters.take("logCorr").value_or(""),
                           .routing = {.timeout = absl::Seconds(10)}};
  parameters.checkAllTaken();
  return {std::move(query), limit, history != nullptr, std::move(options)};
}

}  // namespace kafka_mirror
