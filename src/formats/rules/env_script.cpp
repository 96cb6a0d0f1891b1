// Open MPI takes its defaults without a word where it cannot read its rules, and ranks that choose
// different algorithms hang. So a second script compares the files with a checksum on each node:
// inside a SLURM job as env.sh is sourced, and under Open MPI's mpirun as each rank starts.
#include "formats/rules/env_script.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "support/text.hpp"

namespace collscope::rules {
namespace {

using support::shell_quote;

// What the POSIX utility `cksum` prints first: a CRC of the bytes, followed by their number.
std::uint32_t posix_checksum(const LibraryFiles& files) {
  std::string bytes;
  for (const auto& [name, content] : files.contents) bytes += content;
  for (std::size_t length = bytes.size(); length > 0; length >>= 8U) {
    bytes += static_cast<char>(length & 0xffU);
  }
  std::uint32_t crc = 0;
  for (const char byte : bytes) {
    crc ^= std::uint32_t{static_cast<unsigned char>(byte)} << 24U;
    for (int bit = 0; bit < 8; ++bit) crc = crc << 1U ^ (crc >> 31U != 0 ? 0x04c11db7U : 0);
  }
  return ~crc;
}

// mpirun also finds a program in the working directory, which `exec` would not.
std::string check_script(const LibraryFiles& files) {
  std::string paths;
  for (const auto& [name, content] : files.contents) {
    paths += fmt::format(R"( "${{0%/*}}/{}")", name);
  }
  return fmt::format(
      R"sh(# Usage: sh {} CHECKSUM [PROGRAM...]
# Fails unless this node sees the rules that env.sh was written for, and then becomes the program.
if [ "$(cat{} | cksum | cut -d ' ' -f 1)" != "$1" ]; then
  printf '%s\n' "collscope: error: $(uname -n) does not see the rules that were checked in ${{0%/*}}" >&2
  exit 2
fi
shift
[ $# -gt 0 ] || exit 0
command -v "$1" >/dev/null || exec ./"$@"
exec "$@"
)sh",
      check_script_file, paths);
}

struct Precondition {
  /// A shell command that succeeds if it holds.
  std::string test;
  std::string complaint;
};

// A library's variables mean nothing to another family, so only the version of this family matters.
std::optional<Precondition> library_precondition(const DecisionTable& table) {
  const auto reports = [&](const char* query, const char* filter, const std::string& version) {
    return Precondition{
        fmt::format(R"sh([ "$({} 2>/dev/null | sed -n '{}')" = {} ])sh", query, filter,
                    shell_quote(version)),
        fmt::format("this tuning is for {}, which `{}` does not report; load that library first",
                    table.library, query)};
  };
  const std::string version = table.library.substr(table.library.rfind(' ') + 1);
  if (table.family == LibraryFamily::openmpi)
    return reports("ompi_info --version", "s/^Open MPI v//p", version);
  if (table.family == LibraryFamily::mpich)
    return reports("mpichversion",
                   table.library.starts_with("MVAPICH") ? "s/^MVAPICH Version:[[:space:]]*//p"
                                                        : "s/^MPICH Version:[[:space:]]*//p",
                   version);
  if (table.family != LibraryFamily::intelmpi) return std::nullopt;
  // Its launcher and its library agree only on the first two numbers.
  return reports("mpiexec.hydra --version", R"(s/^Intel(R) MPI.*Version \([0-9]*\.[0-9]*\).*/\1/p)",
                 version.substr(0, version.find('.', version.find('.') + 1)));
}

// A rank that sources env.sh itself must not start a job step of its own.
void add_file_preconditions(const std::string& check, const fs::path& directory,
                            std::vector<Precondition>& preconditions) {
  preconditions.push_back(
      {check, fmt::format("the rules in {} are missing or changed", directory.string())});
  preconditions.push_back(
      {fmt::format(
           R"sh({{ [ -z "${{SLURM_JOB_NUM_NODES-}}" ] || [ -n "${{PMIX_RANK-}}${{PMI_RANK-}}" ] ||
  SLURM_OVERLAP=1 srun --nodes="$SLURM_JOB_NUM_NODES" --ntasks="$SLURM_JOB_NUM_NODES" \
    --ntasks-per-node=1 --mpi=none --cpu-bind=none {} </dev/null; }})sh",
           check),
       fmt::format("not every node of this job sees {}; put the tuning on a shared file system",
                   directory.string())});
}

// Any agent of the user's runs after ours.
std::string export_agents(const std::string& agent) {
  std::string text;
  for (const char* name : agent_variables) {
    text += fmt::format("  export {0}={1}\"${{{0}:+ ${0}}}\"\n", name, shell_quote(agent));
  }
  return text;
}

// Sourcing env.sh again, after a change of modules or of the tuning, must leave no old value.
std::string undo_earlier_sourcing(const DecisionTable& table,
                                  const std::map<std::string, std::string>& variables) {
  std::string text;
  for (const auto& [name, value] : variables) {
    const auto is_of_a_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    if (!std::ranges::all_of(name, is_of_a_name)) continue;
    text += fmt::format("[ \"${{{0}-}}\" != {1} ] || unset {0}\n", name, shell_quote(value));
  }
  if (table.family != LibraryFamily::openmpi) return text;
  for (const char* name : agent_variables) {
    text += fmt::format(R"sh(case ${{{0}-}} in '/bin/sh '*'/{1} '*)
  {0}=$(printf '%s\n' "${0}" | cut -d ' ' -f 4-)
  [ -n "${0}" ] || unset {0} ;;
esac
)sh",
                        name, check_script_file);
  }
  return text;
}

}  // namespace

