// The commands and variables that a job script echoed, or a person pasted, beside a table.
#pragma once

#include <map>

#include <collscope/case.hpp>

#include "formats/parsing/words.hpp"

namespace collscope::importers {

using Variables = std::map<std::string, std::string>;

/// A command that starts a benchmark.
struct LoggedCommand {
  /// Without its directory: `all_reduce_perf`, `osu_bcast`, `IMB-MPI1`.
  std::string program{};
  /// What the launcher was asked for; 0 where it does not say.
  int processes = 0;
  /// Only those that may be recorded.
  Variables variables{};
  /// The launcher's path and its options for placing ranks: `/opt/bin/mpirun --map-by node`.
  std::string launch{};
  std::vector<std::string> arguments{};

  /// The word after the first of the options that was given; empty if none was.
  std::string_view value_of(std::initializer_list<std::string_view> options) const;
  /// Those of the options that were given, with their values: `-z 1 -R 2`.
  std::string given(std::initializer_list<std::string_view> options) const;
  /// Where OMB's sender and receiver have their buffers, as `HD` for host and device; or empty.
  std::string buffer_places() const;
  bool operator==(const LoggedCommand&) const = default;
};

/// Nothing unless the text names a benchmark's program.
std::optional<LoggedCommand> command_in(std::string_view text);
/// Those of a line that may join several with `;` or `&&`.
std::vector<LoggedCommand> commands_in(std::string_view line);

/// Follows a line that sets, lists or unsets variables, loads modules, or names a library's
/// network.
void follow_setup(std::string_view line, Variables& setup);

/// The collective that a name such as `all_reduce_perf_8gpu.log` holds; of several, the longest.
std::optional<Collective> collective_in_name(std::string_view text);

}  // namespace collscope::importers
