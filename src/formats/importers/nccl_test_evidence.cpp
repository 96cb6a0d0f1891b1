// Which collective a table of nccl-tests measured, and on how many ranks. Shortened logs and older
// releases do not say, and the text around a table may be stale, so every claim is held against the
// table's own figures: the bus bandwidth is size / time times a factor that depends on both, and
// for a collective with blocks the size is the count times the ranks.
#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/importers/nccl_test.hpp"
#include "stats/quantiles.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::importers {
namespace {

constexpr double unbounded = std::numeric_limits<double>::infinity();
// For figures that someone has rounded further by hand.
constexpr double editing_slack = 0.02;

bool has_program(Collective collective) {
  return traits_of(collective).is_in_nccl || collective == Collective::sendrecv;
}

// A bandwidth over the size per time, as far as rounding lets it be known.
stats::Interval share_of_rate(const Printed& bandwidth_gbs, const Printed& time_us, Count bytes) {
  const double kilobytes = static_cast<double>(bytes) / 1e3;
  return {bandwidth_gbs.least() * time_us.least() / kilobytes,
          bandwidth_gbs.most() * time_us.most() / kilobytes};
}

bool holds(const stats::Interval& interval, double value, double slack) {
  return interval.low * (1 - slack) <= value && value <= interval.high * (1 + slack);
}

// The bus bandwidth's factor that all rows allow. It is empty if its ends are crossed.
stats::Interval bus_factor_of(const NcclTest& test, double slack) {
  stats::Interval factor{0, unbounded};
  const auto narrow = [&](stats::Interval to) {
    factor = {std::max(factor.low, to.low * (1 - slack)),
              std::min(factor.high, to.high * (1 + slack))};
  };
  for (const NcclTestRow& row : test.rows) {
    for (const auto& [in_place, time, algbw, busbw, is_checked, wrong, p99] : row.halves) {
      if (!algbw || !busbw || row.bytes == 0) continue;
      if (!test.has_host_times) narrow(share_of_rate(*busbw, time, row.bytes));
      // Until 2020, the algorithm bandwidth of allgather and reduce_scatter held the factor too.
      if (algbw->value != busbw->value && algbw->least() > 0)
        narrow({busbw->least() / algbw->most(), busbw->most() / algbw->least()});
    }
  }
  return factor;
}

struct RankRange {
  std::int64_t least = 1;
  std::int64_t most = support::max_ranks;

  bool is_empty() const { return least > most; }
  bool has(std::int64_t ranks) const { return least <= ranks && ranks <= most; }
};

class Evidence {
 public:
  explicit Evidence(const NcclTest& test) : test_(test), factor_(bus_factor_of(test, 1e-6)) {
    if (factor_.low > factor_.high) factor_ = bus_factor_of(test, editing_slack);
    for (const NcclTestRow& row : test.rows) {
      const std::optional<Datatype> type = if_known(parse_fixed_width, row.type);
      if (type && row.count > 0 && row.bytes % (row.count * size_bytes(*type)) == 0)
        blocks_ = std::max(blocks_, row.bytes / (row.count * size_bytes(*type)));
    }
  }

  // The factor is (p - 1) / p, twice that for allreduce, and 1 without blocks.
  RankRange ranks_of(Collective program) const {
    if (!has_program(program)) return {};
    if (factor_.low > factor_.high) return {1, 0};
    if (program != Collective::allreduce && !has_blocks(program))
      return holds(factor_, 1, 0) && blocks_ == 1 ? RankRange{} : RankRange{1, 0};
    const double limit = program == Collective::allreduce ? 2 : 1;
    const auto ranks_at = [&](double factor) {
      return factor >= limit ? support::max_ranks + 1.0
                             : std::min(limit / (limit - factor), support::max_ranks + 1.0);
    };
    const RankRange range{std::llround(std::ceil(ranks_at(factor_.low))),
                          std::min<std::int64_t>(std::llround(std::floor(ranks_at(factor_.high))),
                                                 support::max_ranks)};
    if (blocks_ == 1) return range;
    return limit == 1 && range.has(blocks_) ? RankRange{blocks_, blocks_} : RankRange{1, 0};
  }

