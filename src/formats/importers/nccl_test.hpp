// One run of a program of nccl-tests or rccl-tests, as any of their formats describes it.
#pragma once

#include <variant>

#include "formats/importers/log_table.hpp"

namespace collscope::importers {

struct NcclTestRow {
  /// The figures out of place, or in place.
  struct Half {
    bool in_place = false;
    Printed time_us{};
    std::optional<Printed> algbw_gbs{};
    std::optional<Printed> busbw_gbs{};
    bool is_checked = false;
    std::int64_t wrong_elements = 0;
    std::optional<double> p99_us{};
  };

  Count bytes = 0;
  /// The elements of one block, or of all where there are no blocks. 0 where it is not given.
  Count count = 0;
  std::string type{};
  std::string op{};
  /// Negative for none.
  int root = -1;
  /// 0 where the test's own number holds.
  std::int64_t iterations = 0;
  int line = 0;
  std::vector<Half> halves{};
};

struct NcclTest {
  /// Such as `all_reduce_perf`, where the output itself names it.
  std::string program{};
  LoggedCommand command{};
  bool is_rccl = false;
  std::string version{};
  std::string nccl_version{};
  std::string started{};
  std::string gpu{};
  /// What NCCL says that it uses between nodes, such as `IB` or `Socket`.
  std::string network{};
  /// By rank, of those in the first communicator that are listed.
  std::map<std::int64_t, std::string> hosts{};
  /// The size of a communicator if the last listed rank is the last one; 0 without a list.
  std::int64_t listed_ranks = 0;
  /// The list breaks off with dots.
  bool may_have_more_ranks = false;
  std::int64_t gpus_per_process = 1;
  int nodes = 0;
  std::int64_t communicators = 1;
  /// Its options -n, -m, -G and -z.
  std::int64_t iterations = 0;
  std::int64_t aggregated_calls = 1;
  std::int64_t graph_launches = 0;
  bool is_blocking = false;
  Variables environment{};
  bool has_host_times = false;
  /// Since 2022 every program prints an op and a root, and only hypercube_perf leaves the op blank.
  bool has_op_and_root_columns = false;
  /// The footer's verdict.
  bool has_failed = false;
  std::vector<NcclTestRow> rows{};
};

/// `2.28.9` from 22809.
std::string nccl_version_text(std::int64_t code);

/// Whether the algorithm bandwidth is what the size and the time give.
bool has_consistent_bandwidth(const NcclTestRow& row);

/// A call with its collective and ranks, or else the reason for leaving the table out. Throws
/// InputError where a hint would settle it and none is given.
std::variant<Call, std::string> identify(const NcclTest& test, const TableSite& site);

/// The test's rows must have been entered in the account as seen. Nothing if all are left out.
/// Throws InputError if the collective or the ranks are ambiguous, and no hint is given.
std::optional<ImportedLaunch> launch_of(NcclTest test, const TableSite& site);

}  // namespace collscope::importers
