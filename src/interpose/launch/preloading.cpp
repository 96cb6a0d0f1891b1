#include "interpose/launch/preloading.hpp"

#include <algorithm>

#include <collscope/error.hpp>
#include <fmt/ranges.h>

#include "host/environment.hpp"
#include "host/process.hpp"
#include "interpose/shim/hooks.hpp"
#include "support/text.hpp"

namespace collscope::interpose {
namespace {

using Words = std::vector<std::string>;

std::string shim_path() {
  const fs::path shim = host::library_path(shim::shim_file);
  if (!fs::exists(shim) || shim.string().find_first_of(" :") != std::string::npos) {
    throw MachineError(
        fmt::format("{} is missing, or has a space or colon that LD_PRELOAD cannot hold; install "
                    "collscope elsewhere",
                    shim.string()));
  }
  return shim;
}

// Launchers take their long options with one dash or two.
bool is_option(std::string_view word, std::initializer_list<std::string_view> names) {
  if (!word.starts_with('-')) return false;
  return std::ranges::count(names, word.substr(word.starts_with("--") ? 2 : 1)) > 0;
}

std::string with_entry(const std::string& list, const std::string& entry) {
  if (list.find(entry) != std::string::npos) return list;
  return list.empty() ? entry : list + ":" + entry;
}

// A list of `NAME` and `NAME=value`.
std::string with_entry(const std::string& settings, char separator, const std::string& name,
                       const std::string& entry) {
  Words items = support::split(settings, separator);
  for (std::string& item : items) {
    if (item.starts_with(name + "="))
      item = fmt::format("{}={}", name, with_entry(item.substr(name.size() + 1), entry));
  }
  return fmt::to_string(fmt::join(items, std::string_view(&separator, 1)));
}

std::string with_names(const std::string& settings, char separator, const Words& names) {
  Words items = support::split(settings, separator);
  std::erase(items, "");
  for (const std::string& name : names) {
    const auto is_it = [&](const std::string& it) { return it.substr(0, it.find('=')) == name; };
    if (std::ranges::none_of(items, is_it)) items.push_back(name);
  }
  return fmt::to_string(fmt::join(items, std::string_view(&separator, 1)));
}

class Preloader {
 public:
  explicit Preloader(PreloadedCommand& command)
      : words_(command.words), variables_(command.variables) {
    for (const auto& [name, entry] : entries_)
      variables_[name] = with_entry(host::environment_variable(name.c_str()).value_or(""), entry);
  }

  // `-x NAME=value`, `env NAME=value` and Hydra's `-genv NAME value`, for each program.
  void extend_assignments() {
    bool follows_env = false;
    for (std::size_t at = 1; at < words_.size(); ++at) {
      const std::string& before = words_[at - 1];
      follows_env =
          fs::path(before).filename() == "env" ||
          (follows_env && (before.starts_with('-') || before.find('=') != std::string::npos));
      const bool is_setting = follows_env || is_option(before, {"x", "genv", "env"});
      for (const auto& [name, entry] : entries_) {
        if (is_setting && words_[at].starts_with(name + "=")) {
          words_[at] =
              fmt::format("{}={}", name, with_entry(words_[at].substr(name.size() + 1), entry));
        } else if (at > 1 && before == name && is_option(words_[at - 2], {"genv", "env"})) {
          words_[at] = with_entry(words_[at], entry);
        }
      }
    }
  }

  // Open MPI's mpirun gives other nodes only the variables that it is told to, and takes them from
  // `-x` or from a list, but not from both. The list may be on the command line, in the
  // environment or in a file of parameters.
  void forward_through_open_mpi(const fs::path& launcher) {
    variables_[shim::everywhere_variable] = "1";
    constexpr const char* list_name = "mca_base_env_list";
    const std::string parameters = open_mpi_parameters(launcher);
    const std::string delimiter = mca_value("mca_base_env_list_delimiter", parameters);
    const char separator = delimiter.empty() ? ';' : delimiter[0];
    const std::string list = mca_value(list_name, parameters);
    if (std::string* given = mca_argument(list_name)) {
      *given = with_ours(*given, separator);
    } else if (!list.empty()) {
      const std::string extended = with_ours(list, separator);
      variables_[std::string("OMPI_MCA_") + list_name] = extended;
    } else {
      // Each program of `A : B` needs its own.
      for (std::size_t at = words_.size(); at > 0; --at) {
        if (at > 1 && words_[at - 1] != ":") continue;
        for (const std::string& name : names()) {
          if (!is_given_by_x(name, at)) words_.insert(position(at), {"-x", name});
        }
      }
    }
  }

