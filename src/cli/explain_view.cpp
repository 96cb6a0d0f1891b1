#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/views.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::cli {
namespace {

using Cases = std::vector<const Explanation*>;

template <class Value>
double time_where_ns(std::vector<Stage> stages, Value Stage::*field, const Value& value) {
  std::erase_if(stages, [&](const Stage& stage) { return stage.*field != value; });
  return results::total_ns(stages);
}

std::string share_text(double part, double whole) {
  return part > 0 ? fmt::format("{:.0f}%", 100 * part / whole) : "";
}

std::string configuration_text(const results::Row& row) {
  const std::string settings = to_string(row.which.settings);
  return fmt::format("{} on {}{}", row.which.algorithm, row.library,
                     settings.empty() ? "" : ", " + settings);
}

std::vector<Cell> size_line(const Explanation& it, const std::vector<std::string>& phases) {
  const std::vector<Stage> stages = it.path.stages();
  const double whole_ns = results::total_ns(stages);
  std::vector<Cell> line{
      support::format_size(it.row->which.call.bytes()), format_time(it.row->median_ns()),
      it.bound_ns ? format_time(*it.bound_ns) : "",
      it.bound_ns ? fmt::format("{:.1f}x", it.row->median_ns() / *it.bound_ns) : ""};
  for (const std::string& phase : phases)
    line.emplace_back(share_text(time_where_ns(stages, &Stage::phase, phase), whole_ns));
  for (std::size_t i = 0; i < activity_names.size(); ++i) {
    const auto activity = static_cast<Activity>(i);
    const double part_ns = time_where_ns(stages, &Stage::activity, activity);
    const bool is_opaque = part_ns == whole_ns && activity == Activity::other;
    line.emplace_back(is_opaque ? "" : share_text(part_ns, whole_ns));
  }
  const topology::LinkLoad& link = it.busiest_link;
  line.emplace_back(it.breakdown && !it.row->simulated
                        ? fmt::format("{:+}%", std::lround(100 * it.breakdown->overhead))
                        : "");
  line.emplace_back(it.global_bytes ? rough_size(*it.global_bytes) : "");
  line.emplace_back(link.name.empty() ? "" : rough_size(link.bytes) + ", " + link.name);
  return line;
}

std::string render_sizes(const Cases& sizes) {
  std::vector<std::string> phases;
  for (const Explanation* it : sizes) {
    for (const Stage& stage : it->path.stages()) {
      if (std::ranges::count(phases, stage.phase) == 0) phases.push_back(stage.phase);
    }
  }
  if (phases.size() == 1) phases.clear();
  Table table{{"size", "time", "bound", "over bound"}};
  table.columns.insert(table.columns.end(), phases.begin(), phases.end());
  table.columns.insert(table.columns.end(), activity_names.begin(), activity_names.end());
  table.columns.insert(table.columns.end(), {"tracing cost", "between groups", "busiest link"});
  for (const Explanation* it : sizes) table.rows.push_back(size_line(*it, phases));
  return render_compact(table);
}

std::string describe_slow_ranks(const Explanation& it) {
  constexpr std::size_t most_named = 4;
  constexpr std::array causes{"arrives {} late", "takes {} longer over its own work",
                              "is asleep or off its processor for {}"};
  std::vector<std::string> named;
  for (const auto& [rank, cause, delay_ns] : it.slow_ranks) {
    if (named.size() == most_named) {
      named.push_back(fmt::format("and {} more", it.slow_ranks.size() - most_named));
      break;
    }
    const std::string delay = fmt::format(fmt::runtime(causes.at(static_cast<std::size_t>(cause))),
                                          format_time(delay_ns));
    named.push_back(fmt::format("rank {} on {} {}", rank, it.hosts[rank], delay));
  }
  if (named.empty()) return "";
  return fmt::format("  Slow at {}: {}\n", support::format_size(it.row->which.call.bytes()),
                     fmt::join(named, "; "));
}

std::string describe_slow_ports(const Explanation& it, const std::vector<SlowPort>& ports) {
  constexpr std::size_t most_named = 6;
  std::vector<std::string> named;
  for (const auto& [rank, is_inward, slowdown] : ports) {
    if (named.size() == most_named) {
      named.push_back(fmt::format("and {} more", ports.size() - most_named));
      break;
    }
    named.push_back(fmt::format("everything {} {} is {:.1f} times slower",
                                is_inward ? "into" : "out of", it.hosts[rank], slowdown));
  }
  if (named.empty()) return "";
  return fmt::format("  Slow links: {}. `collscope fabric` confirms the cause.\n",
                     fmt::join(named, "; "));
}

std::string describe_links(const Links& links) {
  std::vector<std::string> parts;
  for (const auto& [link, where] : {std::pair{links.within_node, "within a node"},
                                    std::pair{links.between_nodes, "between nodes"}}) {
    if (!link) continue;
    parts.push_back(fmt::format("{} and {:.3g} GB/s {}", format_time(link->latency_ns),
                                link->bytes_per_ns, where));
  }
  return parts.empty() ? "" : fmt::format("  The bound takes {}.\n", fmt::join(parts, ", and "));
}

// The same stage on all the ranks that have it.
struct Spread {
  Stage stage;
  std::vector<std::pair<double, int>> times{};
};

std::string render_spreads(const Explanation& it, const CallProfile& profile, bool by_step) {
  std::vector<Spread> spreads;
  for (const RankProfile& rank : profile.ranks) {
    const std::vector<Stage>& stages = rank.stages;
    for (const Stage& stage : by_step ? stages : results::without_steps(stages)) {
      auto spread = std::ranges::find_if(
          spreads, [&](const Spread& s) { return results::is_same_stage(s.stage, stage); });
      if (spread == spreads.end()) spread = spreads.insert(spread, {stage});
      spread->stage.bytes = std::max(spread->stage.bytes, stage.bytes);
      spread->times.emplace_back(stage.time_ns, rank.rank);
    }
  }
  std::ranges::stable_sort(spreads, {}, [](const Spread& s) { return s.stage.step; });
  Table table{{"step", "phase", "activity", "most bytes", "ranks", "least", "median", "most",
               "longest on"}};
  for (auto& [stage, times] : spreads) {
    if (by_step && stage.step == 0) return "";
    std::ranges::sort(times);
    const int longest = times.back().second;
    table.rows.push_back(
        {stage.step == 0                 ? ""
         : stage.last_step == stage.step ? std::to_string(stage.step)
                                         : fmt::format("{}-{}", stage.step, stage.last_step),
         stage.phase, name_of(stage.activity), stage.bytes > 0 ? rough_size(stage.bytes) : "",
         std::ssize(times), format_time(times.front().first),
         format_time(times[times.size() / 2].first), format_time(times.back().first),
         fmt::format("{}, rank {}", it.hosts[longest], longest)});
  }
  return "\n" + render_compact(table);
}

std::vector<analysis::PathStage> links_to_show(const analysis::CriticalPath& path, bool by_step) {
  if (by_step) return path.links;
  std::vector<analysis::PathStage> sums;
  for (const Stage& stage : results::without_steps(path.stages())) sums.push_back({0, stage});
  return sums;
}

// Says what the path of a case rests on, unless it is a chain of stages that were all timed.
std::string describe_basis(const Explanation& explanation) {
  const analysis::CriticalPath& path = explanation.path;
  if (path.basis == analysis::CriticalPath::Basis::estimated_chain) {
    return "  The path is an estimate, since so long a schedule is timed in runs of steps.\n";
  }
  // A call that is timed as a whole has no shares that could mislead.
  if (path.basis == analysis::CriticalPath::Basis::chain || path.links.size() < 2) return "";
  return "  This is the busiest rank and not the critical path, since what each stage waits for is "
         "not known.\n";
}

}  // namespace

