#include "tune/gain_model.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "model/algorithm_id.hpp"
#include "plan/call_cost.hpp"
#include "plan/cases.hpp"
#include "schedule/registry.hpp"

namespace collscope::tune {
namespace {

// The default is taken to be the algorithm whose time it matches within this, in log time.
constexpr double same_algorithm = 0.1;
// Up to this logarithm, a gain that both neighbours have is counted on in full.
constexpr double sure_gain = 0.1;

double log_of(Count value) {
  return std::log(static_cast<double>(std::max<Count>(value, 1)));
}

Call call_like(const rules::Series& series, Count bytes) {
  Call call{series.collective, series.ranks};
  call.count = plan::count_for(call, std::max<Count>(bytes, 1), false);
  return call;
}

// How far the modelled time at the target lies above the line between those at the two shapes.
double step_penalty(const std::string& algorithm, const rules::Series& fewer,
                    const rules::Series& more, const rules::Series& target, double way,
                    Count bytes) {
  const std::optional<std::string> name = reference_twin(target.collective, algorithm);
  if (!name) return 0;
  const auto log_ns = [&](const rules::Series& series) {
    const int nodes = series.nodes == 0 ? series.ranks : series.nodes;
    return std::log(plan::model_call_ns({call_like(series, bytes), *name}, nodes));
  };
  return log_ns(target) - std::lerp(log_ns(fewer), log_ns(more), way);
}

std::string likeness_of_default(const MeasuredGains& fewer, const MeasuredGains& more,
                                Count bytes) {
  std::pair<double, std::string> nearest{same_algorithm, default_algorithm};
  for (const auto& [name, curve] : fewer.curves()) {
    const auto first = fewer.gain(name, bytes);
    const auto second = more.gain(name, bytes);
    if (first && second)
      nearest = std::min(nearest, {std::max(std::abs(*first), std::abs(*second)), name});
  }
  return nearest.second;
}

// From Open MPI's coll_base and MPICH's src/mpi/coll. A rule does not know the datatype, so the
// widest common one decides whether there are as many elements as ranks.
bool library_falls_back(const std::string& name, const rules::Series& series, Count bytes) {
  constexpr Count element_bytes = 8;
  if (name == "two_proc") return series.ranks != 2;
  if (name == "neighbor") return series.ranks % 2 == 1;
  if (name == "recursive_doubling" && base_of(series.collective) == Collective::allgather)
    return !std::has_single_bit(static_cast<unsigned>(series.ranks));
  const bool cuts_by_ranks =
      name.ends_with("ring") || name == "rabenseifner" || name.find("scatter") != std::string::npos;
  return cuts_by_ranks && !has_blocks(series.collective) &&
         series.collective != Collective::barrier && bytes < element_bytes * series.ranks;
}

}  // namespace

MeasuredGains::MeasuredGains(const SearchSpace& space) : space_(&space) {
  const Scores scores(space);
  for (std::size_t p = 0; p < space.points.size(); ++p) {
    const SizePoint& point = space.points[p];
    const std::vector<Score>& at_point = scores.by_point[p];
    for (std::size_t c = 1; c < at_point.size() && at_point[0].launches > 0; ++c) {
      if (at_point[c].launches == 0) continue;
      // The confirming launches had no part in choosing a winner, and so do not flatter it.
      std::vector<double> fresh;
      for (const auto& [round, ns] : point.by_candidate[c].fresh_ns) {
        const std::map<int, double>& baseline = point.by_candidate[0].fresh_ns;
        if (baseline.contains(round)) fresh.push_back(std::log(baseline.at(round) / ns));
      }
      std::map<Count, double>& curve = curves_[space.candidates[c].name];
      curve[point.bytes] =
          fresh.empty() ? at_point[0].log_ns - at_point[c].log_ns : stats::median(fresh);
      if (p == 0 && space.is_least_size(point.bytes)) curve[0] = curve[point.bytes];
    }
  }
}

std::optional<double> MeasuredGains::gain(const std::string& algorithm, Count bytes) const {
  const auto curve = curves_.find(algorithm);
  if (curve == curves_.end()) return std::nullopt;
  // Sizes are rounded to whole blocks, which differ between rank counts.
  const auto above = curve->second.lower_bound(bytes);
  if (above == curve->second.end()) {
    const auto& [last_bytes, last_gain] = *curve->second.rbegin();
    return bytes < last_bytes + space_->unit_bytes ? std::optional(last_gain) : std::nullopt;
  }
  if (above->first == bytes) return above->second;
  if (above == curve->second.begin()) return std::nullopt;
  const auto below = std::prev(above);
  return std::lerp(
      below->second, above->second,
      (log_of(bytes) - log_of(below->first)) / (log_of(above->first) - log_of(below->first)));
}

double cautious_between(double first, double second, double way) {
  const double doubt = std::abs(first - second) * std::sqrt(way * (1 - way));
  return std::max(std::lerp(first, second, way) - doubt, std::min({first, second, sure_gain}));
}

bool runs_as_named(const std::string& algorithm, const rules::Series& series, Count bytes) {
  const AlgorithmId id(algorithm);
  // A program is for one rank count.
  if (id.family == "msccl") return false;
  if (id.family == "mpi") return !library_falls_back(id.name, series, bytes);
  return !reference_twin(series.collective, algorithm) ||
         !choose_algorithm(series.collective, algorithm).refuses(call_like(series, bytes));
}

std::optional<double> predict_gain(const MeasuredGains& fewer, const MeasuredGains& more,
                                   const std::string& algorithm, const rules::Series& target,
                                   Count bytes) {
  const std::optional<double> first = fewer.gain(algorithm, bytes);
  const std::optional<double> second = more.gain(algorithm, bytes);
  if (!first || !second || !runs_as_named(algorithm, target, bytes)) {
    return std::nullopt;
  }
  const double way = (log_of(target.ranks) - log_of(fewer.series().ranks)) /
                     (log_of(more.series().ranks) - log_of(fewer.series().ranks));
  const auto penalty_of = [&](const std::string& name) {
    return step_penalty(name, fewer.series(), more.series(), target, way, bytes);
  };
  double penalty = std::max(penalty_of(algorithm), 0.0);
  if (penalty > 0) {
    penalty -= std::clamp(penalty_of(likeness_of_default(fewer, more, bytes)), 0.0, penalty);
  }
  if (0 <= way && way <= 1) return cautious_between(*first, *second, way) - penalty;
  // Outside, the gain may change as fast as it did inside, and for the worse.
  const double beyond = way < 0 ? -way : way - 1;
  return (way < 0 ? *first : *second) -
         std::abs(*first - *second) * std::sqrt(beyond * (1 + beyond)) - penalty;
}

double held_out_error(const std::vector<const MeasuredGains*>& shapes) {
  std::vector<double> excesses;
  for (std::size_t i = 1; i + 1 < shapes.size(); ++i) {
    const MeasuredGains& left_out = *shapes[i];
    for (const SizePoint& point : left_out.space().points) {
      std::pair<double, double> best{0, 0};
      for (const auto& [name, curve] : left_out.curves()) {
        if (!curve.contains(point.bytes)) continue;
        if (const auto predicted = predict_gain(*shapes[i - 1], *shapes[i + 1], name,
                                                left_out.series(), point.bytes)) {
          best = std::max(best, {*predicted, curve.at(point.bytes)});
        }
      }
      if (best.first > sure_gain) excesses.push_back(std::max(best.first - best.second, 0.0));
    }
  }
  return excesses.empty() ? 0 : stats::median(excesses);
}

}  // namespace collscope::tune
