#include "config/site_config.hpp"

#include <algorithm>

#include "config/site_keys.hpp"
#include "config/value.hpp"
#include "host/environment.hpp"
#include "host/process.hpp"
#include "support/text.hpp"

namespace collscope::config {
namespace {

fs::path own_site_directory() {
  const std::string configuration = host::environment_variable("XDG_CONFIG_HOME").value_or("");
  const fs::path home = host::environment_variable("HOME").value_or("");
  return (configuration.empty() ? home / ".config" : fs::path(configuration)) / "collscope/sites";
}

bool is_path(const std::string& text) {
  return text.find('/') != std::string::npos || support::to_lower(text).ends_with(".json");
}

// A user's `lumi.json` may inherit from the shipped one of that name, so files that are being read
// are passed over.
fs::path find_site_file(const std::string& wanted, const std::vector<fs::path>& chain) {
  const auto is_open = [&](const fs::path& file) {
    std::error_code absent;
    return std::ranges::any_of(
        chain, [&](const fs::path& open) { return fs::equivalent(open, file, absent); });
  };
  std::vector<fs::path> candidates;
  std::vector<std::string> names;
  if (is_path(wanted)) {
    candidates.push_back(chain.empty() ? fs::path(wanted) : chain.back().parent_path() / wanted);
  } else {
    for (const fs::path& directory : {own_site_directory(), host::shared_path("configs/sites")}) {
      std::error_code absent;
      for (const fs::directory_entry& entry : fs::directory_iterator(directory, absent)) {
        if (entry.path().extension() != ".json") continue;
        names.push_back(entry.path().stem().string());
        if (support::to_lower(names.back()) == support::to_lower(wanted))
          candidates.push_back(entry.path());
      }
    }
  }
  const auto found = std::ranges::find_if_not(candidates, is_open);
  if (found != candidates.end() && fs::exists(*found)) return *found;
  if (found == candidates.end() && !candidates.empty()) {
    throw InputError(fmt::format("\"{}\" inherits from itself; break the circle", wanted));
  }
  std::ranges::sort(names);
  throw InputError(
      is_path(wanted)
          ? fmt::format("there is no site file {}; check the path", found->string())
          : fmt::format("unknown site \"{}\"; {}", wanted, support::suggest(wanted, names)));
}

void read_with_ancestors(const fs::path& file, std::vector<fs::path> chain, SiteConfig& config) {
  const Document document = load_document(file);
  document.require_version(site_format_version);
  chain.push_back(file);
  for (const auto& item : document.root.items()) {
    if (normal_key(item.key()) != "inherits") continue;
    const auto find_parent = [&] { return find_site_file(scalar_text(item.value()), chain); };
    read_with_ancestors(support::at_place(document.place_of("inherits"), find_parent), chain,
                        config);
  }
  config.name = file.stem().string();
  read_site_keys(document, fs::absolute(file).parent_path(), config);
}

void require_complete_descriptions(const SiteConfig& config) {
  const auto require = [](bool holds, const std::string& place, const char* what) {
    if (!holds) throw InputError(fmt::format("{} needs {}; see docs/launchers.md", place, what));
  };
  for (const LauncherConfig& it : config.launchers) {
    const auto counts = [](const std::string& text) { return text.find("{ranks") != text.npos; };
    require(std::ranges::any_of(it.arguments, counts), "launchers." + it.name,
            R"("arguments" that say how many {ranks} to start)");
    // The flag would stay where its value is empty.
    const auto are_parted = [](const std::string& flag, const std::string& value) {
      return support::glob_matches("-+([!= {])", flag, true) &&
             support::glob_matches("{+([a-z_])}", value, true) && value != "{ranks}";
    };
    require(std::ranges::adjacent_find(it.arguments, are_parted) == it.arguments.end(),
            "launchers." + it.name, R"(a flag and its field in one template, as in "-N {nodes}")");
    const auto sets = [](const std::string& text) { return text.find('=') != text.npos; };
    require(std::ranges::all_of(it.environment, sets), "launchers." + it.name,
            R"(its "environment" as NAME=value)");
    for (const auto& binding : it.bindings) {
      require(support::glob_matches("@(core|socket|numa|none)", binding.first, true),
              "launchers." + it.name, R"(core, socket, numa or none as the keys of "bindings")");
    }
  }
  for (const SchedulerConfig& it : config.schedulers) {
    require(!it.job_variable.empty(), "schedulers." + it.name, R"(a "job_variable")");
    require(it.name == "slurm" || !it.host_file_variable.empty() || !it.list_hosts.empty(),
            "schedulers." + it.name, R"(a "host_file_variable" or "list_hosts")");
    require(it.submit.empty() || (!it.job_id.empty() && !it.status.empty() && !it.state.empty()),
            "schedulers." + it.name, R"("job_id", "status" and "state" beside "submit")");
  }
  config.chosen_scheduler();
}

}  // namespace

Partition SiteConfig::chosen_partition() const {
  const auto found = std::ranges::find(partitions, partition, &Partition::name);
  return found != partitions.end() ? *found : Partition{{partition}};
}

NodeShape SiteConfig::node_shape() const {
  NodeShape own = chosen_partition().shape;
  if (own.cores_per_node == 0) own.cores_per_node = shape.cores_per_node;
  if (own.gpus_per_node == 0) own.gpus_per_node = shape.gpus_per_node;
  if (own.binding.empty()) own.binding = shape.binding;
  return own;
}

const SchedulerConfig& SiteConfig::chosen_scheduler() const {
  std::vector<std::string> names;
  for (const SchedulerConfig& it : schedulers) {
    if (it.name == (scheduler.empty() ? "slurm" : scheduler)) return it;
    names.push_back(it.name);
  }
  throw InputError(
      fmt::format("unknown scheduler \"{}\"; {}", scheduler, support::suggest(scheduler, names)));
}

SiteConfig load_site_config(const std::string& name_or_path) {
  SiteConfig config;
  const fs::path file = find_site_file(name_or_path, {});
  read_site_keys(load_document(host::shared_path("configs/launching.json")), {}, config);
  read_with_ancestors(file, {}, config);
  support::at_place(file.string(), [&] { require_complete_descriptions(config); });
  config.source = is_path(name_or_path) ? fs::absolute(file).string() : name_or_path;
  return config;
}

}  // namespace collscope::config