std::string title_of(const results::Row& row) {
  return fmt::format("{}: {}", describe(row.which.call), configuration_text(row));
}

std::string render_digest(const std::vector<Explanation>& cases) {
  std::vector<Cases> sections;
  std::map<Case, std::size_t> position;
  for (const Explanation& it : cases) {
    Case sweep = it.row->which;
    sweep.call = sweep.call.without_size();
    const auto [entry, is_new] = position.try_emplace(sweep, sections.size());
    (is_new ? sections.emplace_back() : sections[entry->second]).push_back(&it);
  }
  std::string text;
  std::string links;
  for (const Cases& sizes : sections) {
    const Explanation& first = *sizes.front();
    const Call& call = first.row->which.call;
    text +=
        fmt::format("{}{}, {} on {}{}: {}\n{}", text.empty() ? "" : "\n", name_of(call.collective),
                    support::plural(call.ranks, "rank"), support::plural(first.row->nodes, "node"),
                    describe_data(call), configuration_text(*first.row), render_sizes(sizes));
    std::set<std::string> bases;
    for (const Explanation* it : sizes) bases.insert(describe_basis(*it));
    for (const std::string& basis : bases) text += basis;
    for (const std::string& fault : first.faults) text += fmt::format("  Fabric: {}.\n", fault);
    if (!first.breakdown) continue;
    const std::string own_links = describe_links(first.breakdown->profile.links);
    if (first.bound_ns && std::exchange(links, own_links) != own_links) text += own_links;
    std::string slow = describe_slow_ports(first, first.breakdown->profile.links.slow_ports);
    for (const Explanation* it : sizes) slow += describe_slow_ranks(*it);
    const bool has_fault = std::ranges::any_of(sizes, [](auto* it) { return !it->faults.empty(); });
    text += slow.empty() && !has_fault ? "  No rank holds up the others.\n" : slow;
  }
  return text;
}

