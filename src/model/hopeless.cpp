#include "model/hopeless.hpp"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "support/units.hpp"

namespace collscope {
namespace {

// A quicker call costs too little to give up its measurement.
constexpr double least_hopeless_ns = 250e6;
// How far behind the best an algorithm must be, by its time at a smaller size or by the model
// alone.
constexpr double measured_factor = 10;
constexpr double modelled_factor = 100;
// A small call's time is mostly latency and noise, and says little about a far larger one's.
constexpr double most_growth = 16;

}  // namespace

HopelessFilter::HopelessFilter(const Method& method, double caution)
    : longest_ns_(std::max(least_hopeless_ns, static_cast<double>(method.time_per_case_ns))),
      caution_(caution) {}

std::vector<Refusal> HopelessFilter::judge(const Call& call,
                                           const std::vector<Forecast>& candidates) {
  const auto anchor_of = [&](const Forecast& it) -> const Anchor* {
    const auto found = anchors_.find({call.without_size(), it.key});
    return found == anchors_.end() ? nullptr : &found->second;
  };
  const auto expected_ns = [&](const Forecast& it, double growth_limit) {
    const Anchor* anchor = anchor_of(it);
    if (anchor == nullptr) return it.advice.forecast_ns;
    return anchor->time_ns * std::min(it.advice.forecast_ns / anchor->forecast_ns, growth_limit);
  };
  // An algorithm that has refused every size so far must not set the pace with its model.
  const bool any_anchor = std::ranges::any_of(candidates, anchor_of);
  double best_ns = std::numeric_limits<double>::max();
  for (const Forecast& it : candidates) {
    if (it.advice.best_ns > 0) best_ns = std::min(best_ns, it.advice.best_ns);
    if (it.advice.forecast_ns > 0 && (!any_anchor || anchor_of(it) != nullptr)) {
      best_ns = std::min(best_ns, expected_ns(it, std::numeric_limits<double>::max()));
    }
  }

  std::vector<Refusal> reasons;
  for (const Forecast& it : candidates) {
    Refusal& reason = reasons.emplace_back();
    const double own_ns = expected_ns(it, most_growth);
    const double factor = anchor_of(it) != nullptr ? measured_factor : modelled_factor;
    if (!it.advice.may_skip || own_ns < longest_ns_ || own_ns / caution_ / factor < best_ns)
      continue;
    reason = fmt::format(
        "hopeless: a call is forecast at {}, against {} for the best; name it in full to measure "
        "it",
        support::format_time(own_ns), support::format_time(best_ns));
    if (anchor_of(it) != nullptr) note(call, it, own_ns);
  }
  return reasons;
}

void HopelessFilter::note(const Call& call, const Forecast& candidate, double least_ns) {
  if (candidate.advice.forecast_ns <= 0) return;
  anchors_[{call.without_size(), candidate.key}] = {least_ns, candidate.advice.forecast_ns};
}

}  // namespace collscope
