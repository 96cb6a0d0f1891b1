#include "site/library.hpp"

#include <algorithm>
#include <map>

#include <collscope/error.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/environment.hpp"
#include "site/find_launcher.hpp"
#include "site/runner_protocol.hpp"
#include "support/build_info.hpp"
#include "support/text.hpp"

namespace collscope::site {
namespace {

constexpr std::string_view runner_prefix = "collscope-runner-";

// `collscope-runner` is a link to the default, except in a wheel, which can hold no links.
std::vector<std::string> built_libraries() {
  const fs::path plain = host::program_directory() / "collscope-runner";
  const std::string first =
      fs::is_symlink(plain)
          ? fs::weakly_canonical(plain).filename().string()
          : std::string(runner_prefix) + support::split(build_info::mpi_libraries, ',').front();
  std::vector<std::string> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(host::program_directory())) {
    const std::string file = entry.path().filename();
    if (file.starts_with(runner_prefix)) files.push_back(file);
  }
  std::ranges::sort(files, {},
                    [&](const std::string& file) { return std::pair(file != first, file); });
  for (std::string& file : files) file.erase(0, runner_prefix.size());
  return files;
}

config::LibraryConfig on_top_of(const config::LibraryConfig& common, config::LibraryConfig own) {
  if (own.runner.empty()) own.runner = fmt::format("{}{}", runner_prefix, own.name);
  own.runner = (host::program_directory() / own.runner).string();
  if (own.launcher.empty()) own.launcher = common.launcher;
  if (own.plugin.empty()) own.plugin = common.plugin;
  own.launcher_flags.insert(own.launcher_flags.begin(), common.launcher_flags.begin(),
                            common.launcher_flags.end());
  own.modules.insert(own.modules.begin(), common.modules.begin(), common.modules.end());
  own.environment.insert(common.environment.begin(), common.environment.end());
  return own;
}

// `module` is a shell function, so it takes a shell. The names stay arguments, and never become
// part of this text. It prints the environment before and after, with an empty entry between.
constexpr const char* module_script = R"(
type module >/dev/null 2>&1 || { . /etc/profile; } >/dev/null 2>&1
type module >/dev/null 2>&1 || { echo "this machine has no module command" >&2; exit 1; }
env -0; printf '\0'
for name; do module load "$name" >&2 || exit 1; done
env -0
)";

// Returns what `module load` changes in the environment, in the form of `Command::environment`.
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

}  // namespace

host::Command Library::alone(std::vector<std::string> arguments) const {
  host::Command command{environment, std::move(arguments)};
  command.arguments.insert(command.arguments.begin(), runner.string());
  for (const auto& [variable, value] : host::whole_environment()) {
    if (variable.starts_with("SLURM_") || variable.starts_with("PMI") || variable == "RANK") {
      command.environment.push_back(variable);
    }
  }
  return command;
}

void Library::require_launcher() const {
  if (!launcher.mismatch.empty()) throw InputError(launcher.mismatch);
  if (!launcher.path.empty()) return;
  if (!launcher.known_names.empty()) {
    throw MachineError(fmt::format(
        R"(cannot find "{}" for {}: it is no program on PATH and no launcher of the site; {})",
        launcher.name, catalogue.library, support::suggest(launcher.name, launcher.known_names)));
  }
  throw MachineError(fmt::format(
      "cannot find {} for {}; put it on PATH, or its path in COLLSCOPE_MPIRUN or the site",
      launcher.name, catalogue.library));
}

std::vector<config::LibraryConfig> available_libraries(const config::SiteConfig& config) {
  std::vector<config::LibraryConfig> all = config.libraries;
  for (const std::string& name : built_libraries()) {
    if (std::ranges::count(all, name, &config::LibraryConfig::name) == 0) all.push_back({name});
  }
  // A runner that the site file names is kept, so that its absence is reported.
  std::erase_if(all, [&](const config::LibraryConfig& library) {
    if (!library.runner.empty() || fs::exists(on_top_of(config.common, library).runner)) {
      return false;
    }
    if (std::ranges::count(family_names, library.name) > 0) return true;  // it is only not built
    throw InputError(
        fmt::format(R"(site {}: library "{}" has no runner; {} (or give it a "runner"))",
                    config.name, library.name, support::suggest(library.name, built_libraries())));
  });
  for (config::LibraryConfig& library : all) library = on_top_of(config.common, library);
  return all;
}

Library load_library(const config::LibraryConfig& config, const config::SiteConfig& site) {
  Library library{config.name, config.runner, load_modules(config.modules)};
  for (const auto& [name, value] : config.environment) {
    library.environment.push_back(fmt::format("{}={}", name, value));
  }
  const host::Captured answer = host::run_and_capture(library.alone({"--catalogue"}));
  const std::optional<Catalogue> catalogue = parse_catalogue(answer.output);
  if (!catalogue) {
    throw MachineError(
        fmt::format("{} does not run here (exit {}); load the MPI library that it was built with, "
                    "or rebuild\n{}",
                    library.runner.string(), answer.status, support::trim(answer.errors)));
  }
  library.catalogue = *catalogue;
  find_launcher(config, site, library);
  return library;
}

}  // namespace collscope::site
