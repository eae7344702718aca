#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>
#include <absl/strings/cord.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <cstddef>
#include <exception>
#include <string>
#include <type_traits>
#include <utility>

#include "rangeline/base/detail/status.hpp"

// A failure's rc and ac travel with its status, as a payload.

namespace rangeline::detail {

struct Codes {
  int rc = 0;
  int ac = 0;
};

// The pairs of rc and ac that kdb Insights uses.
inline constexpr Codes kNoProcessors{58, 20};
inline constexpr Codes kBadRouting{5, 23};
inline constexpr Codes kUnknownTable{56, 27};
inline constexpr Codes kOtherFailure{10, 10};
inline constexpr int kHostFailedRc = 6;

inline absl::string_view codesPayloadName() { return "rangeline/codes"; }

inline absl::Status withCodes(absl::Status status, Codes codes) {
  // Cord's constructor from a std::string is a template that clang and g++ name differently, so it
  // does not link to an abseil that the other built.
  const std::string text = fmt::format("{} {}", codes.rc, codes.ac);
  status.SetPayload(codesPayloadName(), absl::Cord(toAbsl(text)));
  return status;
}

inline Codes codesOf(const absl::Status& status) {
  if (status.ok()) return {};
  const auto payload = status.GetPayload(codesPayloadName());
  if (!payload) return kOtherFailure;
  const std::string text(*payload);
  const std::size_t space = text.find(' ');
  Codes codes;
  return absl::SimpleAtoi(text.substr(0, space), &codes.rc) &&
                 absl::SimpleAtoi(text.substr(space + 1), &codes.ac)
             ? codes
             : kOtherFailure;
}

/// `status` as an error of the host's own code. If it has no ac, its status code becomes the ac.
inline absl::Status asHostFailure(absl::Status status) {
  if (status.ok() || codesOf(status).rc == kHostFailedRc) return status;
  const auto code = static_cast<int>(status.code());
  return withCodes(std::move(status), {kHostFailedRc, code});
}

/// Whether a request failed because purviews moved under it, so that it is to be planned again.
inline bool needsNewPlan(const absl::Status& status) {
  return absl::IsAborted(status) && codesOf(status).rc != kHostFailedRc;
}

/// Runs `work`, and turns an exception into an error.
inline absl::Status guarded(absl::FunctionRef<absl::Status()> work) {
#if defined(__cpp_exceptions)
  try {
    return work();
  } catch (const std::exception& error) {
    return asHostFailure(
        absl::UnknownError(fmt::format("host code threw {}", quote(error.what()))));
  } catch (...) {
    return asHostFailure(absl::UnknownError("host code threw an exception"));
  }
#else
  return work();
#endif
}

template <class Work>
std::invoke_result_t<Work> guardedResult(Work work) {
  std::invoke_result_t<Work> result = absl::UnknownError("");
  RANGELINE_DETAIL_TRY(guarded([&] { return (result = work()).status(); }));
  return result;
}

}  // namespace rangeline::detail
