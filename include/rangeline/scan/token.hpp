#pragma once

#include <absl/strings/escaping.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/base/detail/compilation.hpp"
#include "rangeline/base/detail/status.hpp"
#include "rangeline/base/limits.hpp"

namespace rangeline::detail {

/// The first byte of everything that leaves the process. A changed layout takes a new number.
enum class Envelope : std::uint8_t {
  kPage = 1,
  kPosition = 2,
  kResume = 3,
  kResumeMany = 4,
  kGatewayPage = 5,

  kReply = 7,
  kHeader = 8,
  kStatus = 9,
  kResumePastPurges = 11,
  kTask = 12,  ///< 6 and 10 were the tasks of earlier protocols
};

/// The FNV-1a hash. It finds accidents; it is no defence against forgery.
RANGELINE_DETAIL_LINKAGE std::uint64_t checksum(std::string_view bytes);

/// Returns `payload` between its kind and a checksum.
RANGELINE_DETAIL_LINKAGE std::string wrap(Envelope kind, std::string_view payload);

/// The payload of what `wrap` wrote. For anything else the reader has failed.
RANGELINE_DETAIL_LINKAGE ByteReader unwrap(Envelope kind, std::string_view bytes);

RANGELINE_DETAIL_LINKAGE std::string encodeToken(Envelope kind, std::string_view payload);

RANGELINE_DETAIL_LINKAGE absl::Status badToken(std::string_view what);

RANGELINE_DETAIL_LINKAGE absl::Status badMessage(std::string_view what);

/// The payload of a token. `what` names the token in errors.
RANGELINE_DETAIL_LINKAGE absl::StatusOr<std::string> decodeToken(Envelope kind,
                                                                 std::string_view token,
                                                                 std::string_view what);

}  // namespace rangeline::detail

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/scan/token_definitions.hpp"
#endif
