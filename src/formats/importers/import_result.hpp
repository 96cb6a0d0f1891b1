// What the readers of other tools' files have in common: their input, and what they make of it.
#pragma once

#include <map>
#include <optional>
#include <set>

#include <collscope/error.hpp>

#include "model/outcome.hpp"
#include "results/launch_log.hpp"
#include "support/account.hpp"

namespace collscope::importers {

/// What the user says of a path. It fills in only what a file does not say itself.
struct Hints {
  /// 0 where not given.
  int ranks = 0;
  int nodes = 0;
  std::optional<Collective> collective{};
  std::optional<Datatype> datatype{};
  std::string algorithm = default_algorithm;
  std::string library{};
  Settings settings{};
  /// Which column to take where a tool prints several.
  enum class Statistic { usual, mean, max } statistic = Statistic::usual;
};

struct SourceFile {
  /// For a member of an archive, the archive's path followed by the member's.
  fs::path path;
  /// UTF-8, with `\n` for line ends.
  std::string text;
  const Hints& hints;
  /// Its path within the folder or archive that was given; empty if it was named itself.
  fs::path inner_path{};
};

struct ImportedTime {
  Call call;
  std::string algorithm;
  Status status = Status::ok;
  std::string reason{};
  /// The tool's own figures, where it gives no samples.
  results::ReportedTime reported{};
  /// The warm-up comes first.
  std::vector<std::int64_t> samples_ns{};
  std::int64_t warm_up = 0;
  /// How many rows of the file it accounts for. The second half of a row accounts for none.
  std::int64_t rows = 1;
};

/// What surrounds a table, and may show that it belongs to another set-up than a table like it.
struct Surroundings {
  /// Variables, modules and the like that lines above it have set.
  std::map<std::string, std::string> setup{};
  std::string heading{};
  std::vector<std::string> remarks{};
  /// The prefix of its lines, in a log with several writers.
  std::string writer{};
  fs::path inner_path{};
};

/// `FILE:LINE`, or only the file for line 0.
std::string place_in(const fs::path& file, int line);

/// The times that one start of a tool gave for one collective and rank count.
struct ImportedLaunch {
  fs::path file;
  results::Provenance provenance;
  std::string library{};
  Settings settings{};
  /// These become settings only where launches of one call differ in them.
  Settings distinctions{};
  /// By rank; empty where unknown.
  std::vector<std::string> hosts{};
  /// 0 where unknown.
  int nodes = 0;
  std::string started{};
  std::string gpu{};
  std::map<std::string, std::string> environment{};
  std::vector<ImportedTime> times{};
  /// Of its table's header; 0 where the file is no log.
  int line = 0;
  Surroundings surroundings{};

  /// Adds a distinction, unless the value is empty.
  void distinguish(std::string name, std::string value);
  std::string place() const { return place_in(file, line); }
  std::int64_t rows() const;
};

struct ImportResult {
  std::vector<ImportedLaunch> launches;
  std::vector<std::string> warnings;
  /// Readers enter what they see and leave out. What is used is counted from the launches.
  support::Account account{"row"};

  /// The warnings, and then the account.
  std::vector<std::string> report() const;
  void warn(const fs::path& file, const std::string& text);
  /// Completes a launch from the hints, and keeps it unless it has no times.
  void add(ImportedLaunch launch, const SourceFile& source);
};

/// Throws the InputError that asks for `flag`, because a file or a table does not give `what`.
[[noreturn]] void ask_for(const std::string& place, std::string_view what, const char* flag);

/// False for a variable that names a job, or only changes what is logged.
bool steers_library(const std::string& variable);

/// Resets the fields that the collective lacks, and sets the count from a size in bytes.
Call call_with_size(Call call, Count total_bytes);

/// The value of a name that collscope knows, such as by `parse_datatype`; otherwise nothing.
template <class Value>
std::optional<Value> if_known(Value (*parse)(std::string_view), std::string_view name) {
  try {
    return parse(name);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// Each returns whether the file is of its kind, and throws InputError.
bool read_log(const SourceFile& file, ImportResult& imported);
bool read_nccl_tests_json(const SourceFile& file, ImportResult& imported);
bool read_rccl_tests_records(const SourceFile& file, ImportResult& imported);

}  // namespace collscope::importers
