// Jobs read a copy of the tuning that is named for its content and never changes. So the original
// may move, and a job that waits in the queue is not disturbed by the next deployment.
#include "tune/deploy.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <ostream>

#include <collscope/error.hpp>
#include <spdlog/spdlog.h>

#include "formats/rules/env_script.hpp"
#include "formats/rules/modulefiles.hpp"
#include "formats/rules/safe_rules.hpp"
#include "interpose/shim/hooks.hpp"
#include "support/output_file.hpp"
#include "tune/publish.hpp"
#include "tune/validation.hpp"

namespace collscope::tune {
namespace {

constexpr const char* copies_folder = ".collscope-tunings";
constexpr const char* block_start = "# BEGIN collscope tuning";
constexpr const char* block_end = "# END collscope tuning";

// Launchers split these paths at spaces, and pass them through a remote shell.
void require_plain(const std::string& text, const char* what) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("/._+-@").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (std::ranges::all_of(text, is_plain)) return;
  throw InputError(fmt::format("{} {} may hold only letters, digits and /._+-@", what,
                               support::shell_quote(text)));
}

void warn_unless_public(const fs::path& path) {
  for (fs::path it = path.parent_path(); it != it.root_path(); it = it.parent_path()) {
    if ((fs::status(it).permissions() & fs::perms::others_exec) != fs::perms::none) continue;
    return spdlog::warn("other users cannot enter {}, and so cannot read {}", it.string(),
                        path.string());
  }
}

void write_text(const fs::path& file, const std::string& text) {
  support::write_stream(file, [&](std::ostream& out) { out << text; });
}

struct CheckedTuning {
  rules::DecisionTable table;
  Catalogue catalogue;

  // Returns the directory of the copy.
  fs::path copy_into(const fs::path& parent) {
    fs::path copy = parent / copies_folder / rules::checksum_of(to_json(table));
    require_plain(copy, "the path");
    publish(table, catalogue, copy);
    warn_unless_public(copy);
    return copy;
  }
};

CheckedTuning check_tuning(const DeployOptions& options, const config::SiteConfig& config) {
  if (options.tuning.empty())
    throw InputError("give the tuning, as in: collscope deploy tuned --modulefiles DIR");
  const fs::path source = rules::tuning_directory(options.tuning);
  rules::DecisionTable table = rules::read_decision_table(source);
  if (table.standing == rules::Standing::simulated)
    throw InputError("this tuning is for a simulated machine; tune on the real one");
  const std::optional<site::Site> site = site_with(table.library, config);
  if (!site) {
    throw InputError(fmt::format(
        "this tuning is for {}, which is not loaded here; load it, or tune again", table.library));
  }
  const auto is_unchecked = [](const rules::Rule& it) {
    return !it.is_checked && it.series.memory == Memory::host;
  };
  // Predictions can reach beyond any job that was at hand, which must not hold up the other rules.
  const auto left_out = static_cast<Count>(std::erase_if(
      table.rules, [&](const rules::Rule& it) { return it.prediction && is_unchecked(it); }));
  if (left_out > 0) {
    spdlog::warn(
        "leaving out {} that no launch has checked; `collscope tune --recheck {}` does that, in a "
        "job that is large enough",
        support::plural(left_out, "predicted rule"), support::shell_quote(options.tuning));
  }
  if (std::ranges::any_of(table.rules, is_unchecked) ||
      !rules::safe_environment_of(table, source).warnings.empty()) {
    throw InputError(
        fmt::format("some rules have not passed today's checks; run `collscope tune --recheck {}` "
                    "in a job that is as large as they need",
                    support::shell_quote(options.tuning)));
  }
  if (options.no_preload || options.library_config) {
    std::erase_if(table.rules,
                  [](const rules::Rule& it) { return it.layer == rules::Layer::preload; });
  }
  if (table.rules.empty() && !table.settings_gain) {
    throw InputError(fmt::format(
        "this tuning has nothing to deploy{}; see `collscope rules`",
        options.no_preload || options.library_config ? " without the preload library" : ""));
  }
  rules::load_programs(table, source);
  rules::remove_library_files(table);
  table.checksums.clear();
  return {std::move(table), site->libraries.front().catalogue};
}

// Open MPI's mpirun gives other nodes its own variables only, so one of those brings the rest.
std::string rank_starter(const fs::path& copy, const std::string& name, const fs::path& shim) {
  return fmt::format(R"sh(# Open MPI's mpirun starts each rank through this script.
export {0}="${{{0}:-{1}}}" {2}={3} {4}=1
case :${{LD_PRELOAD-}}: in *:{5}:*) ;; *) export LD_PRELOAD="${{LD_PRELOAD:+$LD_PRELOAD:}}{5}" ;; esac
command -v "$1" >/dev/null || exec ./"$@"
exec "$@"
)sh",
                     shim::tuning_variable, copy.string(), module_variable, name,
                     shim::everywhere_variable, shim.string());
}

