#include "topology/slurm_conf.hpp"

#include <algorithm>
#include <array>
#include <sstream>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "support/text.hpp"

namespace collscope::topology {
namespace {

constexpr std::array naming_keys{"switchname", "blockname", "ringname", "torusname"};

// SLURM allows spaces around `=`, and a continued line leaves one after a comma.
std::vector<std::string> words_of(const std::string& line) {
  std::vector<std::string> words;
  std::istringstream stream(line);
  for (std::string word; stream >> word;) {
    std::erase(word, '"');
    const bool is_value = word.find('=') == word.npos;
    const bool continues =
        !words.empty() && (word.starts_with('=') || (is_value && (words.back().ends_with('=') ||
                                                                  words.back().ends_with(','))));
    if (!continues) words.emplace_back();
    words.back() += word;
  }
  return words;
}

// By key in lower case. What stands before the first key is a prefix, such as that of pdsh.
std::map<std::string, std::string> values_of(const std::string& line) {
  std::map<std::string, std::string> values;
  for (const std::string& word : words_of(line)) {
    const auto equals = word.find('=');
    if (equals == word.npos && values.empty()) continue;
    if (equals == word.npos) {
      throw InputError(fmt::format(
          "\"{}\" belongs to no key; join the names of a list with commas, or put # before a "
          "comment",
          word));
    }
    const std::string value = word.substr(equals + 1);
    if (value.find('=') != value.npos) {
      throw InputError(fmt::format("\"{}\" has two keys; put a space between them", word));
    }
    if (!values.emplace(support::to_lower(word.substr(0, equals)), value == "(null)" ? "" : value)
             .second) {
      throw InputError(fmt::format("{} is given twice; keep one, or start a new line",
                                   word.substr(0, equals + 1)));
    }
  }
  return values;
}

bool is_known_key(const std::string& key) {
  return support::glob_matches("@(nodes|switches|linkspeed|level|@(block|ring)@(index|size))", key,
                               true);
}

}  // namespace

bool is_slurm_conf_line(const std::string& line) {
  if (line.find('=') == line.npos) return false;
  return std::ranges::any_of(words_of(support::to_lower(line)), [](const std::string& word) {
    return std::ranges::count(naming_keys, word.substr(0, word.find('='))) > 0;
  });
}

void SlurmConfReader::read(const std::string& line, const std::string& place) {
  account_.see();
  const Values values = values_of(line);
  const auto* kind =
      std::ranges::find_if(naming_keys, [&](const char* key) { return values.contains(key); });
  if (kind == naming_keys.end()) return read_other(values, line, place);
  if (kind_.empty()) kind_ = *kind;
  if (kind_ != *kind) {
    throw InputError(fmt::format(
        "it has {}= after {}=, and SLURM reads only one kind; keep the lines of that one", *kind,
        kind_));
  }
  if (kind_ == "torusname") {
    throw InputError("it does not give the nodes' coordinates; give --topology the topology.yaml");
  }
  read_entry(values, place);
  account_.use();
}

void SlurmConfReader::read_entry(Values values, const std::string& place) {
  const std::string name = values.extract(kind_).mapped();
  if (name.empty()) throw InputError(fmt::format("{}= has no name; add it", kind_));
  for (const auto& [key, value] : values) {
    if (is_known_key(key)) continue;
    throw InputError(fmt::format("{} has the unknown key {}=; {}", name, key,
                                 support::suggest(key, {"Nodes", "Switches", "LinkSpeed"})));
  }
  if (kind_ == "ringname") return topology_.add_ring(name, values["nodes"]);
  // scontrol gives each switch a level, and also lists the hosts of those above the leaves.
  if (values.contains("level") && !values["switches"].empty()) values.erase("nodes");
  topology_.add_switch(name, values["nodes"], values["switches"], place);
}

void SlurmConfReader::read_other(const Values& values, const std::string& line,
                                 const std::string& place) {
  if (values.contains("aggregatedblock")) return account_.leave_out(larger_blocks, place);
  if (values.contains("nodes") || values.contains("switches")) {
    throw InputError(
        "it has no SwitchName=, BlockName= or RingName=; check the spelling, or end the line "
        "before it with \\");
  }
  if (support::glob_matches("include[ \t]*", support::to_lower(line))) {
    throw InputError("Include is not followed; put that file's lines in its place");
  }
  const auto sizes = values.find("blocksizes");
  if (sizes == values.end()) return account_.leave_out("no switch, block or ring is named", place);
  sizes->second.find(',') == line.npos ? account_.use() : account_.leave_out(larger_blocks, place);
}

}  // namespace collscope::topology
