#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "rangeline/scan/token.hpp"  // NOLINT(misc-header-include-cycle): it declares these

namespace rangeline::detail {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

std::uint64_t checksum(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return hash;
}

std::string wrap(Envelope kind, std::string_view payload) {
  std::string bytes(1, static_cast<char>(kind));
  bytes.append(payload);
  appendLittleEndian(bytes, checksum(bytes));
  return bytes;
}

ByteReader unwrap(Envelope kind, std::string_view bytes) {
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

std::string encodeToken(Envelope kind, std::string_view payload) {
  return absl::WebSafeBase64Escape(wrap(kind, payload));
}

absl::Status badToken(std::string_view what) {
  return invalidArgument("the {0} is damaged or is no {0}; pass it exactly as it was given", what);
}

absl::Status badMessage(std::string_view what) {
  return dataLoss("the bytes of the {} are damaged, or are from another release", what);
}

absl::StatusOr<std::string> decodeToken(Envelope kind, std::string_view token,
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

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline::detail
