#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "rangeline/gateway/detail/protocol/wire.hpp"
#include "rangeline/query/detail/given_range.hpp"
#include "rangeline/scan/page_token.hpp"

namespace rangeline::detail {

/// A row's place in a gateway's result. Rows of equal key and range value go by their shard's name.
struct GlobalMark {
  Mark mark;
  std::string shard;
  std::string servedBy;
  RowIdentity identity;

  static auto members(auto& self) {
    return std::tie(self.mark, self.shard, self.servedBy, self.identity);
  }

  /// Where `scan` resumes in another shard: after all the equal rows, or before them.
  Mark edgeIn(const std::string& otherShard, const Scan& scan) const {
    const bool isDone = otherShard < shard;
    Mark edge = mark;
    edge.place.sequence =
        isDone != (scan.isHistory() && scan.order.descendingRange) ? kLastSequence : 0;
    return edge;
  }
};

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

/// A query as the gateway's untyped parts see it.
struct GlobalScan {
  Scan scan = {};  ///< its own `after` is unset
  std::optional<GlobalMark> after = {};
  TaskFilter filter = {};
  ShowEdge showRange = nullptr;
};

}  // namespace rangeline::detail
