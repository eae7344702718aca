#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <string>
#include <string_view>

#include "rangeline/gateway/detail/protocol/wire.hpp"
#include "rangeline/gateway/response.hpp"  // NOLINT(misc-header-include-cycle): it declares these

namespace rangeline {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

std::string ResponseHeader::encode() const {
  std::string out;
  detail::WireSerializer::append(
      out, logCorr, ai, position.token(), detail::zigzag(rc), detail::zigzag(ac),
      detail::zigzag(absl::ToInt64Nanoseconds(elapsed)), isPartial, retries);
  for (const Portion& portion : portions)
    detail::WireSerializer::append(out, portion.purview, portion.servedBy);
  return detail::wrap(detail::Envelope::kHeader, out);
}

absl::StatusOr<ResponseHeader> ResponseHeader::decode(std::string_view bytes) {
  detail::ByteReader in = detail::unwrap(detail::Envelope::kHeader, bytes);
  ResponseHeader header;
  detail::WireSerializer::read(in, header.logCorr, header.ai);
  const absl::StatusOr<Position> position = Position::fromToken(in.sized());
  header.rc = static_cast<int>(detail::unzigzag(in.varint()));
  header.ac = static_cast<int>(detail::unzigzag(in.varint()));
  header.elapsed = absl::Nanoseconds(detail::unzigzag(in.varint()));
  header.isPartial = in.byte() != 0;
  header.retries = in.varint();
  while (!in.rest().empty())
    header.portions.push_back({std::string(in.sized()), std::string(in.sized())});
  if (!in.ok() || !position.ok()) return detail::badMessage("response header");
  header.position = *position;
  return header;
}

absl::Status applicationError(int ac, std::string_view message) {
  return detail::withCodes(absl::UnknownError(detail::toAbsl(message)),
                           {detail::kHostFailedRc, ac});
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline
