// The commands of `collscope`. Each returns the exit code, or throws.
#pragma once

#include "cli/networks.hpp"
#include "driver/entry_point.hpp"
#include "driver/jobs/batch_script.hpp"
#include "formats/traces/load.hpp"
#include "results/summary.hpp"

namespace collscope {

/// What `run`, `plan` and `submit` take.
struct RunOptions {
  ExperimentArguments experiment;
  std::string site;
  std::string out;
  JobOptions job;
  bool dry_run = false;
};

int run_command(const RunOptions& options, Display display);
int plan_command(const RunOptions& options, Display display);
int submit_command(const RunOptions& options, Display display);

/// `site`, `job` and `dry_run` come from RunOptions.
struct ResumeOptions {
  /// Only the cases with these counts; empty for all.
  std::string nodes;
  std::string ranks;
  /// The launches that the cases are to have, and their ids; empty for no more, and for all.
  std::string launches;
  std::string cases;

  bool retry = false;
  bool submit = false;
};

int resume_command(const fs::path& directory, const ResumeOptions& resume, RunOptions options,
                   Display display);

/// What completes or changes a workload.
struct WorkloadShape {
  std::vector<std::string> group_sizes;
  std::vector<std::string> changes;
  int gpus_per_process = 0;

  WorkloadOptions options(std::vector<std::string> sources, int ranks = 0) const;
};

struct TuneOptions {
  WorkloadShape shape;
  std::string margin = "3%";
  std::string from;
  std::string recheck;
  std::string workload;
  bool commutative = false;
  bool any_bits = false;
  bool no_preload = false;
  bool submit = false;
};
int tune_command(const TuneOptions& tune, const RunOptions& options, Display display);

/// What `exec` and `record` take.
struct ExecOptions {
  std::vector<std::string> command;
  std::string tuning;
  bool report = false;
  bool any_bits = false;
  bool host_buffers = false;
  std::string out;
  Count most_calls = 1'000'000;
};
/// Returns only by throwing: the command takes this process's place.
int exec_command(const ExecOptions& options);
int record_command(const ExecOptions& options);

/// What `replay` and `export` take.
struct ReplayOptions {
  std::vector<std::string> sources;
  WorkloadShape shape;
  /// Some of an experiment's.
  std::map<std::string, std::string> flags;
  std::string tuning;
  std::string scale = "1";
  std::string out;

  std::string site;
  std::string from;
  bool extrapolate = false;
  bool summary = false;

  std::string format;
  std::string dialect = "msccl";
  double local_gbs = 0;

  /// With as many ranks as the experiment asks for, if it does.
  Workload load(const Experiment& experiment) const;
  double scale_factor() const;
};
int replay_command(const ReplayOptions& options, Display display);
int export_command(const ReplayOptions& options);

int show_command(const fs::path& directory, bool follow, Display display);
/// Prints only the cases whose ids are in the file, with their ties decided among themselves.
int among_command(const fs::path& directory, const fs::path& ids_file, Display display);
int samples_command(const fs::path& directory);
int findings_command(const fs::path& directory, Format format);
int system_command(const fs::path& directory, Display display);

struct CompareOptions {
  std::string old_run;
  std::string new_run;
  std::string threshold = "5%";
  /// Those of an experiment, which here choose among the runs' cases.
  std::map<std::string, std::string> flags;
  bool strict = false;
  bool environment = false;
};

int compare_command(const CompareOptions& options, Display display);

struct ImportOptions {
  std::vector<std::string> paths;
  std::string out;
  /// By key; each holds one value, or one for each path.
  std::map<std::string, std::string> flags;
  bool pool = false;
};

int import_command(const ImportOptions& options, Display display);

/// All are comma-separated lists. Empty means all, or for libraries the first.
struct AlgorithmFilter {
  std::string collectives;
  std::string algorithms;
  std::string libraries;

  std::vector<Collective> chosen_collectives() const;
};

int list_command(const AlgorithmFilter& filter, const std::string& site, Display display);
int verify_command(const AlgorithmFilter& filter, const std::string& ranks,
                   const std::string& roots, Display display);

struct ExplainOptions {
  std::string directory;
  /// Those of an experiment, which here choose among the run's cases.
  std::map<std::string, std::string> flags;
  NetworkOptions network;
  bool steps = false;
  bool path = false;
  std::string timeline;
};

int explain_command(const ExplainOptions& options, Display display);

struct TrafficOptions {
  /// A run directory, a CSV file of allocations, or nothing.
  std::string source;
  std::map<std::string, std::string> flags;
  NetworkOptions network;
  bool steps = false;
  std::string host_file;
};

int traffic_command(TrafficOptions options, Display display);

/// `collscope plot` and `collscope report`, which Python carries out.
struct DrawOptions {
  std::vector<std::string> directories;
  std::string out;
  /// As `--flag=value`.
  std::vector<std::string> flags;
};

int plot_command(const DrawOptions& options);
int report_command(const DrawOptions& options);
/// The interpreter that draws. Throws MachineError.
fs::path find_python();

int doctor_command(const std::string& site, Display display);

struct InitOptions {
  std::string name;
  /// The profile to inherit from.
  std::string base;
  std::string modules;
  std::string launcher;
  /// Asks nothing, even on a terminal.
  bool yes = false;
};

int init_command(const InitOptions& init, const RunOptions& options);

/// Writes results to standard output. Throws MachineError if they do not arrive.
void print(const std::string& text);
/// Its warnings go to standard error.
void print_summary(const Summary& summary, Display display);

}  // namespace collscope
