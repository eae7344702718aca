#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "rangeline/gateway/detail/protocol/call.hpp"
#include "rangeline/gateway/detail/protocol/wire.hpp"
#include "rangeline/scan/page_token.hpp"

namespace rangeline::detail {

/// What a gateway's page token holds.
struct GlobalPage {
  std::uint64_t owner = 0;
  std::optional<GlobalMark> after;
  Position position;  ///< no later page may be read from an earlier state

  static auto members(auto& self) { return std::tie(self.owner, self.after, self.position); }

  std::string token() const {
    std::string payload;
    WireSerializer::append(payload, *this);
    return encodeToken(Envelope::kGatewayPage, payload);
  }

  static absl::StatusOr<GlobalPage> fromToken(std::uint64_t owner, std::string_view token) {
    constexpr std::string_view kWhat = "gateway's page token";
    RANGELINE_DETAIL_ASSIGN(const std::string payload,
                            decodeToken(Envelope::kGatewayPage, token, kWhat));
    ByteReader in(payload);
    GlobalPage page;
    WireSerializer::read(in, page);
    if (!in.finished()) return badToken(kWhat);
    if (page.owner != owner)
      return invalidArgument(
          "the page token belongs to another gateway, index or order; start again without it");
    return page;
  }
};

}  // namespace rangeline::detail
