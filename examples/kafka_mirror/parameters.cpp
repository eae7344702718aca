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

/// Whether a parameter is `other`, and not its default.
bool takeChoice(Parameters& parameters, const std::string& name, const std::string& usual,
                const std::string& other) {
  const std::string choice = parameters.take(name).value_or(usual);
  if (choice != usual && choice != other)
    reject("{} is {}, but should be {} or {}", shown(name), shown(choice), usual, other);
  return choice == other;
}

/// The keys, times, numbers and order of the rows.
Query takeRows(Parameters& parameters, const Options& service, bool isHistory) {
  Query query = takeKeys(parameters);
  if (isHistory) {
    const auto from = parameters.takeBound<absl::Time>("from");
    const auto to = rl::parseUpperBound<absl::Time>("to", parameters.take("to")).value();
    query = query.over(timeIndexOf(service), from, to);
  }
  const std::optional<double> least = parameters.takeBound<double>("numberFrom").value();
  const std::optional<double> greatest = parameters.takeBound<double>("numberTo").value();
  if ((least || greatest) && service.numberField.empty())
    reject("numberFrom and numberTo need a service that was started with --number-field");
  if (least) query = query.where(rl::field(&Document::number) >= *least);
  if (greatest) query = query.where(rl::field(&Document::number) <= *greatest);
  if (!takeChoice(parameters, "order", "asc", "desc")) return query;
  return isHistory ? query.withDescendingKeys().withDescendingRange() : query.withDescendingKeys();
}

rl::Buckets takeBuckets(Parameters& parameters, const absl::TimeZone& zone) {
  const std::optional<std::string> every = parameters.take("every");
  if (!every) reject("give \"every\": day, week, month, or a duration such as 15m");
  const absl::string_view word = absl::StripAsciiWhitespace(*every);
  if (word == "day") return rl::Buckets::days(zone);
  if (word == "week") return rl::Buckets::weeks(zone);
  if (word == "month") return rl::Buckets::months(zone);
  return rl::Buckets::every(*rl::parseBound<absl::Duration>("every", every).value().value());
}

rl::QueryOptions takeOptions(Parameters& parameters) {
  return {.consistencyToken = parameters.take("consistency").value_or(""),
          .consistencyWait = absl::Seconds(1),
          .logCorr = parameters.take("logCorr").value_or(""),
          .routing = {.timeout = absl::Seconds(10)}};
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

Question readQuestion(const httplib::Request& request, const Options& service, bool isHistory) {
  Parameters parameters(request);
  const Query rows = takeRows(parameters, service, isHistory);
  const std::uint64_t limit = takeLimit(parameters);
  Question question{rows.after(parameters.take("after")), limit, isHistory,
                    takeOptions(parameters)};
  parameters.checkAllTaken();
  return question;
}

BucketsQuestion readBucketsQuestion(const httplib::Request& request, const Options& service) {
  if (service.numberField.empty())
    reject("buckets need a service that was started with --number-field");
  Parameters parameters(request);
  BucketsQuestion question{
      takeRows(parameters, service, true), takeBuckets(parameters, service.zone),
      takeChoice(parameters, "byKey", "false", "true"), takeOptions(parameters)};
  if (takeChoice(parameters, "empty", "false", "true"))
    question.buckets = question.buckets.withEmpty();
  parameters.checkAllTaken();
  return question;
}

}  // namespace kafka_mirror
