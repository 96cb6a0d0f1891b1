#include "importers/log_context.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "core/units.hpp"
#include "host/environment.hpp"
#include "importers/log_prefix.hpp"

namespace collscope {
namespace {

constexpr std::size_t most_context_lines = 200;
constexpr std::size_t longest_context_line = 4096;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::count(choices, word) > 0;
}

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
  const bool is_wanted = is_recordable(name) || (name.starts_with("RCCL_") && !looks_secret(name));
  if (is_wanted && value.find_first_of("$<{") == std::string::npos) variables[name] = value;
}

// The words before the program. With several programs on one line, each has its own count.
void read_launcher(const Words& words, LoggedCommand& command) {
  bool has_launcher = false;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const auto next = [&](std::size_t ahead) {
      return std::string(i + ahead < words.size() ? words[i + ahead] : "");
    };
    const std::string_view word = words[i];
    has_launcher = has_launcher || glob_matches("@(mpirun*|mpiexec*|srun|aprun|flux)",
                                                base_name(word), true);
    std::optional<std::int64_t> count;
    if (is_one_of(word, {"-n", "-np", "--np", "--ntasks"})) {
      count = count_in(next(1));
    } else if (word.starts_with("-n") || word.starts_with("--ntasks=")) {
      count = count_in(word.substr(word[1] == 'n' ? 2 : 9));
    } else if (is_one_of(word, {"--mca", "-mca"})) {
      read_assignment("OMPI_MCA_" + next(1) + "=" + next(2), command.variables);
    } else if (is_one_of(word, {"-genv", "-env"}) && !contains(next(1), "=")) {
      read_assignment(next(1) + "=" + next(2), command.variables);
    } else {
      read_assignment(word, command.variables);
    }
    if (has_launcher && count && *count <= max_ranks) command.processes = static_cast<int>(*count);
  }
}

// Messages, and the report of the shell's `time`, differ between repetitions of one set-up.
bool is_noise(std::string_view line) {
  const Words words = words_of(line);
  const std::string lower = to_lower(line);
  return std::ranges::count_if(line, [](char c) { return is_letter(c) || is_digit(c); }) == 0 ||
         words[0].starts_with('{') || (words.size() == 2 && is_digit(words[1][0]) &&
                                       is_one_of(words[0], {"real", "user", "sys"})) ||
         contains(lower, "warning:") || contains(lower, "error:") || contains(line, " WARN ") ||
 contains(line, " ERROR ");
}

// `Allreduce iteration 3 of 5` becomes `Allreduce iteration # of #`.
std::string remark_from(std::string_view line) {
  std::string remark;
  bool is_counting = false;
  for (const std::string_view word : words_of(line)) {
    std::string letters = to_lower(word);
    std::erase_if(letters, [](char c) { return !is_letter(c); });
    const bool is_counter = is_one_of(letters, {"iteration", "iter", "run", "trial", "repetition",
                                                "repeat", "rep", "round", "launch", "attempt",
                                                "job", "jobid", "pid", "cycle", "pass", "sample"});
    is_counting = is_counter || (is_counting && is_one_of(letters, {"", "of", "id", "no"}));
    if (!remark.empty()) remark += ' ';
    for (const char c : without_clock(word)) {
      if (!is_counting || !is_digit(c)) {
        remark += c;
      } else if (!remark.ends_with('#')) {
        remark += '#';
      }
    }
  }
  return remark;
}

// Without prefixes and fences, and with the lines of a continued command joined.
std::vector<std::string> logical_lines(const std::deque<std::string>& lines,
                                       std::string_view prefix) {
  std::vector<std::string> logical;
  bool continues = false;
  for (const std::string& line : lines) {
    std::string_view text = trim(after_prefix(line, prefix).value_or(line));
    if (!std::exchange(continues, text.ends_with('\\'))) logical.emplace_back();
    text.remove_suffix(continues ? 1 : 0);
    logical.back().append(logical.back().empty() ? "" : " ").append(text);
  }
  std::erase_if(logical, is_noise);
  return logical;
}

}  // namespace

