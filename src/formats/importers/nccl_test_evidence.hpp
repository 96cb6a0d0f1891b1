// Which collective a table of nccl-tests measured, and on how many ranks. Shortened logs and older
// releases do not say, and the text around a table may be stale, so every claim is held against the
// table's own figures: the bus bandwidth is size / time times a factor that depends on both, and
// for a collective with blocks the size is the count times the ranks.
#pragma once

#include <variant>

#include "formats/importers/nccl_test.hpp"

namespace collscope::importers {

/// Whether the algorithm bandwidth is what the size and the time give.
bool has_consistent_bandwidth(const NcclTestRow& row);

/// A call with its collective and ranks, or else the reason for leaving the table out. Throws
/// InputError where a hint would settle it and none is given.
std::variant<Call, std::string> identify(const NcclTest& test, const TableSite& site);

}  // namespace collscope::importers