rules::Modulefile write_module_parts(CheckedTuning& tuning, const fs::path& folder,
                                     const std::string& name) {
  const rules::DecisionTable& table = tuning.table;
  const bool preloads =
      std::ranges::count(table.rules, rules::Layer::preload, &rules::Rule::layer) > 0;
  const fs::path copy = tuning.copy_into(folder);
  const rules::LibraryFiles files = rules::write_library_files(table.rules, tuning.catalogue);
  rules::Modulefile module{fmt::format("Faster collectives for {}, tuned by collscope on {}",
                                       table.library, table.created.substr(0, 10)),
                           copy / "check-library.sh", rules::environment_of(table, copy)};
  support::replace_file(module.check, rules::write_library_check(table, files, copy));
  std::string agent =
      files.contents.contains(rules::open_mpi_file) ? rules::checking_agent(files, copy) : "";
  if (table.family == LibraryFamily::gloo) {
    module.variables[shim::tuning_variable] = copy;
  } else if (preloads) {
    module.preload = host::library_path(shim::shim_file);
    require_plain(module.preload, "the path");
    warn_unless_public(module.preload);
    // The preload library sets MPI's variables, once it knows that the program has that library.
    std::erase_if(module.variables,
                  [](const auto& it) { return it.first.find("NCCL_") == std::string::npos; });
    module.variables[shim::tuning_variable] = copy;
    support::replace_file(copy / "start-rank.sh", rank_starter(copy, name, module.preload));
    agent = "/bin/sh " + (copy / "start-rank.sh").string();
  }
  module.variables[module_variable] = name;
  if (table.family == LibraryFamily::openmpi && !agent.empty()) {
    for (const char* variable : rules::agent_variables) module.variables[variable] = agent;
  }
  return module;
}

bool is_our_modulefile(const fs::path& file) {
  return fs::is_regular_file(file) &&
         support::read_file(file, 0, 256).value_or("").find(rules::modulefile_mark) !=
             std::string::npos;
}

fs::path module_folder(const DeployOptions& options) {
  require_plain(options.name, "--name");
  if (options.name.empty() || options.name.find("..") != std::string::npos ||
      options.name.starts_with('/'))
    throw InputError("--name is the module's name within --modulefiles, such as collscope-tuning");
  return fs::absolute(fs::path(options.modulefiles) / options.name).lexically_normal();
}

std::string deploy_module(const DeployOptions& options, CheckedTuning tuning) {
  const fs::path folder = module_folder(options);
  const std::string& library = tuning.table.library;
  // One module for each library, as in `openmpi-4.1.4`.
  std::string version = name_of(tuning.table.family);
  if (library != gloo_library_name) version += "-" + library.substr(library.rfind(' ') + 1);
  const std::array files{folder / version, folder / (version + ".lua")};
  for (const fs::path& file : files) {
    if (support::would_lose_data(file, is_our_modulefile))
      throw InputError(
          fmt::format("{} exists and is not collscope's; give another --name", file.string()));
  }
  const rules::Modulefile module = write_module_parts(tuning, folder, options.name);
  write_text(files[0], rules::as_tcl(module));
  write_text(files[1], rules::as_lua(module));
  return fmt::format(
      "Wrote {} and {}. Users put the tuning in force with:\n  module use {}\n  module load "
      "{}/{}\n",
      files[0].string(), files[1].filename().string(),
      fs::absolute(options.modulefiles).lexically_normal().string(), options.name, version);
}

