#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "fuzz/sample.hpp"
#include "rangeline/gateway/gateway.hpp"
#include "rangeline/gateway/local_replica.hpp"

// What comes from other processes. Each input is a payload, to which the target adds the checksum,
// and what decodes is then acted on.

namespace rangeline::fuzz {

using detail::Envelope;
using Front = Gateway<std::string, Tick>;

inline const MapReduce<std::string, Tick, std::vector<std::string>, std::int64_t> kNamesAt(
    "names_at",
    [](Cursor<std::string, Tick>& rows,
       const std::int64_t& time) -> absl::StatusOr<std::vector<std::string>> {
      RANGELINE_DETAIL_ASSIGN(const auto entries, rows.toVector());
      std::vector<std::string> names;
      for (const auto& [key, tick] : entries) {
        if (tick.time == time) names.push_back(tick.name);
      }
      return names;
    },
    [](std::vector<std::string>& total, const std::vector<std::string>& part) {
      total.insert(total.end(), part.begin(), part.end());
      return absl::OkStatus();
    });

inline Replica& sampleReplica() {
  static const std::shared_ptr<Replica> kReplica = localReplica(sample().tiers, kNamesAt);
  return *kReplica;
}

/// The sample, as if in another process. The bytes of each exchange pass through `onReply`.
class Remote final : public Replica {
 public:
  using OnReply = std::function<void(const std::string& request, std::string& reply)>;

  explicit Remote(OnReply onReply) : onReply_(std::move(onReply)) {}

  ReplicaStatus status() const override { return sampleReplica().status(); }
  absl::StatusOr<PartialResult> execute(const PortionRequest& request) override {
    const std::string sent = request.encode().value();
    RANGELINE_DETAIL_ASSIGN(const PortionRequest received, PortionRequest::decode(sent));
    std::string reply = PartialResult::encode(sampleReplica().execute(received));
    if (onReply_) onReply_(sent, reply);
    return PartialResult::decode(reply);
  }

