// From the command line and the allocation to the spec of a test.
#pragma once

#include "driver/jobs/batch_script.hpp"
#include "fabric/test_spec.hpp"

namespace collscope::fabric {

/// As typed. Those that are empty keep the defaults of `TestSpec`.
struct TestOptions {
  std::string nodes;
  std::string hosts;
  std::string topology;
  std::string library;
  std::string settings;
  std::string size;
  std::string iterations;
  std::string threshold;
  std::string timeout;
  std::string seed;
  std::string floor;
  std::string baseline;
  bool is_quick = false;
};

struct PreparedTest {
  TestSpec spec;
  site::Site site;
};

/// Finds every mistake that can be found without a launch. Throws InputError and MachineError.
PreparedTest prepare_test(const TestOptions& options, config::SiteConfig config, bool for_queue);

/// For a stored test. Throws InputError if its library has changed.
site::Site site_of_test(const TestSpec& spec, config::SiteConfig config, bool for_queue);

/// Takes the hosts and switches that the spec lacks from the allocation. Throws InputError if that
/// lacks a host of the spec, or has too few.
void place_test(TestSpec& spec, const site::Site& site);

driver::FabricJob job_for(const TestSpec& spec);

}  // namespace collscope::fabric
