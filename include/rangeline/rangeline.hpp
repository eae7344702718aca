#pragma once

// Mirrors, their queries, joins, windows and subscriptions, in memory. For LevelDB, also include
// store/leveldb_store.hpp; for SQL, sql/sql_tables.hpp; and for Arrow, arrow/export_arrow.hpp.

// IWYU pragma: begin_exports
#include "rangeline/base/limits.hpp"
#include "rangeline/base/version.hpp"
#include "rangeline/codec/fields.hpp"
#include "rangeline/codec/value_and_timestamp.hpp"
#include "rangeline/derive/as_of_join.hpp"
#include "rangeline/derive/fold_into.hpp"
#include "rangeline/derive/group_into.hpp"
#include "rangeline/derive/join.hpp"
#include "rangeline/index/flat_range_processor.hpp"
#include "rangeline/mirror/back_up.hpp"
#include "rangeline/mirror/batch.hpp"
#include "rangeline/mirror/describe_mirror.hpp"
#include "rangeline/mirror/drop_mirror.hpp"
#include "rangeline/mirror/memory_budget.hpp"
#include "rangeline/mirror/mirror.hpp"
#include "rangeline/mirror/snapshot_of.hpp"
#include "rangeline/mirror/transaction.hpp"
#include "rangeline/query/parse_bound.hpp"
#include "rangeline/store/in_memory_store.hpp"
#include "rangeline/stream/multi_subscription.hpp"
#include "rangeline/stream/subscribe.hpp"
// IWYU pragma: end_exports