 private:
  OnReply onReply_;
};

inline Front gatewayOver(Remote::OnReply onReply) {
  const GatewayOptions options{.run = [](const auto& portion) { portion(); }, .pageRows = 16};
  const Front gateway = Front::create("ticks", options).value();
  requireOk(gateway.attach("remote", {}, std::make_shared<Remote>(std::move(onReply))));
  return gateway;
}

inline std::size_t callCount() { return queries().size() + 6; }

/// Each of a gateway's calls, by number.
inline absl::Status call(const Front& gateway, std::size_t number) {
  const Query all = Query::withNoBounds();
  const Query history = all.over(kByTime);
  switch (number) {
    case 0:
      return gateway.count(history).result.status();
    case 1:
      return gateway.aggregateByKey(history, &Tick::price).result.status();
    case 2:
      return gateway.aggregateByBucket(all, &Tick::time, kByTime, 10).result.status();
    case 3:
      return gateway.call(kNamesAt, history, 7).result.status();
    case 4:
      return drain(subscribe(gateway, all, {.start = Start::oldest()}).result);
    case 5:
      return drain(subscribe(gateway, all, {.start = Start::currentRows()}).result);
    default:
      return gateway.query(queries()[number - 6]).toVector().status();
  }
}

inline std::string payloadOf(Envelope kind, std::string_view bytes) {
  return std::string(detail::unwrap(kind, bytes).rest());
}

inline bool runRequest(std::string_view input) {
  const auto request = PortionRequest::decode(detail::wrap(Envelope::kTask, input));
  if (!request.ok()) return false;
  // A request may ask its replica to wait for a position, for as long as it likes.
  detail::Task task = detail::Access::internals(*request);
  if (task.scan.bound) {
    task.scan.bound = std::make_shared<detail::PositionBound>(
        detail::PositionBound{task.scan.bound->position, absl::ZeroDuration()});
  }
  const auto answer =
      sampleReplica().execute(detail::Access::make<PortionRequest>(detail::Task(task)));
  require(PartialResult::decode(PartialResult::encode(answer)).status().code() ==
              answer.status().code(),
          "an answer survives its encoding");
  return answer.ok();
}

inline Seeds requestSeeds() {
  Seeds seeds;
  const Front gateway = gatewayOver([&](const std::string& request, std::string& /*reply*/) {
    seeds.push_back(payloadOf(Envelope::kTask, request));
  });
  for (std::size_t number = 0; number < callCount(); ++number) requireOk(call(gateway, number));
  return seeds;
}

/// The choice is the call whose first reply the input replaces, or else a header or a status.
inline bool runReply(std::string_view input) {
  const std::size_t number = takeChoice(input, callCount() + 2);
  if (number > callCount())
    return ReplicaStatus::decode(detail::wrap(Envelope::kStatus, input)).ok();
  if (number == callCount())
    return ResponseHeader::decode(detail::wrap(Envelope::kHeader, input)).ok();
  bool isFirst = true;
  const Front gateway = gatewayOver([&](const std::string& /*request*/, std::string& reply) {
    if (std::exchange(isFirst, false)) reply = detail::wrap(Envelope::kReply, input);
  });
  return call(gateway, number).ok();
}

inline Seeds replySeeds() {
  const ResponseHeader header = gatewayOver({}).count(queries()[1]).header;
  Seeds seeds{
      choosing(callCount(), payloadOf(Envelope::kHeader, header.encode())),
      choosing(callCount() + 1, payloadOf(Envelope::kStatus, sampleReplica().status().encode()))};
  for (std::size_t number = 0; number < callCount(); ++number) {
    std::optional<std::string> first;
    const Front gateway = gatewayOver([&](const std::string& /*request*/, std::string& reply) {
      if (!first) first = payloadOf(Envelope::kReply, reply);
    });
    requireOk(call(gateway, number));
    seeds.push_back(choosing(number, first.value()));
  }
  return seeds;
}

inline bool useToken(Envelope kind, const Query& query, const std::string& token) {
  static const Front kGateway = gatewayOver({});
  const SubscribeOptions resuming{.start = Start::after(token)};
  switch (kind) {
    case Envelope::kPage:
      return sample().ticks.query(query.after(token)).toVector().ok();
    case Envelope::kGatewayPage:
      return kGateway.query(query.after(token)).toVector().ok();
    case Envelope::kResume:
      return drain(subscribe(sample().ticks, Query::withNoBounds(), resuming)).ok();
    case Envelope::kResumeMany:
      return drain(subscribe(kGateway, Query::withNoBounds(), resuming).result).ok();
    default:
      const absl::StatusOr<Position> position = Position::fromToken(token);
      require(!position.ok() || Position::fromToken(position->token()).value() == *position,
              "a position survives its token");
      return position.ok() && sample().ticks.count(query.withPositionBound(*position)).ok();
  }
}

/// The choices are the kind of token, the query, and whether the rest is text or a payload.
inline bool runToken(std::string_view input) {
  const auto kind = static_cast<Envelope>(takeChoice(input, 6));
  const Query& query = queries()[takeChoice(input, queries().size())];
  const bool isText = takeChoice(input, 2) == 1;
  return useToken(kind, query, isText ? std::string(input) : detail::encodeToken(kind, input));
}

inline Seeds tokenSeeds() {
  Seeds seeds;
  const auto add = [&](Envelope kind, std::size_t query, const std::string& token) {
    const std::string payload = detail::decodeToken(kind, token, "token").value();
    for (const std::string& rest : {choosing(0, payload), choosing(1, token)})
      seeds.push_back(choosing(static_cast<std::size_t>(kind), choosing(query, rest)));
  };
  const auto afterFirstRow = [](Cursor<std::string, Tick>&& rows) {
    requireOk(rows.toVector().status());
    return rows.pageToken().value();
  };
  const auto afterFirstChange = [](absl::StatusOr<Subscription<std::string, Tick>> changes) {
    requireOk(changes.value().poll().status());
    return changes->token();
  };
  const Ticks& ticks = sample().ticks;
  const Front gateway = gatewayOver({});
  for (std::size_t n = 0; n < queries().size(); ++n) {
    add(Envelope::kPage, n, afterFirstRow(ticks.query(queries()[n].withLimit(1))));
    add(Envelope::kGatewayPage, n, afterFirstRow(gateway.query(queries()[n].withLimit(1))));
  }
  add(Envelope::kPosition, 0, ticks.position().token());
  for (const Start& start : {Start::oldest(), Start::currentRows()}) {
    const Query all = Query::withNoBounds();
    add(Envelope::kResume, 0, afterFirstChange(subscribe(ticks, all, {.start = start})));
    add(Envelope::kResumeMany, 0,
        afterFirstChange(subscribe(gateway, all, {.start = start}).result));
  }
  return seeds;
}

}  // namespace rangeline::fuzz
