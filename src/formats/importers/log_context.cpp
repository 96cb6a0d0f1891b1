#include "formats/importers/log_context.hpp"

#include <algorithm>
#include <utility>

#include "formats/importers/counters.hpp"
#include "formats/importers/log_prefix.hpp"
#include "support/text.hpp"

namespace collscope::importers {
namespace {

constexpr std::size_t most_context_lines = 200;
constexpr std::size_t longest_context_line = 4096;

// Messages, and the report of the shell's `time`, differ between repetitions of one set-up.
bool is_noise(std::string_view line) {
  const Words words = words_of(line);
  const std::string lower = support::to_lower(line);
  return std::ranges::count_if(line, [](char c) { return is_letter(c) || is_digit(c); }) == 0 ||
         words[0].starts_with('{') ||
         (words.size() == 2 && is_digit(words[1][0]) &&
          is_one_of(words[0], {"real", "user", "sys"})) ||
         contains(lower, "warning:") || contains(lower, "error:") || contains(line, " WARN ") ||
         contains(line, " ERROR ");
}

// Without prefixes and fences, and with the lines of a continued command joined.
std::vector<std::string> logical_lines(const std::deque<std::string>& lines,
                                       std::string_view prefix) {
  std::vector<std::string> logical;
  bool continues = false;
  for (const std::string& line : lines) {
    std::string_view text = support::trim(after_prefix(line, prefix).value_or(line));
    if (!std::exchange(continues, text.ends_with('\\'))) logical.emplace_back();
    text.remove_suffix(continues ? 1 : 0);
    logical.back().append(logical.back().empty() ? "" : " ").append(text);
  }
  std::erase_if(logical, is_noise);
  return logical;
}

bool is_heading(std::string_view line) {
  return line.ends_with(':') || line.starts_with("##");
}

// `for a in Ring Tree; do NCCL_ALGO=$a all_reduce_perf > $a.log; done`
bool varies_in_loop(const std::vector<std::string>& lines) {
  std::vector<std::string> names;
  return std::ranges::any_of(lines, [&](const std::string& line) {
    const Words loop = words_from(line, "for ");
    if (loop.size() > 2 && loop[2] == "in") names.emplace_back(loop[1]);
    const std::string_view before_output =
        std::string_view(line).substr(0, std::min(line.find(" >"), line.find(" tee ")));
    const std::vector<std::string> parts = support::split(before_output, ';');
    return std::ranges::any_of(parts, [&](const std::string& part) {
      return (command_in(part) || contains(part, "=$")) &&
             std::ranges::any_of(names, [&](auto& name) {
               return contains(part, "$" + name) || contains(part, "${" + name);
             });
    });
  });
}

}  // namespace

bool opens_section(std::string_view line) {
  line = support::trim(line);
  return !is_noise(line) && (is_heading(line) || line.starts_with("$ ") || command_in(line));
}

void LogContext::add(std::string_view line) {
  line = line.substr(0, longest_context_line);
  follow_setup(line, setup_);
  lines_.emplace_back(line);
  if (lines_.size() <= most_context_lines) return;
  if (lines_before_banner_) return lines_.pop_back();
  lines_.pop_front();
}

void LogContext::drop_lines() {
  lines_.clear();
  lines_before_banner_.reset();
}

Preamble LogContext::begin_table(std::string_view prefix) {
  lines_.resize(lines_before_banner_.value_or(lines_.size()));
  const std::vector<std::string> lines = logical_lines(lines_, prefix);
  drop_lines();
  Preamble preamble{.setup = setup_};
  std::vector<std::string> remarks;
  for (const std::string& line : lines) {
    remarks.push_back(without_counters(line));
    if (is_heading(line)) preamble.heading = remarks.back();
  }
  // A file's only line of text is its title. It may name a host, whose number does not matter.
  if (remarks_.empty() && lines.size() == 1 && preamble.heading.empty() && !command_in(lines[0]))
    preamble.heading = without_host_numbers(remarks[0]);
  remarks_.insert(remarks_.end(), remarks.begin(), remarks.end());
  choose_command(lines, std::move(remarks));
  preamble.command = command_;
  preamble.has_several_commands = has_several_commands_;
  return preamble;
}

// A command holds for further tables until some new text comes between them.
void LogContext::choose_command(const std::vector<std::string>& lines,
                                std::vector<std::string> remarks) {
  std::ranges::sort(remarks);
  remarks.erase(std::unique(remarks.begin(), remarks.end()), remarks.end());
  std::vector<LoggedCommand> commands;
  for (const std::string& line : lines) {
    for (LoggedCommand& command : commands_in(line)) commands.push_back(std::move(command));
    // In a document, a command of an earlier section need not be the one that made the table.
    if (line.starts_with("##") && !commands.empty()) commands = {{commands.back().program}};
  }
  if (commands.empty() && std::ranges::includes(remarks_with_command_, remarks)) return;
  remarks_with_command_ = std::move(remarks);
  const LoggedCommand mention =
      commands.empty() ? LoggedCommand{} : LoggedCommand{commands.back().program};
  std::erase_if(commands, [](auto& it) { return it == LoggedCommand{it.program}; });
  // Where a text has several commands, any of them may have made the table.
  const auto all_are = [&](auto is_so) { return std::ranges::all_of(commands, is_so); };
  const bool is_sole = all_are([&](auto& it) { return it == commands.back(); });
  const bool is_one_program = all_are([&](auto& it) { return it.program == mention.program; });
  command_ = !is_one_program                ? LoggedCommand{}
             : is_sole && !commands.empty() ? commands.back()
                                            : mention;
  has_several_commands_ = !is_sole || varies_in_loop(lines);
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

}  // namespace collscope::importers