std::string render_path(const Explanation& explanation, bool by_step) {
  const analysis::CriticalPath& path = explanation.path;
  if (path.links.empty()) return "";
  const double whole_ns = results::total_ns(path.stages());
  Table table{{"phase", "activity", "time", "share", "bytes", "step", "on"}};
  for (const auto& [rank, stage] : links_to_show(path, by_step)) {
    table.rows.push_back(
        {stage.phase, name_of(stage.activity), format_time(stage.time_ns),
         fmt::format("{:.0f}%", 100 * stage.time_ns / std::max(whole_ns, 1.0)),
         stage.bytes > 0 ? rough_size(stage.bytes) : "",
         stage.step > 0 ? std::to_string(stage.step) : "",
         by_step ? fmt::format("{}, rank {}", explanation.hosts[rank], rank) : ""});
  }
  const bool is_one_rank = path.basis == analysis::CriticalPath::Basis::one_rank;
  return fmt::format("{}, {} in all:\n{}{}", is_one_rank ? "The busiest rank" : "The critical path",
                     format_time(whole_ns), render_compact(table), describe_basis(explanation));
}

Table path_table(const std::vector<Explanation>& cases, bool by_step) {
  Table table = results::case_table({"path_basis", "phase", "activity", "median_us"});
  if (by_step) table.columns.insert(table.columns.end(), {"rank", "step", "step_bytes"});
  for (const Explanation& it : cases) {
    const std::vector<Cell> which = results::case_cells(*it.row);
    for (const auto& [rank, stage] : links_to_show(it.path, by_step)) {
      std::vector<Cell>& cells = table.rows.emplace_back(which);
      cells.insert(cells.end(), {std::string(name_of(it.path.basis)), stage.phase,
                                 std::string(name_of(stage.activity)), stage.time_ns / 1e3});
      if (by_step) cells.insert(cells.end(), {Count{rank}, Count{stage.step}, stage.bytes});
    }
  }
  return table;
}

std::string render_steps(const Explanation& explanation) {
  if (!explanation.breakdown) return "";
  const CallProfile& profile = explanation.breakdown->profile;
  return fmt::format("\n{}\n{}\nAcross the ranks, with the time that they wait:{}{}",
                     title_of(*explanation.row), render_path(explanation, false),
                     render_spreads(explanation, profile, false),
                     render_spreads(explanation, profile, true));
}

Table explanation_table(const std::vector<Explanation>& cases) {
  Table table = results::case_table(support::split(
      "median_us,bound_us,global_bytes,busiest_link,busiest_link_bytes,traced_us,overhead,"
      "communication_us,reduction_us,copy_us,other_us,slow_ranks,slow_hosts,path_us,path_basis,"
      "slow_link_hosts,faults",
      ','));
  for (const Explanation& it : cases) {
    std::vector<Cell>& cells = table.rows.emplace_back(results::case_cells(*it.row));
    cells.insert(cells.end(), {it.row->median_ns() / 1e3,
                               cell_if(it.bound_ns.has_value(), it.bound_ns.value_or(0) / 1e3),
                               results::cell_of(it.global_bytes), it.busiest_link.name,
                               cell_if(it.global_bytes.has_value(), it.busiest_link.bytes)});
    if (it.breakdown) {
      cells.insert(cells.end(), {it.breakdown->profile.traced_ns / 1e3, it.breakdown->overhead});
      const std::vector<Stage> stages = it.path.stages();
      for (std::size_t i = 0; i < activity_names.size(); ++i)
        cells.emplace_back(time_where_ns(stages, &Stage::activity, static_cast<Activity>(i)) / 1e3);
      std::vector<int> ranks;
      std::vector<std::string> hosts;
      for (const results::SlowRank& slow : it.slow_ranks) {
        ranks.push_back(slow.rank);
        hosts.push_back(it.hosts[slow.rank]);
      }
      cells.insert(
          cells.end(),
          {fmt::format("{}", fmt::join(ranks, " ")), fmt::format("{}", fmt::join(hosts, " ")),
           results::total_ns(stages) / 1e3, std::string(name_of(it.path.basis))});
    }
    cells.resize(table.columns.size() - 2);
    std::set<std::string> behind_slow_links;
    for (const SlowPort& port :
         it.breakdown ? it.breakdown->profile.links.slow_ports : std::vector<SlowPort>{})
      behind_slow_links.insert(it.hosts[port.rank]);
    cells.insert(cells.end(), {fmt::to_string(fmt::join(behind_slow_links, " ")),
                               fmt::to_string(fmt::join(it.faults, "; "))});
  }
  return table;
}

}  // namespace collscope::cli
