// How noisy each of many cases is, judged from its own few launches and from all the other cases.
//
// Smyth's moderated t (Stat. Appl. Genet. Mol. Biol. 3, 2004) draws every variance towards one
// common value, so a few noisy cases among many quiet ones raise false alarms. Here the
// distribution of the variances may have any shape, as in Ignatiadis and Sen, "Empirical partially
// Bayes multiple testing and compound chi-square decisions" (arXiv:2303.02887). A case therefore
// borrows only from those whose noise resembles its own.
#pragma once

#include <vector>

namespace collscope::stats {

/// Medians of a coarse clock can be all equal, which does not make them exact.
inline constexpr double least_deviation = 0.005;

struct SampleDeviation {
  /// At least `least_deviation`.
  double value = 0;
  double degrees = 0;
};

/// The distribution of one case's true standard deviation.
struct Noise {
  struct Level {
    double deviation = 0;
    double probability = 0;
  };
  std::vector<Level> levels;

  /// The chance that a normal value with this noise exceeds `x`. For a case that resembles no
  /// other, that is the tail of Student's t.
  double tail(double x) const;
};

/// One for each sample, in their order.
std::vector<Noise> share_noise(const std::vector<SampleDeviation>& samples);

}  // namespace collscope::stats
