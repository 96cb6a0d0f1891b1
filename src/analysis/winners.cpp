#include "analysis/winners.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "results/ranking.hpp"
#include "results/remarks.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::analysis {
namespace {

using results::Row;

using Rows = std::vector<const Row*>;

// What one size of a call shows. The last three leave it open whether the default holds.
enum class SizeVerdict { uncompared, loses, holds, few_launches, coarse_timer, wide_interval };

struct SizeResult {
  Rows leaders{};
  const Row* baseline = nullptr;
  SizeVerdict verdict = SizeVerdict::uncompared;
  // Those that beat the default, with the fastest first; or those that still might.
  Rows challengers{};
};
using SizeResults = std::vector<SizeResult>;

std::string size_text_of(const Row* row) {
  return support::format_size(row->which.call.bytes());
}

stats::Comparison gain_of(const Row* row) {
  return row->comparison.value_or(stats::Comparison{});
}

// Judges the default against one candidate that is not shown to beat it.
SizeVerdict verdict_against(const Row* candidate) {
  const stats::Comparison gain = gain_of(candidate);
  if (candidate->simulated) return SizeVerdict::holds;
  if (gain.is_below_step) return SizeVerdict::coarse_timer;
  if (!gain.interval) return SizeVerdict::few_launches;
  return gain.interval->high <= stats::equivalence_margin ? SizeVerdict::holds
                                                          : SizeVerdict::wide_interval;
}

SizeResult judge_size(Rows candidates) {
  SizeResult result{results::leaders_among(candidates)};
  const auto baseline = std::ranges::find_if(candidates, &Row::is_baseline);
  if (baseline == candidates.end()) return result;
  result.baseline = *baseline;
  // A case that fell back is not the algorithm that it names.
  std::erase_if(candidates,
                [](const Row* row) { return row->is_baseline || row->observed.fell_back; });
  if (candidates.empty()) return result;
  std::ranges::stable_sort(candidates, {}, [](const Row* row) {
    return std::pair(!row->tied_with_best, row->median_ns());
  });
  const auto keep = [&](auto test) {
    std::ranges::copy_if(candidates, std::back_inserter(result.challengers), test);
  };
  if (!result.baseline->tied_with_best) keep([](const Row* r) { return gain_of(r).direction > 0; });
  if (!result.challengers.empty()) {
    result.verdict = SizeVerdict::loses;
    return result;
  }
  for (const Row* candidate : candidates)
    result.verdict = std::max(result.verdict, verdict_against(candidate));
  keep([&](const Row* candidate) { return verdict_against(candidate) == result.verdict; });
  return result;
}

std::string evidence_for(const Row* row) {
  if (row->simulated) return "simulated";
  if (const std::optional<stats::Interval> gain = gain_of(row).interval) {
    return fmt::format("95% interval {} to {}", format_factor(gain->low),
                       format_factor(gain->high));
  }
  const results::Estimate estimate = row->estimate.value_or(results::Estimate{});
  return fmt::format(
      "unconfirmed: {}{}", support::plural(estimate.launches, "launch"),
      estimate.has_samples ? ", " + support::plural(estimate.samples, "sample") : "");
}

// Those of `candidates` whose algorithm is also among `others`.
Rows also_among(Rows candidates, const Rows& others) {
  std::erase_if(candidates, [&](const Row* row) {
    return std::ranges::none_of(
        others, [&](const Row* other) { return other->which.algorithm == row->which.algorithm; });
  });
  return candidates;
}

// Gives `a from 8 B to 4 KiB, b tied with c at 32 KiB` from each size's winners, if it has any.
// A range lasts for as long as some algorithm is among the winners of all its sizes.
std::string ranges_of(const std::vector<Rows>& winners) {
  std::vector<std::string> ranges;
  for (auto first = winners.begin(), end = first; first != winners.end(); first = end) {
    Rows common = *first;
    for (++end; end != winners.end() && !also_among(common, *end).empty(); ++end) {
      common = also_among(common, *end);
    }
    if (common.empty()) continue;
    std::string text = common.front()->which.algorithm;
    if (common.size() > 1)
      text += " tied with " + results::names_of({common.begin() + 1, common.end()});
    text += end - first == 1 ? " at " + size_text_of(common.front())
                             : fmt::format(" from {} to {}", size_text_of(common.front()),
                                           size_text_of(end[-1].front()));
    const auto ties = std::count_if(first, end, [](const Rows& it) { return it.size() > 1; });
    if (common.size() == 1 && ties > 0)
      text += fmt::format(" (tied at {})", support::plural(ties, "size"));
    ranges.push_back(text);
  }
  return fmt::format("{}", fmt::join(ranges, ", "));
}

// Those that beat the default and are tied with the best, or else the fastest that beats it.
Rows winners_of(const SizeResult& size) {
  if (size.verdict != SizeVerdict::loses) return {};
  const Rows tied = also_among(size.challengers, size.leaders);
  return tied.empty() ? Rows{size.challengers.front()} : tied;
}

SizeResults with_verdict(SizeResults sizes, SizeVerdict first, SizeVerdict last) {
  std::erase_if(sizes,
                [&](const SizeResult& it) { return it.verdict < first || it.verdict > last; });
  return sizes;
}

Conclusion describe_loss(const SizeResults& sizes, std::size_t compared) {
  const SizeResults lost = with_verdict(sizes, SizeVerdict::loses, SizeVerdict::loses);
  const SizeResult& worst = *std::ranges::max_element(
      lost, {}, [](const SizeResult& it) { return gain_of(it.challengers.front()).speedup; });
  const Row* winner = worst.challengers.front();
  const double factor = gain_of(winner).speedup;
  std::string text =
      fmt::format("at {} the default is {} slower than {} ({} against {}; {})",
                  size_text_of(winner), format_factor(factor), winner->which.algorithm,
                  support::format_time(worst.baseline->median_ns()),
                  support::format_time(winner->median_ns()), evidence_for(winner));
  Rows tied = worst.leaders;
  if (std::erase(tied, winner) > 0 && !tied.empty())
    text += ", which is tied with " + results::names_of(tied);
  text += ".";
  if (lost.size() > 1) {
    std::vector<Rows> winners;
    std::ranges::transform(sizes, std::back_inserter(winners), winners_of);
    text += fmt::format(" It loses at {} of {} sizes: to {}.", lost.size(), compared,
                        ranges_of(winners));
  }
  return {"loss", text, factor};
}

// Gives `8 B and 64 B`, or for a longer list `5 of 9 sizes, between 8 B and 1 MiB`.
std::string describe_sizes(const SizeResults& sizes, std::size_t compared) {
  const std::string first = size_text_of(sizes.front().baseline);
  const std::string last = size_text_of(sizes.back().baseline);
  if (sizes.size() <= 2) return sizes.size() == 1 ? first : first + " and " + last;
  return sizes.size() == compared
             ? fmt::format("all {} sizes, from {} to {}", compared, first, last)
             : fmt::format("{} of {} sizes, between {} and {}", sizes.size(), compared, first,
                           last);
}

// Says why the sizes, which all have the same verdict, are open, and what would settle them.
std::string describe_doubt(const SizeResults& sizes) {
  const Row& baseline = *sizes.front().baseline;
  if (sizes.front().verdict == SizeVerdict::few_launches) {
    return fmt::format(
        "no algorithm is clearly ahead of the default, but it takes {} launches to tell",
        stats::fewest_for_interval);
  }
  if (sizes.front().verdict == SizeVerdict::coarse_timer) {
    const bool is_printed = !baseline.estimate.value_or(results::Estimate{}).has_samples;
    return fmt::format("the default and {} are within the {} of {}; {} would tell",
                       sizes.front().challengers.front()->which.algorithm,
                       is_printed ? "last printed digit" : "timer's step",
                       support::format_time(baseline.timer_step_ns),
                       baseline.is_imported() ? "`collscope run --sync batch`" : "--sync batch");
  }
  std::pair<double, const Row*> most{0, &baseline};
  for (const SizeResult& size : sizes) {
    for (const Row* candidate : size.challengers) {
      const double high = gain_of(candidate).interval.value_or(stats::Interval{}).high;
      if (high > most.first) most = {high, candidate};
    }
  }
  return fmt::format(
      "nothing is shown to beat the default, but {} may be up to {} faster ({}); more launches "
      "would tell",
      most.second->which.algorithm, format_factor(most.first), size_text_of(most.second));
}

// The texts lack their heading.
std::vector<Conclusion> judge_call(const SizeResults& sizes) {
  const std::size_t compared =
      with_verdict(sizes, SizeVerdict::loses, SizeVerdict::wide_interval).size();
  const SizeResults held = with_verdict(sizes, SizeVerdict::holds, SizeVerdict::holds);
  std::vector<Conclusion> found;
  if (std::ranges::count(sizes, SizeVerdict::loses, &SizeResult::verdict) > 0) {
    found.push_back(describe_loss(sizes, compared));
  } else if (!held.empty()) {
    found.push_back(
        {"hold", fmt::format("no algorithm is more than {:.0f}% faster than the default "
                             "at {}{}.",
                             100 * (stats::equivalence_margin - 1), describe_sizes(held, compared),
                             held.front().baseline->simulated ? " (simulated)" : "")});
  }
  std::vector<std::string> doubts;
  for (const SizeVerdict verdict :
       {SizeVerdict::few_launches, SizeVerdict::coarse_timer, SizeVerdict::wide_interval}) {
    const SizeResults open = with_verdict(sizes, verdict, verdict);
    if (open.empty()) continue;
    doubts.push_back(fmt::format("{} {}, {}.", doubts.empty() ? "at" : "At",
                                 describe_sizes(open, compared), describe_doubt(open)));
  }
  if (!doubts.empty()) found.push_back({"undecided", fmt::format("{}", fmt::join(doubts, " "))});
  return found;
}

// The sizes at which there are candidates, but no default.
std::optional<Conclusion> describe_fastest(const std::map<Count, Rows>& by_size) {
  std::vector<Rows> leaders;
  for (const auto& [count, candidates] : by_size) {
    const bool counts =
        candidates.size() > 1 && std::ranges::none_of(candidates, &Row::is_baseline);
    leaders.push_back(counts ? results::leaders_among(candidates) : Rows{});
  }
  const std::string ranges = ranges_of(leaders);
  return ranges.empty() ? std::nullopt : std::optional(Conclusion{"fastest", ranges + "."});
}

}  // namespace

