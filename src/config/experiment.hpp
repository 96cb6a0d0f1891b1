// What to measure. An experiment names no machine; its cases are the product of its axes.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "config/settings.hpp"
#include "model/method.hpp"
#include "support/files.hpp"

namespace collscope {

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
  /// Patterns; see selection.hpp.
  std::vector<std::string> algorithms{"default", "mpi/*", "nccl/*", "ref/*", "shm/auto"};
  std::vector<Datatype> datatypes{Datatype::float32};
  std::vector<Op> ops{Op::sum};
  std::vector<int> roots{0};
  std::vector<bool> in_place{false};
  std::vector<CountPattern> patterns{CountPattern{}};
  std::vector<int> strides{1};
  std::vector<Split> groups{Split{}};
  std::vector<Memory> memory{Memory::host};
  std::vector<Mode> modes{Mode::blocking};
  std::vector<int> progress_calls{0};
  /// Each busy one comes with its quiet one.
  std::vector<Background> backgrounds{Background{}};
  /// Empty for the site's first.
  std::vector<std::string> libraries;
  std::vector<SettingAxis> settings;
  Method method;
  std::optional<std::uint64_t> seed;
  /// 0 for none.
  std::int64_t budget_ns = 0;

  /// Where each key was given, for messages about it.
  std::map<std::string, std::string> places;
  /// Of the experiment file, against which its relative paths are tried.
  fs::path directory;

  std::string place_of(const std::string& key) const {
    return places.contains(key) ? places.at(key) : key;
  }
};

/// `launches`, of `measure.launches`.
std::string last_part(const std::string& path);

/// A key of the file, which is also a flag.
struct ExperimentKey {
  /// `sizes`, `measure.launches`.
  std::string path;
  std::string help;

  /// `--sizes`, `--launches`.
  std::string flag() const;
};
std::vector<ExperimentKey> experiment_keys();

/// Reads the file, if any, and lays the flags over it: from a key's path to its text. Throws
/// InputError with the place of the mistake.
Experiment read_experiment(const std::optional<fs::path>& file,
                           const std::map<std::string, std::string>& flags = {});
Experiment parse_experiment(const std::string& json, const std::string& source);

/// With every default spelt out. It parses back to the same experiment.
std::string to_json(const Experiment& experiment);

}  // namespace collscope
