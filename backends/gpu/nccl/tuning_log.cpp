#include "gpu/nccl/tuning_log.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include <fmt/format.h>

#include "support/text.hpp"

namespace collscope::gpu {
namespace {

// NCCL spells one name as `CollNetDirect` and as `COLLNET_DIRECT`.
std::string without_underscores(std::string_view name) {
  std::string bare = support::to_lower(name);
  std::erase(bare, '_');
  return bare;
}

// Our spelling of a name or, before NCCL 2.24, of a number. An unknown name stays.
template <class Names>
std::string our_name(const std::string& word, const Names& names) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (word == std::to_string(i) || without_underscores(word) == without_underscores(names[i])) {
      return names[i];
    }
  }
  return support::to_lower(word);
}

// Empty if the line lacks the label.
std::string word_after(const std::string& line, std::string_view label) {
  const auto at = line.find(label);
  return at == std::string::npos ? "" : support::split(line.substr(at + label.size()), ' ').front();
}

std::string choice_in_line(const std::string& line) {
  if (line.find(" Bytes -> ") == std::string::npos) return "";
  if (const std::string kernel = word_after(line, "-> Kernel "); !kernel.empty()) {
    return "nccl/symmetric+" + support::to_lower(kernel.substr(kernel.find('_') + 1));
  }
  if (line.find("[Copy Engine]") != std::string::npos || line.find(" CE]") != std::string::npos) {
    return "nccl/copy_engine";
  }
  const std::string algorithm = word_after(line, "-> Algo ");
  if (algorithm.empty()) return "";
  std::string choice = fmt::format("nccl/{}+{}", our_name(algorithm, nccl_algorithms),
                                   our_name(word_after(line, " proto "), nccl_protocols));
  const std::string span = word_after(line, "{Lo..Hi}={");
  if (const auto dots = span.find(".."); dots != std::string::npos) {
    choice += fmt::format(":channels={}", std::stoi(span.substr(dots + 2)) - std::stoi(span) + 1);
  }
  return choice;
}

}  // namespace

// The table comes in blocks. Each has a line of algorithms, a line of protocols, and for each
// collective a line of `latency/bandwidth` cells, with the three protocols of each algorithm in
// turn.
UsableChoices parse_tuning_table(const std::string& text) {
  const std::map<std::string, Collective> rows{{"Broadcast", Collective::bcast},
                                               {"Reduce", Collective::reduce},
                                               {"AllGather", Collective::allgather},
                                               {"ReduceScatter", Collective::reduce_scatter},
                                               {"AllReduce", Collective::allreduce}};
  UsableChoices usable;
  std::vector<std::string> algorithms;
  for (const std::string& line : support::split(text, '\n')) {
    const std::vector<std::string> cells = support::split(line, '|');
    const std::string label = cells[0].substr(cells[0].rfind(' ') + 1);
    if (label == "Algorithm") algorithms.assign(cells.begin() + 1, cells.end());
    if (!rows.contains(label)) continue;
    for (std::size_t i = 0; i + 1 < cells.size(); ++i) {
      const std::size_t algorithm = i / nccl_protocols.size();
      const auto slash = cells[i + 1].find('/');
      if (slash == std::string::npos || algorithm >= algorithms.size()) break;
      if (std::strtod(cells[i + 1].c_str() + slash + 1, nullptr) <= 0) continue;
      usable[rows.at(label)].insert({our_name(algorithms[algorithm], nccl_algorithms),
                                     nccl_protocols.at(i % nccl_protocols.size())});
    }
  }
  return usable;
}

std::string parse_logged_choice(const std::string& text) {
  std::string last;
  for (const std::string& line : support::split(text, '\n')) {
    if (std::string choice = choice_in_line(line); !choice.empty()) last = std::move(choice);
  }
  return last;
}

TuningLog::TuningLog() : is_wanted_by_user_(std::getenv("NCCL_DEBUG") != nullptr) {
  setenv("NCCL_DEBUG", "INFO", 1);
  setenv("NCCL_DEBUG_SUBSYS", "TUNING", 1);
  setenv("NCCL_DEBUG_FILE", file_.path().c_str(), 1);
}

TuningLog::~TuningLog() {
  if (!is_wanted_by_user_) return;
  try {
    std::fputs(support::read_file(file_.path()).value_or("").c_str(), stderr);
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
  }
}

std::string TuningLog::take() {
  std::string text = support::read_file(file_.path(), taken_bytes_).value_or("");
  taken_bytes_ += std::ssize(text);
  return text;
}

}  // namespace collscope::gpu
