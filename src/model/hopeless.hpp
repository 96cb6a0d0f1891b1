// Decides which algorithms are not worth a launch's time at a size, from the smaller sizes.
#pragma once

#include <map>

#include <collscope/case.hpp>
#include <collscope/implementation.hpp>

#include "model/method.hpp"

namespace collscope {

class HopelessFilter {
 public:
  struct Forecast {
    /// It is the same for all sizes of one algorithm and setting.
    std::string key;
    CaseAdvice advice;
  };

  /// With a `caution` above 1, an algorithm has to be so many times further behind.
  explicit HopelessFilter(const Method& method, double caution = 1);

  /// Gives the reason for each candidate of a call that is to be skipped. Calls that differ only in
  /// size must come in ascending order.
  std::vector<Refusal> judge(const Call& call, const std::vector<Forecast>& candidates);
  /// Notes the quickest call that a candidate was seen to make.
  void note(const Call& call, const Forecast& candidate, double least_ns);

 private:
  struct Anchor {
    double time_ns;
    double forecast_ns;
  };

  double longest_ns_;
  double caution_;
  // By the call without its size.
  std::map<std::pair<Call, std::string>, Anchor> anchors_;
};

}  // namespace collscope
