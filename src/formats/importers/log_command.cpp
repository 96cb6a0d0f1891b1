#include "formats/importers/log_command.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "host/environment.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::importers {
namespace {

std::string_view base_name(std::string_view word) {
  return word.substr(word.rfind('/') + 1);
}

bool is_benchmark_program(std::string_view word) {
  const std::string_view name = base_name(word);
  return !contains(name, ".") && !contains(name, "=") &&
         (name.ends_with("_perf") || name.ends_with("_perf_mpi") || name.starts_with("osu_") ||
          name.starts_with("IMB-"));
}

// `NAME=VALUE`. A value that the shell or the reader has yet to fill in says nothing.
void read_assignment(std::string_view word, Variables& variables) {
  const std::size_t equals = word.find('=');
  if (equals == std::string_view::npos) return;
  const std::string name(word.substr(0, equals));
  std::string value(word.substr(equals + 1));
  std::erase_if(value, [](char c) { return c == '"' || c == '\''; });
  const bool is_wanted =
      host::is_recordable(name) || (name.starts_with("RCCL_") && !host::looks_secret(name));
  if (is_wanted && value.find_first_of("$<{") == std::string::npos) variables[name] = value;
}

// srun's `--export=ALL,A=1,B=2,3` sets B to `2,3`.
void read_exports(std::string_view list, Variables& variables) {
  std::string assignment;
  for (const std::string& piece : support::split(list, ',')) {
    if (contains(piece, "=")) assignment.clear();
    assignment.append(assignment.empty() ? "" : ",").append(piece);
    read_assignment(assignment, variables);
  }
}

// One option of a launcher, with the two words after it.
void read_launcher_option(std::string_view option, const std::string& value,
                          const std::string& next, LoggedCommand& command) {
  if (is_one_of(option, {"-n", "-np", "--np", "--ntasks"})) {
    const std::int64_t count = count_in(value).value_or(0);
    command.processes = count <= support::max_ranks ? static_cast<int>(count) : 0;
  } else if (is_one_of(option, {"--mca", "-mca"})) {
    read_assignment("OMPI_MCA_" + value + "=" + next, command.variables);
  } else if (is_one_of(option, {"-genv", "-env"})) {
    read_assignment(value + "=" + next, command.variables);
  } else if (option == "--export") {
    read_exports(value, command.variables);
  } else if (is_one_of(option, {"-H", "-host", "--host", "-hosts"})) {
    // Another allocation has other names, and is the same set-up.
    const std::vector<std::string> hosts = support::split(value, ',');
    command.launch += fmt::format(
        " on {}", support::plural(std::ssize(std::set(hosts.begin(), hosts.end())), "host"));
  } else if (is_one_of(option, {"-N", "--nodes", "--ntasks-per-node", "-ppn", "--ppn", "-npernode",
                                "--npernode", "--map-by", "-map-by", "--bind-to", "-bind-to",
                                "--cpu-bind", "--distribution", "--mpi"})) {
    command.launch += fmt::format(" {} {}", option, value);
  }
}

// The words before the program. Where one launcher starts another, the last one counts.
void read_launcher(const Words& words, LoggedCommand& command) {
  bool has_launcher = false;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const auto ahead = [&](std::size_t by) {
      return std::string(i + by < words.size() ? words[i + by] : "");
    };
    const std::string_view word = words[i];
    const std::size_t equals = word.find('=');
    if (support::glob_matches("@(mpirun*|mpiexec*|srun|aprun|flux)", base_name(word), true)) {
      has_launcher = true;
      command.processes = 0;
      command.launch = word;
    } else if (!word.starts_with('-')) {
      read_assignment(word, command.variables);
    } else if (has_launcher && equals < word.size()) {
      read_launcher_option(word.substr(0, equals), std::string(word.substr(equals + 1)), "",
                           command);
    } else if (has_launcher && word.size() > 2 && is_digit(word[2])) {
      read_launcher_option(word.substr(0, 2), std::string(word.substr(2)), "", command);
    } else if (has_launcher) {
      read_launcher_option(word, ahead(1), ahead(2), command);
    }
  }
}

}  // namespace

