#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <algorithm>
#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/engine/boundary.hpp"
#include "rangeline/engine/boundary/resume_point.hpp"
#include "rangeline/gateway/detail/merge/shard_changes.hpp"

namespace rangeline::detail {

/// Fans in the changes of the shards that a request covers when it opens, in order for each key.
class GatewayChanges final : public ChangeSource {
 public:
  static absl::StatusOr<std::unique_ptr<GatewayChanges>> open(const Call& call,
                                                              const ChangeRequest& request) {
    RANGELINE_DETAIL_ASSIGN(const std::vector<PlannedPortion> portions,
                            call.request->plan(request.scan, nullptr));
    RANGELINE_DETAIL_ASSIGN(const auto tokens, tokensByShard(request.start.token));
    std::unique_ptr<GatewayChanges> changes(new GatewayChanges(call, request.stopsAtEnd));
    changes->onTopologyChange_ = call.request->routing().registry.listeners().add(
        [wakeup = request.wakeup] { wakeup->wake(); });
    std::vector<Job> jobs;
    for (const PlannedPortion& portion : portions) {
      Task task{.kind = Task::Kind::kChanges,
                .scan = portion.narrowed(request.scan),
                .pageBytes = call.request->pageBytes(2 * portions.size()),
                .start = request.start,
                .needsPrevious = request.needsPrevious,
                .wakeup = request.wakeup,
                .queueBytes = request.queueBytes,
                .stopsAtEnd = request.stopsAtEnd};
      task.scan.limit = 0;  // The first reply only fixes the start.
      if (!request.start.token.empty()) {
        const auto token = tokens.find(portion.shard.name());
        if (token == tokens.end()) {
          return failedPrecondition(
              "the resume token does not cover {}; ask for the same keys and labels, or start "
              "again from the current rows",
              portion.text);
        }
        task.start.token = token->second;
      }
      jobs.push_back({portion, jobs.size(), std::move(task), {}});
      changes->shards_.push_back(std::make_unique<ShardChanges>(call, jobs.back()));
    }
    const auto load = [&](std::size_t number, Request::Served served) {
      return changes->shards_[number]->load(std::move(served));
    };
    RANGELINE_DETAIL_TRY(scatter(call, jobs, call.request->startTimer(), load));
    return changes;
  }

  absl::StatusOr<const RawChange*> peek() override {
    for (std::size_t asked = 0; asked < shards_.size(); ++asked, turn()) {
      const absl::StatusOr<const RawChange*> change = shards_[current_]->peek();
      if (!change.ok()) call_.request->logOutcome("following changes", change.status());
      if (!change.ok() || *change != nullptr) return change;
    }
    return nullptr;
  }

  void pop() override {
    constexpr std::size_t kChangesInTurn = 256;
    shards_[current_]->pop();
    if (++taken_ == kChangesInTurn) turn();
  }

  bool isComplete() const override {
    return stopsAtEnd_ && std::ranges::all_of(shards_, &ShardChanges::isComplete);
  }

  absl::Duration pollTimeout() const override {
    return call_.request->routing().options.pollInterval;
  }

  std::string token() const override {
    std::vector<std::string> parts;
    for (const auto& shard : shards_)
      parts.insert(parts.end(), {shard->job().portion.shard.name(), shard->token()});
    return joinTokens(parts);
  }

  Position position() const override {
    Position merged;
    for (const auto& shard : shards_) merged = merged.mergedWith(shard->position());
    return merged;
  }

 private:
  GatewayChanges(Call call, bool stopsAtEnd) : call_(std::move(call)), stopsAtEnd_(stopsAtEnd) {}

  static absl::StatusOr<std::map<std::string, std::string>> tokensByShard(
      const std::string& token) {
    std::map<std::string, std::string> tokens;
    if (token.empty()) return tokens;
    RANGELINE_DETAIL_ASSIGN(const std::vector<std::string> parts, splitToken(token));
    if (parts.size() % 2 != 0) return badToken(kResumeToken);
    for (std::size_t i = 0; i < parts.size(); i += 2) tokens[parts[i]] = parts[i + 1];
    return tokens;
  }

  void turn() {
    current_ = (current_ + 1) % shards_.size();
    taken_ = 0;
  }

  Call call_;
  bool stopsAtEnd_;
  Listeners::Registration onTopologyChange_;
  std::vector<std::unique_ptr<ShardChanges>> shards_;
  std::size_t current_ = 0;
  std::size_t taken_ = 0;
};

}  // namespace rangeline::detail