std::string_view LoggedCommand::value_of(std::initializer_list<std::string_view> options) const {
  const auto found = std::ranges::find_first_of(arguments, options);
  return arguments.end() - found > 1 ? std::string_view(found[1]) : std::string_view();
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

std::optional<LoggedCommand> command_in(std::string_view line) {
  const Words words = words_of(line);
  const auto last = std::find_if(words.rbegin(), words.rend(), is_benchmark_program);
  if (last == words.rend()) return std::nullopt;
  LoggedCommand command{.program = std::string(base_name(*last)),
                        .arguments = {last.base(), words.end()}};
  read_launcher({words.begin(), last.base() - 1}, command);
  if (std::ranges::count(words, ":") > 0) command.processes = 0;
  // Prose that mentions the program is not followed by options.
  if (!std::ranges::any_of(command.arguments, [](auto& it) { return it.starts_with('-'); }))
    command.arguments.clear();
  return command;
}

void LogContext::add(std::string_view line) {
  line = line.substr(0, longest_context_line);
  if (contains(line, "=") || contains(line, "unset ")) read_variable(words_of(line));
  lines_.emplace_back(line);
  if (lines_.size() <= most_context_lines) return;
  if (lines_before_banner_) return lines_.pop_back();
  lines_.pop_front();
}

void LogContext::read_variable(const Words& words) {
  constexpr std::size_t most_variables = 256;
  exported_.erase(std::string(word_after(words, "unset")));
  const auto keyword = std::ranges::find(words, "export");
  if (exported_.size() >= most_variables || contains(joined({words.begin(), keyword}), "#")) return;
  for (auto word = keyword; word != words.end(); ++word) read_assignment(*word, exported_);
}

void LogContext::drop_lines() {
  lines_.clear();
  lines_before_banner_.reset();
}

Preamble LogContext::begin_table(std::string_view prefix) {
  lines_.resize(lines_before_banner_.value_or(lines_.size()));
  const std::vector<std::string> lines = logical_lines(lines_, prefix);
  drop_lines();
  Preamble preamble{.exported = exported_};
  std::vector<std::string> remarks;
  for (const std::string& line : lines) {
    remarks.push_back(remark_from(line));
    if (line.ends_with(':') || line.starts_with("##")) preamble.heading = remarks.back();
  }
  remarks_.insert(remarks_.end(), remarks.begin(), remarks.end());
  choose_command(lines, std::move(remarks));
  preamble.command = command_;
  return preamble;
}

// A command holds for further tables until some new text comes between them.
void LogContext::choose_command(const std::vector<std::string>& lines,
                                std::vector<std::string> remarks) {
  std::ranges::sort(remarks);
  remarks.erase(std::unique(remarks.begin(), remarks.end()), remarks.end());
  std::vector<LoggedCommand> commands;
  for (const std::string& line : lines) {
    if (std::optional<LoggedCommand> command = command_in(line)) commands.push_back(*command);
    // In a document, a command of an earlier section need not be the one that made the table.
    if (line.starts_with("##") && !commands.empty()) commands = {{commands.back().program}};
  }
  if (commands.empty()) {
    if (!std::ranges::includes(remarks_with_command_, remarks)) command_ = {};
    return;
  }
  remarks_with_command_ = std::move(remarks);
  const LoggedCommand mention{commands.back().program};
  std::erase_if(commands, [&](auto& it) { return it.program != mention.program || it == mention; });
  // Where a text lists several ways to start the program, any of them may have made the table.
  const bool is_sole = !commands.empty() &&
                       std::ranges::count(commands, commands.back()) == std::ssize(commands);
  command_ = is_sole ? commands.back() : mention;
}

std::vector<std::string> LogContext::take_remarks(const Call& call) {
  const Call kind{.collective = call.collective,
                  .ranks = call.ranks,
                  .datatype = call.datatype,
                  .mode = call.mode};
  const std::size_t taken = std::exchange(remarks_taken_[kind], remarks_.size());
  const auto count =
      static_cast<std::ptrdiff_t>(std::min(remarks_.size() - taken, most_context_lines));
  std::vector<std::string> remarks(remarks_.end() - count, remarks_.end());
  std::erase_if(remarks, [&](const std::string& remark) {
    const std::optional<LoggedCommand> command = command_in(remark);
    return command && !command->program.starts_with("IMB-") &&
           collective_in_name(command->program) != call.collective;
  });
  return remarks;
}

std::optional<Collective> collective_in_name(std::string_view text) {
  const auto letters = [](std::string_view name) {
    std::string lower = to_lower(name);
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

}  // namespace collscope
