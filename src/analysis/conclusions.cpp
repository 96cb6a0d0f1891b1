#include "analysis/conclusions.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/text.hpp"
#include "core/units.hpp"
#include "results/remarks.hpp"

namespace collscope {
namespace {

constexpr std::array<std::pair<const char*, const char*>, 10> sections{
    {{"headline", ""},
     {"failure", "Failures"},
     {"loss", "Where the default loses"},
     {"hold", "Where the default holds"},
     {"fastest", "The fastest, where there is no default"},
     {"setting", "Settings and libraries"},
     {"fallback", "Fallbacks"},
     {"noise", "Noise"},
     {"skip", "Skipped"},
     {"caveat", "Limits"}}};

// Without an interval, only a difference of this much is mentioned.
constexpr double unconfirmed_margin = 1.1;

// A row that has a time.
struct Timed {
  const Row* row;
  const Estimate* estimate;

  std::string size() const { return format_size(row->which.call.bytes()); }
};

// The rivals of each size of one call, library and setting.
using Contest = std::map<Count, std::vector<Timed>>;

std::string times(double factor) {
  return factor < 1000 ? fmt::format("{:.{}f}×", factor,
                                     factor < 9.995 ? 2
                                     : factor < 100 ? 1
                                                    : 0)
                       : fmt::format("{:.0f}×", factor);
}

// 1 for faster, -1 for slower, and 0 if neither can be said.
int direction_of(const Row& row, const Comparison& comparison) {
  if (comparison.interval || row.simulated) {
    return comparison.verdict == Verdict::faster   ? 1
           : comparison.verdict == Verdict::slower ? -1
                                                   : 0;
  }
  if (comparison.speedup > unconfirmed_margin) return 1;
  return comparison.speedup < 1 / unconfirmed_margin ? -1 : 0;
}

std::string evidence_for(const Timed& timed, const Comparison& comparison) {
  if (timed.row->simulated) return "simulated";
  if (const std::optional<Interval>& gain = comparison.interval) {
    return fmt::format("95% interval {} to {}", times(gain->low), times(gain->high));
  }
  const Estimate& estimate = *timed.estimate;
  return fmt::format("unconfirmed: {}{}", plural(estimate.launches, "launch"),
                     estimate.has_samples ? ", " + plural(estimate.samples, "sample") : "");
}

// `a from 8 B to 4 KiB, b at 32 KiB`, from each size's winner; null where there is none.
std::string ranges_of(const std::vector<const Timed*>& winners) {
  std::vector<std::string> ranges;
  for (auto first = winners.begin(); first != winners.end();) {
    const auto end = std::find_if(first + 1, winners.end(), [&](const Timed* other) {
      return *first == nullptr || other == nullptr ||
             other->row->which.algorithm != (*first)->row->which.algorithm;
    });
    if (*first != nullptr) {
      const std::string& name = (*first)->row->which.algorithm;
      ranges.push_back(end - first == 1 ? fmt::format("{} at {}", name, (*first)->size())
                                        : fmt::format("{} from {} to {}", name, (*first)->size(),
                                                      end[-1]->size()));
    }
    first = end;
  }
  return fmt::format("{}", fmt::join(ranges, ", "));
}

// A row that fell back is not the algorithm that it names.
template <class Admits>
const Timed* fastest_of(const std::vector<Timed>& rivals, Admits admits) {
  const Timed* best = nullptr;
  for (const Timed& rival : rivals) {
    if (rival.row->observed.fell_back || !admits(*rival.row)) continue;
    if (best == nullptr || rival.estimate->median_ns < best->estimate->median_ns) best = &rival;
  }
  return best;
}

std::optional<Conclusion> judge_contest(const Contest& contest, const std::string& heading) {
  std::vector<const Timed*> fastest;
  std::vector<const Timed*> winners;
  const Timed* worst = nullptr;
  const Timed* loser = nullptr;
  Comparison gap;
  std::size_t contested = 0;
  bool has_rivals = false;
  for (const auto& [count, rivals] : contest) {
    has_rivals = has_rivals || rivals.size() > 1;
    fastest.push_back(fastest_of(rivals, [](const Row&) { return true; }));
    const Timed* winner = winners.emplace_back(fastest_of(rivals, [](const Row& row) {
      return row.comparison && direction_of(row, *row.comparison) > 0;
    }));
    const Timed* baseline = fastest_of(rivals, [](const Row& row) { return row.is_baseline; });
    contested += baseline != nullptr && rivals.size() > 1 ? 1 : 0;
    if (winner == nullptr || baseline == nullptr) continue;
    const Comparison own = winner->row->comparison.value_or(gap);
    if (own.speedup <= gap.speedup) continue;
    std::tie(worst, loser, gap) = std::tie(winner, baseline, own);
  }
  if (!has_rivals) return std::nullopt;
  if (contested == 0)
    return Conclusion{"fastest", fmt::format("{}: {}.", heading, ranges_of(fastest))};
  if (worst == nullptr) {
    return Conclusion{"hold", fmt::format("{}: nothing is shown to beat the default, at {}.",
                                          heading, plural(static_cast<Count>(contested), "size"))};
  }
  const auto lost = std::ssize(winners) - std::ranges::count(winners, nullptr);
  std::string text = fmt::format(
      "{}: at {} the default is {} slower than {} ({} against {}; {}).", heading, worst->size(),
      times(gap.speedup), worst->row->which.algorithm, format_time(loser->estimate->median_ns),
      format_time(worst->estimate->median_ns), evidence_for(*worst, gap));
  if (lost > 1) {
    text += fmt::format(" It loses at {} of {} sizes: to {}.", lost, contested, ranges_of(winners));
  }
  return Conclusion{"loss", text, gap.speedup};
}

void add_contests(const Summary& summary, const std::vector<Timed>& all,
                  std::vector<Conclusion>& into) {
  const bool with_library = summary.has_several_libraries();
  std::map<std::pair<Call, std::string>, Contest> contests;
  for (const Timed& timed : all) {
    Call call = timed.row->which.call;
    const Count count = std::exchange(call.count, 0);
    contests[{call, configuration_of(*timed.row, with_library)}][count].push_back(timed);
  }
  for (const auto& [key, contest] : contests) {
    const std::string heading = heading_of(*contest.begin()->second.front().row) +
                                (key.second.empty() ? "" : ", with " + key.second);
    if (const auto conclusion = judge_contest(contest, heading)) into.push_back(*conclusion);
  }
}

void add_settings(const Summary& summary, const std::vector<Timed>& all,
                  std::vector<Conclusion>& into) {
  const bool with_library = summary.has_several_libraries();
  const auto name_of_setup = [&](const Row& row) {
    const std::string text = configuration_of(row, with_library);
    return text.empty() ? "no setting" : text;
  };
  struct Effect {
    Count cases = 0;
    double factor = 0;
    std::string where;
  };
  std::map<Row::SetupKey, std::string> firsts;
  std::map<std::pair<std::string, std::string>, std::map<int, Effect>> effects;
  for (const auto& [row, estimate] : all) {
    const std::string& first =
        firsts.try_emplace(row->setup_key(), name_of_setup(*row)).first->second;
    if (!row->against_first) continue;
    const Comparison& comparison = *row->against_first;
    Effect& effect = effects[{name_of_setup(*row), first}][direction_of(*row, comparison)];
    ++effect.cases;
    const double factor = std::max(comparison.speedup, 1 / comparison.speedup);
    if (factor <= effect.factor) continue;
    effect.factor = factor;
    effect.where = fmt::format("{}, {}{}", row->which.algorithm, describe(row->which.call),
                               comparison.interval || row->simulated ? "" : "; unconfirmed");
  }
  for (auto& [setups, by_direction] : effects) {
    const Count cases = by_direction[1].cases + by_direction[0].cases + by_direction[-1].cases;
    std::vector<std::string> parts;
    for (const int direction : {1, -1}) {
      const Effect& effect = by_direction[direction];
      if (effect.cases == 0) continue;
      parts.push_back(fmt::format("{} in {} of {}, by up to {} ({})",
                                  direction > 0 ? "faster" : "slower", effect.cases,
                                  plural(cases, "case"), times(effect.factor), effect.where));
    }
    if (parts.empty()) parts.push_back("not shown to differ in " + plural(cases, "case"));
    into.push_back({"setting",
                    fmt::format("Against {}, {} is {}.", setups.second, setups.first,
                                fmt::join(parts, ", and ")),
                    std::max(by_direction[1].factor, by_direction[-1].factor)});
  }
}

void add_noise(const std::vector<Timed>& all, std::vector<Conclusion>& into) {
  constexpr double wide = 0.2;
  constexpr double long_tail = 5;
  std::vector<double> widths;
  std::pair<double, const Row*> widest{0, nullptr};
  std::pair<double, const Row*> longest{0, nullptr};
  Count tails = 0;
  for (const auto& [row, estimate] : all) {
    if (estimate->median_ns <= 0) continue;
    if (const std::optional<Interval>& interval = estimate->interval_ns) {
      widths.push_back((interval->high - interval->low) / estimate->median_ns);
      if (widths.back() > widest.first) widest = {widths.back(), row};
    }
    const double tail = estimate->p99_ns / estimate->median_ns;
    tails += tail > long_tail ? 1 : 0;
    if (tail > longest.first) longest = {tail, row};
  }
  const auto name = [](const Row* row) {
    return row->which.algorithm + ", " + describe(row->which.call);
  };
  if (!widths.empty()) {
    const auto noisy = std::ranges::count_if(widths, [&](double width) { return width > wide; });
    std::string text =
        fmt::format("A typical 95% interval spans {:.1f}% of its median", 100 * median(widths));
    text += noisy == 0 ? ", and none more than 20%."
                       : fmt::format(
                             ". In {} of {} it spans more than 20%, and up to {:.0f}% ({}); "
                             "more launches or a quieter machine would narrow it.",
                             noisy, plural(std::ssize(widths), "case"), 100 * widest.first,
                             name(widest.second));
    into.push_back({"noise", text});
  }
  if (tails == 0) return;
  into.push_back(
      {"noise", fmt::format("In {} of {} the 99th percentile is more than five times the "
                            "median, and up to {} ({}).",
                            tails, plural(std::ssize(all), "case"), times(longest.first),
                            name(longest.second))});
}

auto section_of(const Conclusion& conclusion) {
  return std::ranges::find_if(sections,
                              [&](const auto& it) { return it.first == conclusion.kind; });
}

}  // namespace

std::vector<Conclusion> draw_conclusions(const Summary& summary) {
  std::vector<Timed> all;
  for (const Row& row : summary.rows) {
    if (row.estimate) all.push_back({&row, &*row.estimate});
  }
  std::vector<Conclusion> conclusions{{"headline", headline_of(summary)}};
  add_contests(summary, all, conclusions);
  add_settings(summary, all, conclusions);
  add_noise(all, conclusions);
  const auto add = [&](const char* kind, const std::vector<std::string>& sentences) {
    for (const std::string& sentence : sentences) conclusions.push_back({kind, sentence});
  };
  add("failure", failures_of(summary));
  add("fallback", fallbacks_of(summary));
  add("skip", skips_of(summary));
  add("caveat", caveats_of(summary));
  if (std::ranges::count(conclusions, "loss", &Conclusion::kind) > 0 &&
      !std::ranges::all_of(summary.rows, &Row::simulated)) {
    add("caveat", {"The best of many rivals looks a little better than it is; measure it again "
                   "against the default before relying on a small gain."});
  }
  std::ranges::stable_sort(
      conclusions, {}, [](const Conclusion& it) { return std::pair(section_of(it), -it.factor); });
  return conclusions;
}

std::string render(const std::vector<Conclusion>& conclusions, Format format) {
  Table table{{"kind", "section", "text", "factor"}};
  std::string text;
  std::string_view section;
  for (const Conclusion& it : conclusions) {
    const std::string_view title = section_of(it)->second;
    table.rows.push_back(
        {it.kind, std::string(title), it.text, it.factor > 0 ? Cell{it.factor} : Cell{}});
    if (std::exchange(section, title) != title) text += fmt::format("\n{}:\n", title);
    text += fmt::format("{}{}\n", title.empty() ? "" : "  ", it.text);
  }
  return format == Format::text ? text : render(table, format);
}

}  // namespace collscope