std::string format_factor(double factor) {
  return fmt::format("{:.{}f}×", factor, factor < 9.995 ? 2 : factor < 100 ? 1 : 0);
}

std::vector<Conclusion> judge_algorithms(const results::Summary& summary) {
  const bool with_library = summary.has_several_libraries();
  std::map<std::pair<Call, std::string>, std::map<Count, Rows>> calls;
  for (const Row& row : summary.rows) {
    if (!row.estimate) continue;
    Call call = row.which.call;
    const Count count = std::exchange(call.count, 0);
    calls[{call, results::configuration_of(row, with_library)}][count].push_back(&row);
  }
  std::vector<Conclusion> conclusions;
  for (const auto& [key, by_size] : calls) {
    SizeResults sizes;
    for (const auto& [count, candidates] : by_size) sizes.push_back(judge_size(candidates));
    std::vector<Conclusion> found = judge_call(sizes);
    if (const auto fastest = describe_fastest(by_size)) found.push_back(*fastest);
    for (Conclusion& it : found) {
      it.text = fmt::format("{}{}: {}", results::heading_of(*by_size.begin()->second.front()),
                            key.second.empty() ? "" : ", with " + key.second, it.text);
      conclusions.push_back(std::move(it));
    }
  }
  return conclusions;
}

}  // namespace collscope::analysis
