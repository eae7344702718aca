#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "rangeline/engine/table/batch_commit.hpp"
#include "rangeline/engine/table/commit.hpp"
#include "rangeline/engine/table/write_lock.hpp"

namespace rangeline::detail {

/// Whether the folds of `source` reach `engine`, directly or through other targets.
inline bool feeds(Engine& source, const Engine& engine) {
  return std::ranges::any_of(source.folds(), [&](const FoldLink& fold) {
    return fold.target == &engine || feeds(*fold.target, engine);
  });
}

/// One commit to several mirrors of a store. A mirror has one encoder, whether the host or a fold
/// writes to it.
class EngineTransaction final : public OpenTransaction {
 public:
  /// Commits what `work` does, unless that fails.
  static absl::Status run(std::span<const Participant> named,
                          absl::FunctionRef<absl::Status(OpenTransaction&)> work) {
    std::vector<Engine*> engines;
    for (const Participant& each : named) {
      engines.push_back(&engineOf(*each.table));
      if (&engines.back()->store() == &engines.front()->store()) continue;
      return invalidArgument(
          "mirrors {} and {} are in different stores, which cannot commit together",
          quote(engines.front()->table().name), quote(engines.back()->table().name));
    }
    const WriteLock lock(engines);
    RANGELINE_DETAIL_TRY(lock.status());
    EngineTransaction transaction(engines, named);
    RANGELINE_DETAIL_TRY(work(transaction));
    RANGELINE_DETAIL_TRY(transaction.flushFolds());
    return commitBatches(transaction.all_);
  }

  absl::Status use(std::size_t participant, FillBatch work) override {
    const Named& named = named_[participant];
    // A target is used after the totals that its source holds back.
    if (named.isTarget) RANGELINE_DETAIL_TRY(flushFolds());
    RANGELINE_DETAIL_TRY(inMirror(*named.batch, work(*named.batch)));
    return checkBatchSize(pendingBytesOf(all_));
  }

 private:
  struct Named {
    BatchEncoder* batch = nullptr;
    bool isTarget = false;  ///< of a fold of another that is named
  };

  EngineTransaction(std::span<Engine* const> engines, std::span<const Participant> named) {
    const auto encoderOf = [&](const Engine* engine) {
      return std::ranges::find(all_, engine,
                               [](const BatchEncoder* each) { return &each->engine(); });
    };
    for (std::size_t number = 0; number < engines.size(); ++number) {
      Engine& engine = *engines[number];
      named_.push_back({nullptr, std::ranges::any_of(engines, [&](Engine* other) {
                          return feeds(*other, engine);
                        })});
      if (named_.back().isTarget || encoderOf(&engine) != all_.end()) continue;
      sources_.push_back(std::make_unique<BatchEncoder>(engine, *named[number].coder));
      for (BatchEncoder* batch : sources_.back()->withTargets()) all_.push_back(batch);
    }
    for (std::size_t number = 0; number < engines.size(); ++number)
      named_[number].batch = *encoderOf(engines[number]);
  }

  static absl::Status inMirror(const BatchEncoder& batch, const absl::Status& status) {
    return status.ok() ? status : annotate(status, "mirror " + quote(batch.engine().table().name));
  }

  absl::Status flushFolds() {
    for (const std::unique_ptr<BatchEncoder>& source : sources_)
      RANGELINE_DETAIL_TRY(inMirror(*source, source->flushFolds()));
    return absl::OkStatus();
  }

  std::vector<std::unique_ptr<BatchEncoder>> sources_;
  std::vector<BatchEncoder*> all_;  ///< each source, and then its targets
  std::vector<Named> named_;
};

}  // namespace rangeline::detail
