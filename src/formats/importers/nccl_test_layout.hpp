// The rows that nccl-tests and rccl-tests print, in each layout since 2017: size, count, type,
// perhaps an op and a root, and then one group out of place and one in place, each of a time, two
// bandwidths, a check and perhaps more.
#pragma once

#include "formats/importers/nccl_test.hpp"

namespace collscope::importers {

struct NcclLayout {
  bool has_op = false;
  bool has_root = false;
  std::size_t groups = 2;
  std::size_t group_width = 4;
  /// Older releases print the largest error instead.
  bool counts_wrong = false;
  bool has_host_times = false;
  bool has_p99 = false;
  bool is_in_milliseconds = false;
};

/// Where the titles start, if the line is a header.
std::optional<std::size_t> nccl_header_in(std::string_view line);
/// Where a size, a count and a type start, if the line has them.
std::optional<std::size_t> nccl_row_in(std::string_view line);

/// From a header or else from a whole row, each without its prefix.
std::optional<NcclLayout> layout_of_header(std::string_view header);
std::optional<NcclLayout> layout_of_row(std::string_view row);

/// Nothing unless all cells are there. A single group is given as out of place.
std::optional<NcclTestRow> read_nccl_row(const Words& cells, const NcclLayout& layout);

}  // namespace collscope::importers
