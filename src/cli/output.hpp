// Where results go: standard output, or the file that a flag such as --out names.
#pragma once

#include "results/summary.hpp"
#include "support/exit_code.hpp"
#include "support/output_file.hpp"

namespace collscope::cli {

/// Writes results to standard output. Throws MachineError if they do not arrive.
void print(const std::string& text);
/// Logs each warning to standard error.
void warn(const std::vector<std::string>& warnings);
/// The summary's warnings go to standard error.
void print_summary(const results::Summary& summary, results::Display display);

/// Tells whether any case of the run has failed.
inline int exit_code_of(const results::Summary& summary) {
  return summary.has_failures() ? support::exit_failed : support::exit_done;
}

struct Output {
  const char* flag;
  /// Empty for standard output.
  fs::path file;
  support::IsOwnOutput is_own;

  /// Throws InputError if writing would destroy a file that is not the command's earlier output.
  /// Commands call it before their work, so that a refusal comes at once.
  void require_replaceable() const;
  /// Checks that again, since the work may have taken long, and writes the file.
  void write(const std::function<void(std::ostream&)>& content) const;
};

/// The file of --junit, which has been found replaceable. Throws InputError.
Output junit_output(const std::string& file);

}  // namespace collscope::cli