  void forward_through_hydra() {
    for (std::size_t at = 1; at + 1 < words_.size(); ++at) {
      if (is_option(words_[at], {"genvnone", "envnone"})) {
        words_[at].replace(words_[at].size() - 4, 4, "list");
        words_.insert(position(at + 1), "");
      }
      if (is_option(words_[at], {"genvlist", "envlist"}))
        words_[at + 1] = with_names(words_[at + 1], ',', names());
    }
  }

  void forward_through_srun() {
    const auto extended = [&](const std::string& list) {
      std::string longer = with_ours(support::to_upper(list) == "NONE" ? "" : list, ',');
      // Beside ALL, a variable of the environment would win over the value in the list.
      for (const auto& [name, entry] : entries_) {
        if (list.find(name + "=") != std::string::npos && !host::environment_variable(name.c_str()))
          variables_.erase(name);
      }
      return longer;
    };
    constexpr std::string_view joined = "--export=";
    for (std::size_t at = 1; at + 1 < words_.size(); ++at) {
      if (words_[at] == "--export") words_[at + 1] = extended(words_[at + 1]);
      if (words_[at].starts_with(joined))
        words_[at] = std::string(joined) + extended(words_[at].substr(joined.size()));
    }
    for (const char* name : {"SLURM_EXPORT_ENV", "SRUN_EXPORT_ENV"}) {
      if (const auto list = host::environment_variable(name)) variables_[name] = extended(*list);
    }
  }

 private:
  static std::string open_mpi_parameters(const fs::path& launcher) {
    const fs::path info = launcher.parent_path() / "ompi_info";
    if (!fs::exists(info)) return "";
    // It would otherwise load every component, which delays the job by as much as MPI_Init does.
    return host::run_and_capture({{"OMPI_MCA_mca_base_component_disable_dlopen=1"},
                                  {info, "--param", "mca", "base", "--level", "9", "--parsable"}})
        .output;
  }

  Words::iterator position(std::size_t at) {
    return words_.begin() + static_cast<std::ptrdiff_t>(at);
  }

  // For the program whose words start at `first`. Of two `-x` for one name, Open MPI 4 takes the
  // last and Open MPI 5 the first.
  bool is_given_by_x(const std::string& name, std::size_t first) const {
    for (std::size_t at = first; at + 1 < words_.size() && words_[at] != ":"; ++at) {
      if (is_option(words_[at], {"x"}) && words_[at + 1].starts_with(name + "=")) return true;
    }
    return false;
  }

  Words names() const {
    Words all;
    for (const auto& [name, value] : variables_) all.push_back(name);
    return all;
  }

  std::string with_ours(std::string list, char separator) const {
    for (const auto& [name, entry] : entries_) list = with_entry(list, separator, name, entry);
    return with_names(list, separator, names());
  }

  std::string* mca_argument(const std::string& name) {
    for (std::size_t at = 1; at + 2 < words_.size(); ++at) {
      if (is_option(words_[at], {"mca", "gmca", "omca", "gomca"}) && words_[at + 1] == name)
        return &words_[at + 2];
    }
    return nullptr;
  }

  std::string mca_value(const std::string& name, const std::string& parameters) {
    if (const std::string* given = mca_argument(name)) return *given;
    if (const auto set = host::environment_variable(("OMPI_MCA_" + name).c_str())) return *set;
    const std::string label = "mca:mca:base:param:" + name + ":value:";
    for (const std::string& line : support::split(parameters, '\n')) {
      if (!line.starts_with(label)) continue;
      // A value with a colon is printed in quotes.
      const std::string value = line.substr(label.size());
      return value.starts_with('"') ? value.substr(1, value.size() - 2) : value;
    }
    return "";
  }

  Words& words_;
  std::map<std::string, std::string>& variables_;
  // What we add to two lists that users set too. Ours come last, so theirs keep their order.
  std::map<std::string, std::string> entries_{{"LD_PRELOAD", shim_path()},
                                              {"ASAN_OPTIONS", shim::asan_option}};
};

}  // namespace

void add_preload(PreloadedCommand& command, const fs::path& program) {
  Preloader preloader(command);
  preloader.extend_assignments();
  const std::string name = program.filename();
  if (name == "srun") return preloader.forward_through_srun();
  if (!name.starts_with("mpirun") && !name.starts_with("mpiexec") && name != "orterun") return;
  const std::string version = host::run_and_capture({{}, {program, "--version"}}).output;
  if (version.find("Open MPI") != std::string::npos || version.find("OpenRTE") != std::string::npos)
    return preloader.forward_through_open_mpi(program);
  preloader.forward_through_hydra();
}

}  // namespace collscope::interpose
