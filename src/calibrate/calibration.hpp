// Fits a simulated machine to the cases of some runs, and tests it on cases that it has not seen.
#pragma once

#include "calibrate/network_model.hpp"
#include "results/summary.hpp"

namespace collscope::calibrate {

struct CalibratedCase {
  Case which;
  int nodes = 0;
  double measured_ns = 0;
  /// By the model that was fitted to all cases, and by one that was fitted without this one's kind.
  double fitted_ns = 0;
  double held_out_ns = 0;
};

struct Calibration {
  NetworkModel model;
  std::vector<CalibratedCase> cases{};
  /// `node count`, `rank count` or `size`: what was left out in turn.
  std::string held_out_by{};
  /// The number of timed cases that took no part, by the reason.
  std::map<std::string, int> unused{};
  std::vector<std::string> notes{};
};

/// `library` is empty for the first one's. Throws InputError, with what to measure, if there are
/// too few cases.
Calibration calibrate(const std::vector<results::Summary>& runs, const std::string& library);

}  // namespace collscope::calibrate
