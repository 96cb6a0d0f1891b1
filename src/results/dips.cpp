#include "results/dips.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include "results/summary.hpp"
#include "support/units.hpp"

namespace collscope::results {
namespace {

std::string start_of(const Dip& dip) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}.{:03}Z", fmt::gmtime(dip.start_ms / 1000),
                     dip.start_ms % 1000);
}

std::string describe_ranks(const Dip& dip) {
  constexpr std::size_t most_shown = 4;
  if (dip.ranks.empty()) return "all alike";
  std::vector<std::string> names;
  for (std::size_t i = 0; i < std::min(dip.ranks.size(), most_shown); ++i)
    names.push_back(fmt::format("{} on {}", dip.ranks[i], dip.hosts[i]));
  if (const Count more = dip.rank_count - std::ssize(names); more > 0)
    names.push_back(fmt::format("and {} more", more));
  return fmt::format("{}: {}", fmt::join(names, ", "),
                     dip.is_off_cpu ? "off the processor" : "slowed most");
}

}  // namespace

support::Json to_json(const Dip& dip) {
  return {{"dip", dip.case_id},       {"start_ms", dip.start_ms},  {"duration_ns", dip.duration_ns},
          {"slowdown", dip.slowdown}, {"off_cpu", dip.is_off_cpu}, {"rank_count", dip.rank_count},
          {"ranks", dip.ranks},       {"hosts", dip.hosts}};
}

Dip dip_from(const support::Json& json) {
  constexpr std::int64_t year_9999_ms = 253'400'000'000'000;
  Dip dip{json.at("dip"),     json.at("start_ms"),   json.at("duration_ns"), json.at("slowdown"),
          json.at("off_cpu"), json.at("rank_count"), json.at("ranks"),       json.at("hosts")};
  support::require_within(dip.start_ms, 0, year_9999_ms);
  if (dip.ranks.size() != dip.hosts.size() || dip.slowdown < 1 || std::abs(dip.duration_ns) > 1e18)
    throw InputError("impossible dip");
  return dip;
}

void DipList::add(const Dip& dip) {
  if (!kept_.empty() && kept_.back().case_id == dip.case_id &&
      kept_.back().start_ms == dip.start_ms) {
    kept_.back() = dip;
    return;
  }
  if (kept_.size() == capacity) kept_.erase(std::ranges::min_element(kept_, {}, &Dip::lost_ns));
  kept_.push_back(dip);
  ++count_;
}

void DipList::add(const DipList& later) {
  for (const Dip& dip : later.kept_) add(dip);
  count_ += later.count_ - std::ssize(later.kept_);
}

Table dips_table(const Summary& summary) {
  Table table = case_table(
      {"start", "duration_s", "slowdown", "cause", "slow_rank_count", "slow_ranks", "slow_hosts"});
  for (const Dip& dip : summary.dips.kept()) {
    std::vector<Cell>& cells = table.rows.emplace_back(case_cells(summary.rows.at(dip.case_id)));
    cells.insert(cells.end(), {start_of(dip), dip.duration_ns / 1e9, dip.slowdown,
                               std::string(dip.is_off_cpu ? "off_cpu" : "slow_calls"),
                               Count{dip.rank_count}, fmt::to_string(fmt::join(dip.ranks, " ")),
                               fmt::to_string(fmt::join(dip.hosts, " "))});
  }
  return table;
}

std::string render_dips(const Summary& summary, bool all) {
  constexpr std::size_t most_shown = 10;
  if (!summary.is_soak) return "";
  std::vector<Dip> dips = summary.dips.kept();
  if (dips.empty()) return "\nThe soak test has found no dip.\n";
  if (!all && dips.size() > most_shown) {
    std::ranges::stable_sort(dips, std::greater{}, &Dip::lost_ns);
    dips.resize(most_shown);
  }
  std::ranges::stable_sort(dips, {}, &Dip::start_ms);
  Table table{{"start", "for", "slower", "case", "ranks"}};
  for (const Dip& dip : dips) {
    const Case& which = summary.rows.at(dip.case_id).which;
    table.rows.push_back(
        {start_of(dip), support::format_time(dip.duration_ns), fmt::format("{:.1f}x", dip.slowdown),
         summary.rows.size() > 1 ? describe(which.call) + ": " + which.algorithm : "",
         describe_ranks(dip)});
  }
  const Count count = summary.dips.count();
  return fmt::format("\nThe soak test has found {}{}:\n{}", support::plural(count, "dip"),
                     std::ssize(dips) < count ? fmt::format("; the {} worst{}", dips.size(),
                                                            all ? "" : " (see `show --dips`)")
                                              : "",
                     render_compact(table));
}

}  // namespace collscope::results
