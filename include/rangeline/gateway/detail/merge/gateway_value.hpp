#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstddef>
#include <utility>
#include <vector>

#include "rangeline/gateway/detail/merge/shard_tasks.hpp"
#include "rangeline/rows/result_page.hpp"

namespace rangeline::detail {

/// One plan of `gatherValue`. A key has one current value at most, so nothing is merged.
inline absl::Status lookUpValue(const Call& call, const GlobalScan& query, const Timer& timer,
                                absl::FunctionRef<absl::Status(const Run&)> read, bool& isFound) {
  RANGELINE_DETAIL_ASSIGN(std::vector<PlannedPortion> portions,
                          call.request->plan(query.scan, nullptr));
  std::vector<Job> jobs(portions.size());
  for (std::size_t number = 0; number < jobs.size(); ++number) {
    Job& job = jobs[number];
    job.portion = std::move(portions[number]);
    job.number = number;
    job.task.pageBytes = call.request->pageBytes(jobs.size());
    aimJob(job, query);
  }
  isFound = false;
  return scatter(
      call, jobs, timer,
      [&](std::size_t /*number*/, Request::Served&& served) -> absl::StatusOr<std::size_t> {
        Reply& reply = served.reply;
        ResultPage page;
        if (reply.copied.empty())
          RANGELINE_DETAIL_TRY(
              page.load(std::move(reply.body), call.request->routing().kinds, false));
        if (reply.copied.empty() && page.runs().empty()) return 0;
        if (std::exchange(isFound, true))
          return invalidArgument(
              "the key has a value in several portions; name its labels, or use query()");
        RANGELINE_DETAIL_TRY(
            read(reply.copied.empty() ? page.runs().front() : reply.copied.front()->rows));
        return 0;
      });
}

}  // namespace rangeline::detail