  // All that the columns allow. A count that is the whole size speaks against blocks, but some
  // forks print it so.
  std::vector<Collective> programs() const {
    std::vector<Collective> possible;
    for (const CollectiveTraits& row : collective_traits) {
      if (has_program(row.collective)) possible.push_back(row.collective);
    }
    std::erase_if(possible, [&](Collective it) {
      return ranks_of(it).is_empty() ||
             !std::ranges::all_of(test_.rows, [&](auto& row) { return admits(row, it); });
    });
    const auto prefer = [&](auto is_likely) {
      if (std::ranges::any_of(possible, is_likely)) std::erase_if(possible, std::not_fn(is_likely));
    };
    prefer([&](Collective it) { return ranks_of(it).has(test_.listed_ranks); });
    if (blocks_ == 1 && factor_.high - factor_.low < 0.1)
      prefer([](Collective it) { return !has_blocks(it); });
    return possible;
  }

 private:
  bool admits(const NcclTestRow& row, Collective program) const {
    const bool has_op = !row.op.empty() && row.op != "none";
    // Some releases print an op for these two, and none checks them in place.
    const bool is_ring = program == Collective::sendrecv;
    const bool is_exchange = is_ring || program == Collective::alltoall;
    const bool shows_checks = row.halves.size() == 2 && row.halves[0].is_checked;
    const bool fits_op = is_ring || has_op == reduces(program) || (is_exchange && blocks_ > 1);
    return fits_op && (row.root >= 0) == has_root(program) &&
           (!shows_checks || row.halves[1].is_checked != is_exchange);
  }

