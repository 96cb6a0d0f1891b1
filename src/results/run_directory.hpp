// The layout of a run directory, and its manifest. docs/formats.md describes the format.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <collscope/case.hpp>

#include "model/applied_setting.hpp"
#include "model/helper_ranks.hpp"
#include "model/method.hpp"
#include "support/json_file.hpp"

namespace collscope::results {

inline constexpr int run_format_version = 1;

/// Who measured imported results, and how. Both are empty for our own.
struct Provenance {
  std::string tool{};
  /// What one launch's time is: `mean over ranks of each rank's mean`.
  std::string statistic{};

  auto operator<=>(const Provenance&) const = default;
};

struct LibraryIdentity {
  /// The site's, which cases refer to.
  std::string name;
  /// These two are `Catalogue::library` and `Catalogue::build`.
  std::string version;
  std::string build;
  bool simulated = false;
  Provenance provenance{};

  bool operator==(const LibraryIdentity&) const = default;
};

struct Manifest {
  std::string name;
  std::string created;
  std::uint64_t seed = 0;
  /// The version of the first library.
  std::string library;
  /// The modules that define these two read them; see `parse_experiment` and `parse_site_record`.
  support::Json experiment;
  support::Json site;
  /// A case's id is its position. The cases of one call are adjacent.
  std::vector<Case> cases;
  std::vector<LibraryIdentity> libraries{};
  /// The reasons of the cases that the plan found no way to run, by id.
  std::map<int, std::string> skipped{};
  /// A hash of each of the user's simulated platforms, by path.
  std::map<std::string, std::uint64_t> platforms{};
  /// The command that imported the run; empty if it was measured.
  std::string imported_by{};
  /// A tuning's options; null for any other run.
  support::Json tuning{};
  /// By id, for the cases that `resume --launches` gave more launches than the experiment: each
  /// number that was asked for, in ascending order.
  std::map<int, std::vector<int>> raised_launches{};
  /// For an imported run that has been read: what the source calls each case's algorithm.
  std::vector<std::string> source_algorithms{};
};

std::string to_json(const Manifest& manifest);
Manifest parse_manifest(const std::string& text);

/// What one launch is to measure.
struct LaunchOrder {
  /// Launches of one round are one replication, and are paired with each other.
  int round = 0;
  int ranks = 0;
  std::vector<int> cases;
  /// Those that the launch's environment carries.
  std::vector<AppliedSetting> settings{};
  /// Less than the experiment's, to fit a budget; otherwise 0.
  std::int64_t time_per_case_ns = 0;
  /// For the untimed pass: algorithms that have crashed or hung, as `COLLECTIVE NAME`.
  std::vector<std::string> avoided{};
  /// The NCCL of the run's earlier launches; empty if none used one.
  std::string gpu_library{};
  /// These helper ranks are counted in `ranks`.
  HelperRanks helpers{};
  /// For each of `cases`; empty where there is none.
  std::vector<CaseAdvice> advice{};
  /// The batch job that the launch is part of, and its nodes; empty outside one.
  std::string job_id{};
  std::string job_nodes{};
  /// Each case's share of a soak test; 0 where the launch has all of it, or is none.
  std::int64_t soak_ns = 0;
};

std::string to_json(const LaunchOrder& order);
LaunchOrder parse_order(const std::string& text);

/// Where the ranks of a launch ran.
struct RankLocations {
  /// These have an entry for each rank.
  std::vector<int> nodes;
  std::vector<std::string> hosts;
  /// `top.s0.n1`; empty where unknown.
  std::vector<std::string> switch_paths;
  /// Of a simulated torus, which the nodes fill in their order.
  std::vector<int> torus_sides;
};

class LaunchDirectory {
 public:
  explicit LaunchDirectory(fs::path path) : path_(std::move(path)) {}
  const fs::path& path() const { return path_; }
  int number() const;
  fs::path metadata() const { return path_ / "metadata.json"; }
  fs::path index() const { return path_ / "index.jsonl"; }
  fs::path samples() const { return path_ / "samples.bin"; }
  fs::path details() const { return path_ / "details.jsonl"; }
  fs::path log() const { return path_ / "log.txt"; }

  /// Also makes the empty index.
  void write_order(const LaunchOrder& order) const;
  LaunchOrder read_order() const;
  /// Throws InputError, also if the launch has another number of ranks.
  RankLocations read_rank_locations(int ranks) const;

 private:
  fs::path path_;
};

class RunDirectory {
 public:
  explicit RunDirectory(fs::path path) : path_(std::move(path)) {}
  const fs::path& path() const { return path_; }
  fs::path summary() const { return path_ / "summary.csv"; }
  fs::path phases() const { return path_ / "phases.csv"; }
  fs::path jobs() const { return path_ / "jobs"; }
  fs::path locks() const { return path_ / "locks"; }
  /// A test of the fabric has this in place of a manifest.
  fs::path fabric() const { return path_ / "fabric.json"; }
  bool is_fabric_test() const { return fs::exists(fabric()); }
  bool has_manifest() const { return fs::exists(manifest_file()); }

  /// Throws InputError unless the path is free or an empty directory.
  void require_unused() const;
  /// Claims the directory and writes the manifest. Of two that race, one gets an InputError.
  void create(const Manifest& manifest) const;
  /// The same for a test of the fabric, with the text of its file.
  void create_fabric_test(const std::string& text) const;
  void write_manifest(const Manifest& manifest) const;
  /// Throws InputError if this is no run directory, or one of a newer format.
  Manifest read_manifest() const;
  /// Also throws if the run was imported. `purpose` completes "so there is nothing to".
  Manifest read_measured_manifest(const char* purpose) const;

  LaunchDirectory launch(int number) const;
  /// Makes the directory of the next launch. Safe against other processes doing the same.
  LaunchDirectory add_launch() const;
  std::vector<LaunchDirectory> launches() const;

 private:
  void claim(const fs::path& file, const std::string& text) const;
  fs::path manifest_file() const { return path_ / "manifest.json"; }
  fs::path path_;
};

}  // namespace collscope::results
