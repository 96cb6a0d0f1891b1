#include "analysis/winners.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "results/ranking.hpp"
#include "results/remarks.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope {
namespace {

using Rivals = std::vector<const Row*>;

// What one size of a call shows. The last three leave it open whether the default holds.
enum class Fate { uncontested, loses, holds, few_launches, coarse_timer, wide_interval };

struct SizeResult {
  Rivals leaders{};
  const Row* baseline = nullptr;
  Fate fate = Fate::uncontested;
  // Those that beat the default, with the fastest first; or those that still might.
  Rivals challengers{};
};
using SizeResults = std::vector<SizeResult>;

std::string size_text_of(const Row* row) {
  return format_size(row->which.call.bytes());
}

Comparison gain_of(const Row* row) {
  return row->comparison.value_or(Comparison{});
}

double median_ns_of(const Row* row) {
  return row->estimate ? row->estimate->median_ns : 0;
}

// What is left of the default's claim after one rival that is not shown to beat it.
Fate fate_against(const Row* rival) {
  const Comparison gain = gain_of(rival);
  if (rival->simulated) return Fate::holds;
  if (gain.is_below_step) return Fate::coarse_timer;
  if (!gain.interval) return Fate::few_launches;
  return gain.interval->high <= equivalence_margin ? Fate::holds : Fate::wide_interval;
}

SizeResult judge_size(Rivals rivals) {
  SizeResult result{leaders_among(rivals)};
  const auto baseline = std::ranges::find_if(rivals, &Row::is_baseline);
  if (baseline == rivals.end()) return result;
  result.baseline = *baseline;
  // A case that fell back is not the algorithm that it names.
  std::erase_if(rivals, [](const Row* row) { return row->is_baseline || row->observed.fell_back; });
  if (rivals.empty()) return result;
  std::ranges::stable_sort(rivals, {}, [](const Row* row) {
    return std::pair(!row->tied_with_best, median_ns_of(row));
  });
  const auto keep = [&](auto test) {
    std::ranges::copy_if(rivals, std::back_inserter(result.challengers), test);
  };
  if (!result.baseline->tied_with_best) keep([](const Row* r) { return gain_of(r).direction > 0; });
  if (!result.challengers.empty()) {
    result.fate = Fate::loses;
    return result;
  }
  for (const Row* rival : rivals) result.fate = std::max(result.fate, fate_against(rival));
  keep([&](const Row* rival) { return fate_against(rival) == result.fate; });
  return result;
}

std::string evidence_for(const Row* row) {
  if (row->simulated) return "simulated";
  if (const std::optional<Interval> gain = gain_of(row).interval) {
    return fmt::format("95% interval {} to {}", format_factor(gain->low),
                       format_factor(gain->high));
  }
  const Estimate estimate = row->estimate.value_or(Estimate{});
  return fmt::format("unconfirmed: {}{}", plural(estimate.launches, "launch"),
                     estimate.has_samples ? ", " + plural(estimate.samples, "sample") : "");
}

// Those of `rivals` whose algorithm is also among `others`.
Rivals also_among(Rivals rivals, const Rivals& others) {
  std::erase_if(rivals, [&](const Row* row) {
    return std::ranges::none_of(
        others, [&](const Row* other) { return other->which.algorithm == row->which.algorithm; });
  });
  return rivals;
}

// Gives `a from 8 B to 4 KiB, b tied with c at 32 KiB` from each size's winners, if it has any.
// A range lasts for as long as some algorithm is among the winners of all its sizes.
std::string ranges_of(const std::vector<Rivals>& winners) {
  std::vector<std::string> ranges;
  for (auto first = winners.begin(), end = first; first != winners.end(); first = end) {
    Rivals common = *first;
    for (++end; end != winners.end() && !also_among(common, *end).empty(); ++end) {
      common = also_among(common, *end);
    }
    if (common.empty()) continue;
    std::string text = common.front()->which.algorithm;
    if (common.size() > 1) text += " tied with " + names_of({common.begin() + 1, common.end()});
    text += end - first == 1 ? " at " + size_text_of(common.front())
                             : fmt::format(" from {} to {}", size_text_of(common.front()),
                                           size_text_of(end[-1].front()));
    const auto ties = std::count_if(first, end, [](const Rivals& it) { return it.size() > 1; });
    if (common.size() == 1 && ties > 0) text += fmt::format(" (tied at {})", plural(ties, "size"));
    ranges.push_back(text);
  }
  return fmt::format("{}", fmt::join(ranges, ", "));
}

// Those that beat the default and are tied with the best, or else the fastest that beats it.
Rivals victors_of(const SizeResult& size) {
  if (size.fate != Fate::loses) return {};
  const Rivals tied = also_among(size.challengers, size.leaders);
  return tied.empty() ? Rivals{size.challengers.front()} : tied;
}

SizeResults with_fate(SizeResults sizes, Fate first, Fate last) {
  std::erase_if(sizes, [&](const SizeResult& it) { return it.fate < first || it.fate > last; });
  return sizes;
}

Conclusion describe_loss(const SizeResults& sizes, std::size_t contested) {
  const SizeResults lost = with_fate(sizes, Fate::loses, Fate::loses);
  const SizeResult& worst = *std::ranges::max_element(
      lost, {}, [](const SizeResult& it) { return gain_of(it.challengers.front()).speedup; });
  const Row* winner = worst.challengers.front();
  const double factor = gain_of(winner).speedup;
  std::string text = fmt::format("at {} the default is {} slower than {} ({} against {}; {})",
                                 size_text_of(winner), format_factor(factor),
                                 winner->which.algorithm, format_time(median_ns_of(worst.baseline)),
                                 format_time(median_ns_of(winner)), evidence_for(winner));
  Rivals tied = worst.leaders;
  if (std::erase(tied, winner) > 0 && !tied.empty())
    text += ", which is tied with " + names_of(tied);
  text += ".";
  if (lost.size() > 1) {
    std::vector<Rivals> victors;
    std::ranges::transform(sizes, std::back_inserter(victors), victors_of);
    text += fmt::format(" It loses at {} of {} sizes: to {}.", lost.size(), contested,
                        ranges_of(victors));
  }
  return {"loss", text, factor};
}

// Gives `8 B and 64 B`, or for a longer list `5 of 9 sizes, between 8 B and 1 MiB`.
std::string describe_sizes(const SizeResults& sizes, std::size_t contested) {
  const std::string first = size_text_of(sizes.front().baseline);
  const std::string last = size_text_of(sizes.back().baseline);
  if (sizes.size() <= 2) return sizes.size() == 1 ? first : first + " and " + last;
  return sizes.size() == contested
             ? fmt::format("all {} sizes, from {} to {}", contested, first, last)
             : fmt::format("{} of {} sizes, between {} and {}", sizes.size(), contested, first,
                           last);
}

// Says why the sizes, which all have the same fate, are open, and what would settle them.
std::string describe_doubt(const SizeResults& sizes) {
  const Row& baseline = *sizes.front().baseline;
  if (sizes.front().fate == Fate::few_launches) {
    return fmt::format(
        "no algorithm is clearly ahead of the default, but it takes {} launches to tell",
        fewest_for_interval);
  }
  if (sizes.front().fate == Fate::coarse_timer) {
    const bool is_printed = !baseline.estimate.value_or(Estimate{}).has_samples;
    return fmt::format("the default and {} are within the {} of {}; {} would tell",
                       sizes.front().challengers.front()->which.algorithm,
                       is_printed ? "last printed digit" : "timer's step",
                       format_time(baseline.timer_step_ns),
                       baseline.is_imported() ? "`collscope run --sync batch`" : "--sync batch");
  }
  std::pair<double, const Row*> most{0, &baseline};
  for (const SizeResult& size : sizes) {
    for (const Row* rival : size.challengers) {
      const double high = gain_of(rival).interval.value_or(Interval{}).high;
      if (high > most.first) most = {high, rival};
    }
  }
  return fmt::format(
      "nothing is shown to beat the default, but {} may be up to {} faster ({}); more launches "
      "would tell",
      most.second->which.algorithm, format_factor(most.first), size_text_of(most.second));
}

// The texts lack their heading.
std::vector<Conclusion> judge_call(const SizeResults& sizes) {
  const std::size_t contested = with_fate(sizes, Fate::loses, Fate::wide_interval).size();
  const SizeResults held = with_fate(sizes, Fate::holds, Fate::holds);
  std::vector<Conclusion> found;
  if (std::ranges::count(sizes, Fate::loses, &SizeResult::fate) > 0) {
    found.push_back(describe_loss(sizes, contested));
  } else if (!held.empty()) {
    found.push_back(
        {"hold", fmt::format("no algorithm is more than {:.0f}% faster than the default "
                             "at {}{}.",
                             100 * (equivalence_margin - 1), describe_sizes(held, contested),
                             held.front().baseline->simulated ? " (simulated)" : "")});
  }
  std::vector<std::string> doubts;
  for (const Fate fate : {Fate::few_launches, Fate::coarse_timer, Fate::wide_interval}) {
    const SizeResults open = with_fate(sizes, fate, fate);
    if (open.empty()) continue;
    doubts.push_back(fmt::format("{} {}, {}.", doubts.empty() ? "at" : "At",
                                 describe_sizes(open, contested), describe_doubt(open)));
  }
  if (!doubts.empty()) found.push_back({"undecided", fmt::format("{}", fmt::join(doubts, " "))});
  return found;
}

// The sizes at which there are rivals, but no default.
std::optional<Conclusion> describe_fastest(const std::map<Count, Rivals>& by_size) {
  std::vector<Rivals> leaders;
  for (const auto& [count, rivals] : by_size) {
    const bool counts = rivals.size() > 1 && std::ranges::none_of(rivals, &Row::is_baseline);
    leaders.push_back(counts ? leaders_among(rivals) : Rivals{});
  }
  const std::string ranges = ranges_of(leaders);
  return ranges.empty() ? std::nullopt : std::optional(Conclusion{"fastest", ranges + "."});
}

}  // namespace

