// What the readers of other tools' files have in common: their input, and what they make of it.
#pragma once

#include <map>
#include <optional>
#include <set>

#include <collscope/error.hpp>

#include "core/outcome.hpp"
#include "results/run_directory.hpp"

namespace collscope {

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
};

struct ImportedTime {
  Call call;
  std::string algorithm;
  Status status = Status::ok;
  std::string reason{};
  /// Either the tool's own figure, from this many iterations (0 if it does not say) ...
  double time_ns = 0;
  std::int64_t iterations = 0;
  /// ... or every sample, the warm-up first.
  std::vector<std::int64_t> samples_ns{};
  std::int64_t warm_up = 0;
};

/// The times that one start of a tool gave for one collective and rank count.
struct ImportedLaunch {
  fs::path file;
  Provenance provenance;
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
};

struct Harvest {
  std::vector<ImportedLaunch> launches;
  std::vector<std::string> warnings;

  void warn(const fs::path& file, const std::string& text);
  /// Completes a launch from the hints, and keeps it unless it has no times.
  void add(ImportedLaunch launch, const Hints& hints);
};

/// Throws the InputError that asks for `flag`, because `file` does not give `what`.
[[noreturn]] void ask_for(const fs::path& file, const char* what, const char* flag);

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

/// Each returns whether the file holds that tool's output, and throws InputError.
bool read_osu(const SourceFile& file, Harvest& harvest);
bool read_imb(const SourceFile& file, Harvest& harvest);
bool read_nccl_tests_text(const SourceFile& file, Harvest& harvest);
bool read_nccl_tests_json(const SourceFile& file, Harvest& harvest);

}  // namespace collscope
