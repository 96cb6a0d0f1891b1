#include <set>

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "config/experiment_keys.hpp"
#include "host/process.hpp"
#include "model/shm_names.hpp"
#include "schedule/registry.hpp"
#include "support/exit_code.hpp"
#include "support/text.hpp"
#include "support/text_file.hpp"

namespace collscope::cli {
namespace {

const std::vector<std::string> shells{"bash", "zsh", "fish"};

// The library's own algorithms are left out: asking for them starts a runner.
std::set<std::string> values_of_flag(const std::string& flag) {
  std::set<std::string> values;
  for (const config::KeyDefinition& key : config::key_definitions()) {
    if (config::ExperimentKey{key.path, ""}.flag() == flag)
      values.insert(key.choices.begin(), key.choices.end());
  }
  if (flag == "--algorithms") {
    values.insert(default_algorithm);
    for (const RegisteredAlgorithm* it : registered_algorithms()) values.insert(it->full_name());
    for (const Catalogue::Entry& it : shm_entries()) values.insert(it.name);
  } else if (flag == "shell") {
    values.insert(shells.begin(), shells.end());
  }
  return values;
}

}  // namespace

std::vector<std::string> complete_value(const std::string& flag, const std::string& typed) {
  const std::string earlier = typed.substr(0, typed.rfind(',') + 1);
  std::vector<std::string> found;
  for (const std::string& value : values_of_flag(flag)) {
    if ((earlier + value).starts_with(typed)) found.push_back(earlier + value);
  }
  return found;
}

int completion_command(const std::string& shell) {
  const std::string name = "collscope." + shells[support::parse_choice(shell, shells)];
  fmt::print("{}", support::read_text_file(host::shared_path("configs/completion") / name));
  return support::exit_done;
}

}  // namespace collscope::cli