std::string format_factor(double factor) {
  return fmt::format("{:.{}f}×", factor, factor < 9.995 ? 2 : factor < 100 ? 1 : 0);
}

std::vector<Conclusion> judge_algorithms(const Summary& summary) {
  const bool with_library = summary.has_several_libraries();
  std::map<std::pair<Call, std::string>, std::map<Count, Rivals>> calls;
  for (const Row& row : summary.rows) {
    if (!row.estimate) continue;
    Call call = row.which.call;
    const Count count = std::exchange(call.count, 0);
    calls[{call, configuration_of(row, with_library)}][count].push_back(&row);
  }
  std::vector<Conclusion> conclusions;
  for (const auto& [key, by_size] : calls) {
    SizeResults sizes;
    for (const auto& [count, rivals] : by_size) sizes.push_back(judge_size(rivals));
    std::vector<Conclusion> found = judge_call(sizes);
    if (const auto fastest = describe_fastest(by_size)) found.push_back(*fastest);
    for (Conclusion& it : found) {
      it.text = fmt::format("{}{}: {}", heading_of(*by_size.begin()->second.front()),
                            key.second.empty() ? "" : ", with " + key.second, it.text);
      conclusions.push_back(std::move(it));
    }
  }
  return conclusions;
}

}  // namespace collscope