std::string_view LoggedCommand::value_of(std::initializer_list<std::string_view> options) const {
  const auto found = std::ranges::find_first_of(arguments, options);
  return arguments.end() - found > 1 ? std::string_view(found[1]) : std::string_view();
}

std::string LoggedCommand::buffer_places() const {
  const auto is_place = [](const std::string& it) {
    return support::glob_matches("@(H|D|M|MH|MD)", it, true);
  };
  const auto first = std::ranges::adjacent_find(
      arguments,
      [&](const std::string& a, const std::string& b) { return is_place(a) && is_place(b); });
  return first == arguments.end() ? "" : first[0] + first[1];
}

std::string LoggedCommand::given(std::initializer_list<std::string_view> options) const {
  Words words;
  for (const std::string_view option : options) {
    if (std::ranges::count(arguments, option) == 0) continue;
    words.push_back(option);
    const std::string_view value = value_of({option});
    if (!value.empty() && !value.starts_with('-')) words.push_back(value);
  }
  return joined(words);
}

std::optional<LoggedCommand> command_in(std::string_view text) {
  const Words words = words_of(text);
  const auto last = std::find_if(words.rbegin(), words.rend(), is_benchmark_program);
  if (last == words.rend()) return std::nullopt;
  LoggedCommand command{.program = std::string(base_name(*last)),
                        .arguments = {last.base(), words.end()}};
  read_launcher({words.begin(), last.base() - 1}, command);
  // With several programs in one launch, each has its own count.
  if (std::ranges::count(words, ":") > 0) command.processes = 0;
  // Prose that mentions the program is not followed by options, or by OMB's places of buffers.
  if (std::ranges::none_of(command.arguments, [](auto& it) { return it.starts_with('-'); }) &&
      command.buffer_places().empty())
    command.arguments.clear();
  return command;
}

std::vector<LoggedCommand> commands_in(std::string_view line) {
  std::vector<LoggedCommand> commands;
  while (!line.empty()) {
    const std::size_t end = std::min({line.find("; "), line.find("&&"), line.size()});
    if (std::optional<LoggedCommand> command = command_in(line.substr(0, end)))
      commands.push_back(std::move(*command));
    line.remove_prefix(std::min(end + 2, line.size()));
  }
  return commands;
}

void follow_setup(std::string_view line, Variables& setup) {
  constexpr std::size_t most_entries = 256;
  if (const Words load = words_from(line, "module load "); !load.empty())
    setup["module"] = joined({load.begin() + 2, load.end()});
  if (const Words provider = words_from(line, "libfabric provider: "); provider.size() > 2)
    setup["provider"] = provider[2];
  if (!contains(line, "=") && !contains(line, "unset ")) return;
  const Words words = words_of(line);
  setup.erase(std::string(word_after(words, "unset")));
  // `env` and `set -x` print an assignment by itself, after a prefix or a plus sign.
  auto first =
      std::ranges::find_if(words, [](auto it) { return it == "export" || it == "declare"; });
  if (first == words.end() && (words.size() < 2 || !is_letter(words.end()[-2].back()))) --first;
  if (setup.size() >= most_entries || contains(joined({words.begin(), first}), "#")) return;
  for (; first != words.end(); ++first) read_assignment(*first, setup);
}

std::optional<Collective> collective_in_name(std::string_view text) {
  const auto letters = [](std::string_view name) {
    std::string lower = support::to_lower(name);
    std::erase_if(lower, [](char c) { return c == '_' || c == '-'; });
    return lower;
  };
  const std::string name = letters(text);
  if (contains(name, "broadcast")) return Collective::bcast;
  std::optional<Collective> found;
  for (const Collective known : all_collectives) {
    if (!contains(name, letters(name_of(known)))) continue;
    if (!found || name_of(known).size() > name_of(*found).size()) found = known;
  }
  return found;
}

}  // namespace collscope::importers
