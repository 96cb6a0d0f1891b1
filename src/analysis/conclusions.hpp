// What a run shows, in sentences: the opening of the report, and `collscope show --findings`.
#pragma once

#include "results/summary.hpp"

namespace collscope::analysis {

struct Conclusion {
  /// headline, failure, loss, hold, undecided, fastest, setting, fallback, noise, skip or caveat.
  std::string kind;
  std::string text;
  /// For a loss or a setting, the largest factor.
  double factor = 0;
};

/// In the order of the kinds above, and the largest factor first.
std::vector<Conclusion> draw_conclusions(const results::Summary& summary);

std::string render(const std::vector<Conclusion>& conclusions, results::Format format);

}  // namespace collscope::analysis