fs::path config_file(const DeployOptions& options) {
  if (!options.library_config.value().empty())
    return fs::absolute(*options.library_config).lexically_normal();
  constexpr std::string_view label = "path:sysconfdir:";
  const std::optional<fs::path> info = host::find_program("ompi_info");
  const std::string answer =
      info ? host::run_and_capture({{}, {*info, "--path", "sysconfdir", "--parsable"}}).output : "";
  if (!answer.starts_with(label))
    throw InputError(
        "ompi_info does not name Open MPI's directory; load Open MPI, or give "
        "--library-config=FILE");
  return fs::path(support::trim(std::string_view(answer).substr(label.size()))) /
         "openmpi-mca-params.conf";
}

std::string text_without_block(const fs::path& file) {
  const std::optional<std::string> content = support::read_file(file);
  if (!content && fs::exists(file)) throw InputError(fmt::format("cannot read {}", file.string()));
  std::string text = content.value_or("");
  const std::size_t start = text.find(block_start);
  if (start == std::string::npos) return text;
  const std::size_t end = text.find(block_end, start);
  if (end == std::string::npos)
    throw InputError(fmt::format(
        "collscope's block in {} has lost its END line; remove the block by hand", file.string()));
  const std::size_t after = std::min(text.find('\n', end), text.size() - 1) + 1;
  // The line break before the block came with it, but has to stay if more lines follow now.
  const std::size_t first = start > 0 && after == text.size() ? start - 1 : start;
  return text.erase(first, after - first);
}

std::string deploy_config(const DeployOptions& options, CheckedTuning tuning) {
  constexpr std::string_view prefix = "OMPI_MCA_";
  if (tuning.table.family != LibraryFamily::openmpi)
    throw InputError(fmt::format("collscope writes no configuration file for {}; use --modulefiles",
                                 tuning.table.library));
  const fs::path file = config_file(options);
  std::string text = fmt::format("{}\n{}; `collscope deploy --undo` removes it.\n",
                                 text_without_block(file), block_start);
  const fs::path copy = tuning.copy_into(file.parent_path());
  for (const auto& [name, value] : rules::environment_of(tuning.table, copy)) {
    if (!name.starts_with(prefix) || (name + value).find_first_of("\n#") != std::string::npos)
      throw InputError(fmt::format(
          "the tuning needs {}, which Open MPI's file cannot set; use --modulefiles", name));
    text += fmt::format("{} = {}\n", name.substr(prefix.size()), value);
  }
  write_text(file, text + block_end + "\n");
  return fmt::format(
      "Added {} to {}. All nodes must have that file and {} alike, or their ranks can hang.\n",
      support::plural(std::ssize(tuning.table.rules), "rule"), file.string(), copy.string());
}

}  // namespace

std::string deploy(const DeployOptions& options, const config::SiteConfig& config) {
  CheckedTuning tuning = check_tuning(options, config);
  // What is deployed is for everyone to read, whatever the administrator's own files are.
  umask(S_IWGRP | S_IWOTH);
  return options.library_config ? deploy_config(options, std::move(tuning))
                                : deploy_module(options, std::move(tuning));
}

std::string undo_deployment(const DeployOptions& options) {
  const fs::path place = options.library_config ? config_file(options) : module_folder(options);
  bool has_undone = false;
  if (options.library_config) {
    const std::string text = text_without_block(place);
    has_undone = text != support::read_file(place).value_or("");
    if (has_undone) write_text(place, text);
  } else if (fs::is_directory(place)) {
    for (const fs::path& file : std::vector<fs::path>(fs::directory_iterator(place), {})) {
      if (is_our_modulefile(file)) has_undone = fs::remove(file);
    }
  }
  if (!has_undone) throw InputError(fmt::format("{} holds no deployed tuning", place.string()));
  return fmt::format(
      "Took the tuning out of {}. Jobs that are queued or running may still read {}; remove it "
      "once they have ended.\n",
      place.string(),
      ((options.library_config ? place.parent_path() : place) / copies_folder).string());
}

}  // namespace collscope::tune
