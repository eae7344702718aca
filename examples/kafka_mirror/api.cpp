#include "api.hpp"
#include <cmath>
#include "errors.hpp"

#include <absl/time/time.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "http_server.hpp"
#include "metrics.hpp"
#include "parameters.hpp"

namespace kafka_mirror {
namespace {

std::string timeJson(absl::Time time) {
  return absl::FormatTime(R"("%E4Y-%m-%dT%H:%M:%E*SZ")", time, absl::UTCTimeZone());
}

std::string rowJson(const std::string& key, const Document& document) {
  return fmt::format(R"({{"key":{},"time":{},"value":{}}})", jsonString(key),
                     timeJson(document.time), document.json);
}

using Result = rl::QueryResult<std::string, Document>;

struct Page {
  std::vector<std::pair<std::string, Document>> rows;
  std::optional<std::string> next;
};

/// Orders a key's values from several partitions, between which there is no order of arrival.
bool isOlder(const Document& a, const Document& b) {
  return std::tie(a.time, a.json) < std::tie(b.time, b.json);
}

/// A page ends after `limit` rows of the result, or sooner if they are large. A key that several
/// partitions hold has one latest value, so a page of those also takes the rest of its last key.
Page readPage(Result& result, const Question& question) {
  constexpr std::size_t kPageBytes = std::size_t{4} << 20;
  Page page;
  std::size_t bytes = 0;
  for (std::uint64_t count = 0;; ++count) {
    const bool isFull = count >= question.limit || bytes >= kPageBytes;
    if (isFull) page.next = result.token();
    if (isFull && question.isHistory) return page;
    auto row = result.poll().value();
    if (!row) break;
    Document& document = *row->value;
    if (!question.isHistory && !page.rows.empty() && page.rows.back().first == row->key) {
      Document& latest = page.rows.back().second;
      if (isOlder(latest, document)) latest = std::move(document);
      continue;
    }
    if (isFull) return page;
    bytes += row->key.size() + document.json.size();
    page.rows.emplace_back(std::move(row->key), std::move(document));
  }
  page.next = result.token();
  return page;
}

std::string pageJson(const Api& api, const Question& question) {
  const std::uint64_t lookahead = question.isHistory ? 0 : api.partitions.size();
  const Query query = question.query.withLimit(question.limit + lookahead);
  Result result = api.executor.execute(api.gateway, query, question.options).value();
  const Page page = readPage(result, question);
  std::string rows;
  for (const auto& [key, document] : page.rows)
    rows += (rows.empty() ? "" : ",") + rowJson(key, document);
  return fmt::format(R"({{"rows":[{}],"next":{},"consistency":{},"logCorr":{}}})", rows,
                     page.next ? jsonString(*page.next) : "null",
                     jsonString(result.consistencyToken()), jsonString(result.logCorr()));
}

/// The members of one bucket's object, but for its key.
std::string bucketJson(absl::Time start, const rl::Summary<double>& numbers) {
  const auto json = [](std::optional<double> number) {
    return number && std::isfinite(*number) ? fmt::to_string(*number) : "null";
  };
  return fmt::format(
      R"("start":{},"count":{},"sum":{},"mean":{},"min":{},"max":{},"first":{},"last":{})",
      timeJson(start), numbers.count(), json(numbers.sum()), json(numbers.mean()),
      json(numbers.min()), json(numbers.max()), json(numbers.first()), json(numbers.last()));
}

std::string bucketsJson(const Api& api, const BucketsQuestion& question) {
  constexpr std::size_t kMostBuckets = 10'000;
  const auto& [query, buckets, isByKey, options] = question;
  const TimeIndex byTime = timeIndexOf(api.options);
  std::string list;
  const auto addEach = [&](const auto& groups, const auto& membersOf) {
    if (groups.size() > kMostBuckets)
      reject("there are {} buckets, and an answer has {} at most; ask for wider ones",
             groups.size(), kMostBuckets);
    for (const auto& group : groups)
      list += fmt::format("{}{{{}}}", list.empty() ? "" : ",", membersOf(group.key, group.value));
  };
  if (isByKey) {
    addEach(api.executor
                .aggregateByKeyAndBucket(api.gateway, query, &Document::number, byTime, buckets,
                                         options)
                .value(),
            [](const auto& name, const rl::Summary<double>& numbers) {
              return fmt::format(R"("key":{},{})", jsonString(name.first),
                                 bucketJson(name.second, numbers));
            });
  } else {
    addEach(api.executor
                .aggregateByBucket(api.gateway, query, &Document::number, byTime, buckets, options)
                .value(),
            bucketJson);
  }
  return R"({"buckets":[)" + list + "]}";
}

}  // namespace

void Api::addRoutes(httplib::Server& server) const {
  const auto pages = [this](bool isHistory) {
    return [this, isHistory](const httplib::Request& request, httplib::Response& response) {
      response.set_content(pageJson(*this, readQuestion(request, options, isHistory)) + "\n",
                           "application/json");
    };
  };
  server.Get("/latest", pages(false));
  server.Get("/history", pages(true));
  server.Get("/buckets", [this](const httplib::Request& request, httplib::Response& response) {
    response.set_content(bucketsJson(*this, readBucketsQuestion(request, options)) + "\n",
                         "application/json");
  });
  server.Get("/metrics", [this](const httplib::Request& /*request*/, httplib::Response& response) {
    response.set_content(executor.metrics().toPrometheus() + toPrometheus(partitions),
                         "text/plain; version=0.0.4");
  });
}

}  // namespace kafka_mirror
