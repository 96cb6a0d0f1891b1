#include "cli/output.hpp"

#include <iostream>

#include <collscope/error.hpp>
#include <spdlog/spdlog.h>

#include "results/junit.hpp"
#include "results/overview.hpp"
#include "support/text_file.hpp"

namespace collscope::cli {

void print(const std::string& text) {
  if (!(std::cout << text << std::flush)) {
    throw MachineError("cannot write to standard output; check the free space where it leads");
  }
}

void warn(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) spdlog::warn("{}", warning);
}

void print_summary(const results::Summary& summary, results::Display display) {
  warn(summary.warnings);
  print(render(summary, display));
}

void Output::require_replaceable() const {
  if (file.empty() || !support::would_lose_data(file, is_own)) return;
  throw InputError(
      fmt::format("{} exists, and is never overwritten unless collscope can tell that this command "
                  "wrote it; remove it, or give {} a new file",
                  file.string(), flag));
}

void Output::write(const std::function<void(std::ostream&)>& content) const {
  if (file.empty()) {
    content(std::cout);
    return print("");
  }
  require_replaceable();
  support::write_stream(file, content);
}

Output junit_output(const std::string& file) {
  support::require_output_file("--junit", file, {});
  Output output{"--junit", file, results::is_own_junit_file};
  output.require_replaceable();
  return output;
}

}  // namespace collscope::cli