std::string checking_agent(const LibraryFiles& files, const fs::path& directory) {
  return fmt::format("/bin/sh {} {}", (directory / check_script_file).string(),
                     posix_checksum(files));
}

std::string write_library_check(const DecisionTable& table, const LibraryFiles& files,
                                const fs::path& directory) {
  std::string text = "# Fails unless this tuning fits the MPI library that is loaded.\n";
  const bool is_for_mpi =
      !table.settings.empty() || std::ranges::any_of(table.rules, [](const Rule& it) {
        return it.series.memory == Memory::host;
      });
  if (const auto library = library_precondition(table); library && is_for_mpi) {
    text += fmt::format("{} || {{\n  printf '%s\\n' {} >&2\n  exit 2\n}}\n", library->test,
                        shell_quote("collscope: " + library->complaint));
  }
  return files.contents.empty() ? text : text + checking_agent(files, directory) + "\n";
}

std::map<std::string, std::string> write_env_scripts(const DecisionTable& table,
                                                     const LibraryFiles& files,
                                                     const fs::path& directory) {
  const std::map<std::string, std::string> variables = environment_of(table, directory);
  std::map<std::string, std::string> scripts;
  std::string& text = scripts["env.sh"];
  text =
      "# Source this in the job, before launching. It holds what the library does by itself;\n"
      "# `collscope exec` adds the preload library.\n";
  text += undo_earlier_sourcing(table, variables);
  if (variables.empty()) return scripts;

  std::vector<Precondition> preconditions;
  const bool is_for_mpi = std::ranges::any_of(
      variables, [](const auto& it) { return it.first.find("NCCL_") == std::string::npos; });
  if (const auto library = library_precondition(table); library && is_for_mpi) {
    preconditions.push_back(*library);
  }
  std::string agents;
  if (!files.contents.empty()) {
    const std::uint32_t checksum = posix_checksum(files);
    const std::string script = directory / check_script_file;
    scripts[check_script_file] = check_script(files);
    add_file_preconditions(fmt::format("/bin/sh {} {}", shell_quote(script), checksum), directory,
                           preconditions);
    if (files.contents.contains(open_mpi_file)) {
      agents = export_agents(checking_agent(files, directory));
    }
    // mpirun splits an agent at spaces, and passes it through a remote shell in double quotes.
    if (!agents.empty() && script.find_first_of(" \t\n\"$`\\") != std::string::npos) {
      preconditions.push_back(
          {"false", fmt::format("mpirun cannot check the rules under the path {}; use `collscope "
                                "exec`, or `collscope tune --recheck` with a plainer --out",
                                directory.string())});
    }
  }

  std::string exports;
  if (const auto tuner = variables.find("NCCL_TUNER_PLUGIN"); tuner != variables.end()) {
    exports = fmt::format(
        R"(  [ "${{NCCL_TUNER_PLUGIN:-}}" = "" ] || [ "$NCCL_TUNER_PLUGIN" = {} ] ||
    printf '%s\n' "collscope: warning: NCCL takes one tuner, so collscope's replaces $NCCL_TUNER_PLUGIN" >&2
)",
        shell_quote(tuner->second));
  }
  for (const auto& [name, value] : variables) {
    exports += fmt::format("  export {}={}\n", shell_quote(name), shell_quote(value));
  }
  if (preconditions.empty()) {
    text += exports;
    return scripts;
  }
  for (const auto& [test, complaint] : preconditions) {
    text += fmt::format("{} ! {}; then\n  printf '%s\\n' {} >&2\n",
                        &test == &preconditions[0].test ? "if" : "elif", test,
                        shell_quote(fmt::format(
                            "collscope: warning: {}. The library keeps its defaults", complaint)));
  }
  text += fmt::format("else\n{}{}fi\n", exports, agents);
  return scripts;
}

}  // namespace collscope::rules
