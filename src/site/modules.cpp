#include "site/modules.hpp"

#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/process.hpp"
#include "support/text.hpp"

namespace collscope::site {
namespace {

// `module` is a shell function, so it takes a shell. The names stay arguments, and never become
// part of this text. It prints the environment before and after, with an empty entry between.
constexpr const char* module_script = R"(
type module >/dev/null 2>&1 || { . /etc/profile; } >/dev/null 2>&1
type module >/dev/null 2>&1 || { echo "this machine has no module command" >&2; exit 1; }
env -0; printf '\0'
for name; do module load "$name" >&2 || exit 1; done
env -0
)";

}  // namespace

std::vector<std::string> load_modules(const std::vector<std::string>& modules) {
  if (modules.empty()) return {};
  host::Command command{
      {}, {host::find_program("bash").value_or("/bin/bash").string(), "-c", module_script, "bash"}};
  command.arguments.insert(command.arguments.end(), modules.begin(), modules.end());
  const host::Captured answer = host::run_and_capture(command);
  if (answer.status != 0) {
    throw ModuleError(
        fmt::format("cannot load {}; check the site's modules against `module avail`:\n{}",
                    fmt::join(modules, " "), support::trim(answer.errors)));
  }
  std::map<std::string, std::string> before;
  std::vector<std::string> changes;
  bool is_after = false;
  for (std::size_t start = 0; start < answer.output.size();) {
    const std::string entry = answer.output.c_str() + start;
    start += entry.size() + 1;
    const std::string name = entry.substr(0, entry.find('='));
    if (entry.empty()) {
      is_after = true;
    } else if (!is_after) {
      before[name] = entry;
    } else {
      if (before[name] != entry) changes.push_back(entry);
      before.erase(name);
    }
  }
  for (const auto& [removed, entry] : before) changes.push_back(removed);
  return changes;
}

}  // namespace collscope::site
