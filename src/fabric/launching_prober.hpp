// Carries out a test's orders with the site's launcher, and keeps each launch in the test's
// directory. An order that the directory already holds is answered from there.
#pragma once

#include "fabric/prober.hpp"
#include "fabric/test_spec.hpp"
#include "site/site.hpp"

namespace collscope::fabric {

class LaunchingProber final : public Prober {
 public:
  /// All four must outlive it.
  LaunchingProber(const TestSpec& spec, const site::Site& site, const results::RunDirectory& test,
                  host::StopSignals& signals);

  /// Also throws InputError if a runner refuses its launch.
  std::vector<LaunchReport> launch(const std::vector<FabricOrder>& orders) override;
  bool can_choose_nodes() const override;

  /// After a stop, the latest failures may be the job's and not a node's. They are then not to
  /// count when the test resumes.
  void forget_latest_failures() const;

 private:
  class Running;

  std::optional<LaunchReport> recall(const FabricOrder& order);
  host::Command command_for(const FabricOrder& order, const results::LaunchDirectory& launch) const;
  void note(const FabricOrder& order, const results::LaunchDirectory& launch,
            const LaunchReport& report);

  const TestSpec& spec_;
  const site::Site& site_;
  const results::RunDirectory& test_;
  host::StopSignals& signals_;
  /// By the text of their orders. Each answers once.
  std::multimap<std::string, results::LaunchDirectory> stored_;
  std::vector<results::LaunchDirectory> latest_failures_;
};

}  // namespace collscope::fabric
