// Predicts an algorithm's gain over the default at a rank count that was not measured.
//
// The logarithm of the gain is interpolated between the two neighbouring measured counts, in the
// logarithm of the ranks. Ratios are used because they come from one launch, while the two counts
// may have had different nodes. Two things are then taken off:
// - What the algorithm's rounds and bytes add at this count beyond a smooth curve, such as the
//   extra steps off a power of two.
// - The doubt between the neighbours. The gain is taken to wander from one to the other like a
//   Brownian bridge, whose deviation at the fraction w of the way is sqrt(w (1 - w)) of their
//   difference.
#pragma once

#include <optional>

#include "tune/search_space.hpp"

namespace collscope::tune {

/// The logarithms of the gains at one measured job shape.
class MeasuredGains {
 public:
  explicit MeasuredGains(const SearchSpace& space);

  const SearchSpace& space() const { return *space_; }
  const rules::Series& series() const { return space_->series; }
  /// Between measured sizes it is interpolated, and beyond them there is none.
  std::optional<double> gain(const std::string& algorithm, Count bytes) const;
  /// By algorithm, and then by size.
  const std::map<std::string, std::map<Count, double>>& curves() const { return curves_; }

 private:
  const SearchSpace* space_;
  std::map<std::string, std::map<Count, double>> curves_;
};

/// The gain that can be counted on at the fraction `way` from one measured point to the next.
double cautious_between(double first, double second, double way);

/// Whether the algorithm runs as named on this many ranks, and does not fall back or refuse.
bool runs_as_named(const std::string& algorithm, const rules::Series& series, Count bytes);

/// The logarithm of the gain that can be counted on for `target`, from two measured shapes with
/// fewer and more ranks. If it lies outside them, the gain is extrapolated from the nearer. There
/// is none unless the algorithm was timed at both.
std::optional<double> predict_gain(const MeasuredGains& fewer, const MeasuredGains& more,
                                   const std::string& algorithm, const rules::Series& target,
                                   Count bytes);

/// Leaves out each measured shape in turn, and gives the median by which the logarithm of the
/// predicted winner's gain was too high. `shapes` are in ascending order.
double held_out_error(const std::vector<const MeasuredGains*>& shapes);

}  // namespace collscope::tune