  const NcclTest& test_;
  stats::Interval factor_;
  // The size over the count's bytes.
  Count blocks_ = 1;
};

std::string titles_of(const std::vector<Collective>& programs) {
  std::vector<std::string> titles;
  titles.reserve(programs.size());
  for (const Collective it : programs) titles.emplace_back(name_of(it));
  return fmt::format("{}", fmt::join(titles, " or "));
}

std::optional<Collective> program_in(const std::string& name) {
  if (contains(support::to_lower(name), "sendrecv")) return Collective::sendrecv;
  return collective_in_name(name);
}

std::variant<Collective, std::string> program_of(const NcclTest& test, const Evidence& evidence,
                                                 const TableSite& site) {
  if (const std::optional<Collective> named = program_in(test.program)) return *named;
  const bool is_hypercube =
      test.has_op_and_root_columns && test.rows.front().op.empty() && test.rows.front().root < 0;
  if (!test.program.empty() || (is_hypercube && !program_in(test.command.program))) {
    return fmt::format("{} is no collective that collscope measures",
                       test.program.empty() ? "hypercube_perf" : test.program);
  }
  const std::vector<Collective> possible = evidence.programs();
  const auto is_possible = [&](Collective it) { return std::ranges::count(possible, it) > 0; };
  const std::optional<Collective> started = program_in(test.command.program);
  if (started && (is_possible(*started) || *started == Collective::alltoallv)) return *started;
  if (possible.empty()) return "its sizes, counts and bandwidths fit no collective";
  if (possible.size() == 1 && started) {
    site.imported.warn(site.place(),
                       fmt::format("the columns are those of {}, although the text above names {}",
                                   name_of(possible.front()), test.command.program));
  }
  if (possible.size() == 1) return possible.front();
  if (const std::optional<Collective> told = site.file.hints.collective) {
    if (is_possible(*told)) return *told;
    return fmt::format(
        "the table cannot be of {}, and may be of {}; give each test's output as a path of its "
        "own, with --collectives",
        name_of(*told), titles_of(possible));
  }
  const std::optional<Collective> filed = program_in(site.file.path.filename().string());
  if (!filed || !is_possible(*filed)) {
    ask_for(site.place(), fmt::format("whether {} was measured", titles_of(possible)),
            "--collectives");
  }
  site.imported.warn(site.file.path, fmt::format("taken for {}, by its name", name_of(*filed)));
  return *filed;
}

std::string describe(const RankRange& range) {
  if (range.least == range.most) return support::plural(range.least, "rank");
  if (range.most == support::max_ranks) return fmt::format("{} or more ranks", range.least);
  return fmt::format("{} to {} ranks", range.least, range.most);
}

std::variant<std::int64_t, std::string> ranks_of(const NcclTest& test, const RankRange& range,
                                                 const TableSite& site) {
  const auto taken = [&](std::int64_t ranks, std::string_view source) {
    site.imported.warn(
        site.file.path,
        fmt::format("{} is taken to be of {}, {}",
                    site.line > 0 ? fmt::format("the table at line {}", site.line) : "it",
                    support::plural(ranks, "rank"), source));
    return ranks;
  };
  const std::int64_t listed = test.listed_ranks;
  const bool is_narrow = range.most <= range.least + range.least / 4;
  if (range.has(listed) && (is_narrow || !test.may_have_more_ranks)) {
    const bool is_sure = is_narrow || test.hosts.empty() || test.hosts.begin()->first == 0;
    return is_sure ? listed : taken(listed, "by the last rank that is listed");
  }
  if (range.least == range.most) {
    const bool is_told = listed == 0 && site.file.hints.ranks == range.least;
    return is_told ? range.least : taken(range.least, "which alone fits its figures");
  }
  const std::int64_t started = test.command.processes * test.gpus_per_process / test.communicators;
  const int told = site.file.hints.ranks;
  const bool may_be_started = range.has(started) && started >= listed;
  if (may_be_started && told > 0 && told != started && range.has(told))
    return taken(told,
                 fmt::format("as --ranks says, although the command above it starts {}", started));
  if (may_be_started) return taken(started, "as the command above it says");
  if (told == 0) {
    ask_for(site.place(), fmt::format("how many ranks ran (its figures fit {})", describe(range)),
            "--ranks");
  }
  if (range.has(told)) return told;
  return fmt::format("its figures fit {}, and not {}; give it as a path of its own, with --ranks",
                     describe(range), told);
}

}  // namespace

bool has_consistent_bandwidth(const NcclTestRow& row) {
  return std::ranges::all_of(row.halves, [&](const NcclTestRow::Half& half) {
    if (!half.algbw_gbs || row.bytes == 0) return true;
    const stats::Interval share = share_of_rate(*half.algbw_gbs, half.time_us, row.bytes);
    const bool may_hold_factor = half.busbw_gbs && half.busbw_gbs->value == half.algbw_gbs->value &&
                                 row.count > 0 && row.bytes > row.count;
    const std::optional<Datatype> type = if_known(parse_fixed_width, row.type);
    const double block = static_cast<double>(row.count * size_bytes(type.value_or(Datatype::int8)));
    return holds(share, 1, editing_slack) ||
           (may_hold_factor &&
            holds(share, 1 - block / static_cast<double>(row.bytes), editing_slack));
  });
}

std::variant<Call, std::string> identify(const NcclTest& test, const TableSite& site) {
  const Evidence evidence(test);
  const auto program = program_of(test, evidence, site);
  if (const auto* reason = std::get_if<std::string>(&program)) return *reason;
  const Collective collective = std::get<Collective>(program);
  const RankRange range = evidence.ranks_of(collective);
  if (range.is_empty())
    return fmt::format("its bandwidths fit {} on no number of ranks", name_of(collective));
  const auto ranks = ranks_of(test, range, site);
  if (const auto* reason = std::get_if<std::string>(&ranks)) return *reason;
  return Call{.collective = collective,
              .ranks = static_cast<int>(std::get<std::int64_t>(ranks)),
              .memory = Memory::device};
}

}  // namespace collscope::importers
