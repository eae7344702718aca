#pragma once

#include <absl/strings/escaping.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "rangeline/base/detail/bytes.hpp"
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
inline std::uint64_t checksum(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return hash;
}

/// Returns `payload` between its kind and a checksum.
inline std::string wrap(Envelope kind, std::string_view payload) {
  std::string bytes(1, static_cast<char>(kind));
  bytes.append(payload);
  appendLittleEndian(bytes, checksum(bytes));
  return bytes;
}

/// The payload of what `wrap` wrote. For anything else the reader has failed.
inline ByteReader unwrap(Envelope kind, std::string_view bytes) {
  if (bytes.size() > kWordBytes && bytes[0] == static_cast<char>(kind)) {
    const std::string_view checked = bytes.substr(0, bytes.size() - kWordBytes);
    if (checksum(checked) == loadWord(bytes.data() + checked.size())) {
      return ByteReader(checked.substr(1));
    }
  }
  ByteReader failed(bytes);
  failed.fail();
  return failed;
}

inline std::string encodeToken(Envelope kind, std::string_view payload) {
  return absl::WebSafeBase64Escape(wrap(kind, payload));
}

inline absl::Status badToken(std::string_view what) {
  return invalidArgument("the {0} is damaged or is no {0}; pass it exactly as it was given", what);
}

inline absl::Status badMessage(std::string_view what) {
  return dataLoss("the bytes of the {} are damaged, or are from another release", what);
}

/// The payload of a token. `what` names the token in errors.
inline absl::StatusOr<std::string> decodeToken(Envelope kind, std::string_view token,
                                               std::string_view what) {
  if (token.size() > kMaxTokenBytes) {
    return invalidArgument("the {} takes {} bytes, and the limit is {}", what, token.size(),
                           kMaxTokenBytes);
  }
  std::string bytes;
  // Base64 has spare bits in its last character, so only encoding again shows every change.
  if (!absl::WebSafeBase64Unescape(toAbsl(token), &bytes) ||
      absl::WebSafeBase64Escape(bytes) != token) {
    return badToken(what);
  }
  const ByteReader payload = unwrap(kind, bytes);
  if (!payload.ok()) return badToken(what);
  return std::string(payload.rest());
}

}  // namespace rangeline::detail
