// What a test of the fabric measures, and what it holds the results against. It is stored as
// fabric.json.
#pragma once

#include <collscope/collective.hpp>

#include "support/json_file.hpp"
#include "topology/topology.hpp"

namespace collscope::fabric {

inline constexpr int fabric_format_version = 1;

/// What healthy pairs get at one distance.
struct UsualSpeed {
  double bandwidth_gbs = 0;
  double latency_us = 0;
};

struct TestSpec {
  int nodes = 0;
  /// These two have an entry for each node, or none while they are not known.
  std::vector<std::string> hosts{};
  std::vector<topology::Path> switches{};

  bool is_quick = false;
  Count message_bytes = 4 << 20;
  int iterations = 5;
  /// A link is faulty if its messages take longer than the control's by more than this share.
  double threshold = 0.15;
  std::int64_t timeout_ns = 30'000'000'000;
  std::uint64_t seed = 0;

  /// 0 for none.
  double floor_gbs = 0;
  /// An earlier test's figures by distance, from 1 on, and its directory.
  std::vector<UsualSpeed> baseline{};
  std::string baseline_source{};

  std::string created{};
  /// The site's name for the library, and its own with its version.
  std::string library{};
  std::string library_version{};
  /// `NAME=value`, for every launch.
  std::vector<std::string> environment{};
  support::Json site = support::Json::object();
};

std::string to_json(const TestSpec& spec);
/// Throws InputError, or the JSON library's exceptions.
TestSpec parse_test_spec(const std::string& text);

}  // namespace collscope::fabric
