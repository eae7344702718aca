#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/compilation.hpp"

#define RANGELINE_DETAIL_PASTE(a, b) a##b
#define RANGELINE_DETAIL_JOIN(a, b) RANGELINE_DETAIL_PASTE(a, b)

/// Returns the status from the calling function unless it is OK.
#define RANGELINE_DETAIL_TRY(...)                                                         \
  do {                                                                                    \
    if (absl::Status rangelineStatus = (__VA_ARGS__); !rangelineStatus.ok()) [[unlikely]] \
      return rangelineStatus;                                                             \
  } while (false)

/// Moves the value of a `StatusOr` into `target`, which may be a declaration, or returns its error.
#define RANGELINE_DETAIL_ASSIGN(target, ...) \
  RANGELINE_DETAIL_ASSIGN_VIA(RANGELINE_DETAIL_JOIN(rangelineResult, __LINE__), target, __VA_ARGS__)
// NOLINTBEGIN(bugprone-macro-parentheses): declarations cannot be parenthesised.
#define RANGELINE_DETAIL_ASSIGN_VIA(result, target, ...) \
  auto result = (__VA_ARGS__);                           \
  if (!result.ok()) [[unlikely]]                         \
    return std::move(result).status();                   \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

namespace rangeline::detail {

template <absl::StatusCode Code>
struct ErrorMaker {
  template <class... Args>
  [[gnu::cold, gnu::noinline]] absl::Status operator()(fmt::format_string<const Args&...> format,
                                                       const Args&... args) const {
    return {Code, fmt::format(format, args...)};
  }
};

// NOLINTBEGIN(readability-identifier-naming): these are called like functions.
inline constexpr ErrorMaker<absl::StatusCode::kInvalidArgument> invalidArgument;
inline constexpr ErrorMaker<absl::StatusCode::kFailedPrecondition> failedPrecondition;
inline constexpr ErrorMaker<absl::StatusCode::kDataLoss> dataLoss;
inline constexpr ErrorMaker<absl::StatusCode::kUnavailable> unavailable;
inline constexpr ErrorMaker<absl::StatusCode::kOutOfRange> outOfRange;
inline constexpr ErrorMaker<absl::StatusCode::kNotFound> notFound;
inline constexpr ErrorMaker<absl::StatusCode::kResourceExhausted> resourceExhausted;
// NOLINTEND(readability-identifier-naming)

/// Converts text for abseil, whose older builds have a `string_view` of their own.
inline absl::string_view toAbsl(std::string_view text) { return {text.data(), text.size()}; }

inline std::string_view messageOf(const absl::Status& status) {
  return {status.message().data(), status.message().size()};
}

/// The same error, with `context: ` before its message.
[[gnu::cold]] RANGELINE_DETAIL_LINKAGE absl::Status annotate(const absl::Status& status,
                                                             std::string_view context);

/// Users' text made fit for a message: in quotes, escaped, and cut short if it is long.
[[gnu::cold]] RANGELINE_DETAIL_LINKAGE std::string quote(std::string_view text);

/// Some of the names that a user could have meant, for a message.
[[gnu::cold]] RANGELINE_DETAIL_LINKAGE std::string quoteChoices(std::span<const std::string> names);

/// The error for stored bytes that do not parse.
[[gnu::cold]] RANGELINE_DETAIL_LINKAGE absl::Status damaged(std::string_view what);

/// Fails as `StatusOr::value()` does: throws, or aborts where exceptions are off.
[[gnu::cold]] RANGELINE_DETAIL_LINKAGE void throwIfError(const absl::Status& status);

/// Whether `work` gives OK and does not throw, for a caller that has nobody to report to.
template <class Work>
bool succeeds(Work work) noexcept {
#ifdef __cpp_exceptions
  try {
#endif
    return work().ok();
#ifdef __cpp_exceptions
  } catch (...) {
    return false;
  }
#endif
}

/// Calls `work` with 0, 1 and so on while it succeeds, at least once and at most `most` times, and
/// says how often it did. Only the first call's error or exception comes out: a later one waits for
/// its row's turn.
template <class Work>
absl::StatusOr<std::size_t> workAhead(std::size_t most, Work work) {
  RANGELINE_DETAIL_TRY(work(0));
  std::size_t done = 1;
  while (done < most && succeeds([&] { return work(done); })) ++done;
  return done;
}

}  // namespace rangeline::detail

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/base/detail/status_definitions.hpp"
#endif
