// What to measure. An experiment names no machine; its cases are the product of its axes.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "config/settings.hpp"
#include "model/axes.hpp"
#include "model/method.hpp"
#include "support/json_file.hpp"

namespace collscope::config {

inline constexpr int experiment_format_version = 1;

struct Experiment {
  std::string name = "survey";
  std::vector<Collective> collectives{Collective::allreduce};
  std::vector<Count> sizes_bytes{8, 64, 512, 4 << 10, 32 << 10, 256 << 10, 2 << 20, 16 << 20};
  /// Sizes name one block instead of the whole vector.
  bool size_is_block = false;
  /// Either `ranks`, or the other two. With none, the machine decides.
  std::vector<int> ranks;
  std::vector<int> nodes;
  std::vector<int> ranks_per_node;
  /// These are patterns; see plan/selection.hpp.
  std::vector<std::string> algorithms{"default", "mpi/*", "nccl/*", "ref/*", "shm/auto"};
  /// The values of the axes that are fields of `Call`. Each value is held in an otherwise default
  /// call. An axis that is absent has its default.
  std::map<const Axis*, std::vector<Call>> axis_values;
  /// An empty list stands for the site's first library.
  std::vector<std::string> libraries;
  std::vector<SettingAxis> settings;
  Method method;
  std::optional<std::uint64_t> seed;
  /// A budget of 0 is no limit.
  std::int64_t budget_ns = 0;

  /// Where each key was given, for messages about it.
  std::map<std::string, std::string> places;
  /// Of the experiment file, against which its relative paths are tried.
  fs::path directory;

  std::string place_of(const std::string& key) const {
    return places.contains(key) ? places.at(key) : key;
  }

  const std::vector<Call>& values(const Axis& axis) const;
  /// One axis's values in their own type: `values(&Call::memory)`.
  template <class Value>
  std::vector<Value> values(Value Call::*member) const {
    std::vector<Value> all;
    for (const Call& call : values(axis_of(member))) all.push_back(call.*member);
    return all;
  }
  /// Leaves an axis with only the value that it has in `call`.
  void fix(const Axis& axis, const Call& call);
};

/// `launches`, of `measure.launches`.
std::string last_part(const std::string& path);

/// A key of the file, which is also a flag.
struct ExperimentKey {
  /// A path is `sizes` or `measure.launches`, for example.
  std::string path;
  std::string help;

  /// The flags of those paths are `--sizes` and `--launches`.
  std::string flag() const;
  /// Whether the flag alone means `true`.
  bool is_switch() const;
};
std::vector<ExperimentKey> experiment_keys();

/// Reads the file, if any, and lays the flags over it: from a key's path to its text. Throws
/// InputError with the place of the mistake.
Experiment read_experiment(const std::optional<fs::path>& file,
                           const std::map<std::string, std::string>& flags = {});
Experiment parse_experiment(const std::string& json, const std::string& source);
/// Reads what `to_json` has made.
Experiment parse_experiment(const support::Json& json, const std::string& source);

/// With every default spelt out. It parses back to the same experiment.
support::Json to_json(const Experiment& experiment);

}  // namespace collscope::config
