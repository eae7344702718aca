#pragma once

#include <absl/status/status.h>

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "rangeline/base/detail/status.hpp"

namespace rangeline::detail {

/// Runs jobs on threads that it starts as they are needed. Thread-safe.
class ThreadPool {
 public:
  explicit ThreadPool(std::size_t mostThreads) : mostThreads_(mostThreads) {}
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  /// Drops the jobs that wait, and waits for those that run.
  ~ThreadPool() {
    {
      const std::lock_guard lock(queue_->mutex);
      queue_->isClosed = true;
    }
    queue_->changed.notify_all();
    for (std::thread& thread : threads_) {
      // A job may hold the host's last handle to the pool's owner.
      thread.get_id() == std::this_thread::get_id() ? thread.detach() : thread.join();
    }
  }

  /// `stuckThreads` are those that the caller knows to be waiting in vain. They do not count
  /// towards the most threads, so that they cannot keep other jobs from running.
  absl::Status run(std::function<void()> job, std::size_t stuckThreads) {
    constexpr std::size_t kMostStuckThreads = 256;
    constexpr std::size_t kMostWaiting = 65'536;
    const std::lock_guard lock(queue_->mutex);
    if (queue_->jobs.size() == kMostWaiting)
      return resourceExhausted("{} portions are waiting for the gateway's pool; try again",
                               kMostWaiting);
    queue_->jobs.push_back(std::move(job));
    if (queue_->jobs.size() > queue_->idle &&
        threads_.size() - std::min({threads_.size(), stuckThreads, kMostStuckThreads}) <
            mostThreads_)
      threads_.emplace_back([queue = queue_] { work(*queue); });
    queue_->changed.notify_one();
    return absl::OkStatus();
  }

 private:
  struct Queue {
    std::mutex mutex;
    std::condition_variable changed;
    std::deque<std::function<void()>> jobs;
    std::size_t idle = 0;
    bool isClosed = false;
  };

  static void work(Queue& queue) {
    while (true) {
      std::function<void()> job;
      {
        std::unique_lock lock(queue.mutex);
        ++queue.idle;
        queue.changed.wait(lock, [&] { return queue.isClosed || !queue.jobs.empty(); });
        --queue.idle;
        if (queue.isClosed) return;
        job.swap(queue.jobs.front());
        queue.jobs.pop_front();
      }
      job();
    }
  }

  std::size_t mostThreads_;
  std::shared_ptr<Queue> queue_ = std::make_shared<Queue>();
  std::vector<std::thread> threads_;  ///< guarded by the queue's mutex
};

}  // namespace rangeline::detail
