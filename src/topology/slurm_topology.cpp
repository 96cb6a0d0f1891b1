#include "topology/slurm_topology.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <sstream>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "core/host_list.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace collscope {
namespace {

class DisjointSets {
 public:
  explicit DisjointSets(std::size_t size) : parent_(size) {
    std::iota(parent_.begin(), parent_.end(), 0);
  }
  std::size_t root(std::size_t member) {
    while (parent_[member] != member) member = parent_[member] = parent_[parent_[member]];
    return member;
  }
  void join(std::size_t a, std::size_t b) { parent_[root(b)] = root(a); }

 private:
  std::vector<std::size_t> parent_;
};

}  // namespace

void SlurmTopologyReader::read(const std::string& line) {
  std::map<std::string, std::string> values;
  std::istringstream words(line);
  for (std::string word; words >> word;) {
    std::erase(word, '"');
    const auto equals = word.find('=');
    if (equals != word.npos) values[to_lower(word.substr(0, equals))] = word.substr(equals + 1);
  }
  const std::string name = values["switchname"] + values["blockname"];
  if (name.empty()) return;
  if (!values.contains("nodes") && !values.contains("switches")) {
    throw InputError(
        fmt::format("{} has neither Nodes= nor Switches=; check their spelling", name));
  }
  Switch entry{name, {}, expand_host_list(values["switches"])};
  // scontrol also lists the hosts of the switches above the leaves.
  if (entry.children.empty() && values["nodes"] != "(null)") {
    entry.hosts = expand_host_list(values["nodes"]);
  }
  if (!position_.emplace(name, switches_.size()).second) {
    throw InputError(fmt::format("switch {} appears twice; keep one", name));
  }
  if ((names_ += std::ssize(entry.hosts) + std::ssize(entry.children)) > 4 * max_ranks) {
    throw InputError("it names more than 2^22 hosts and switches, the limit");
  }
  switches_.push_back(std::move(entry));
}

void SlurmTopologyReader::assign_levels(const std::string& source) {
  for (int level = 0; std::ranges::count(switches_, -1, &Switch::level) > 0; ++level) {
    const auto is_below = [&](const std::string& child) {
      if (!position_.contains(child)) {
        throw InputError(
            fmt::format("{}: switch {} is used but not described; add it", source, child));
      }
      const int own = switches_[position_.at(child)].level;
      return own >= 0 && own < level;
    };
    for (Switch& entry : switches_) {
      if (entry.level < 0 && std::ranges::all_of(entry.children, is_below)) entry.level = level;
    }
    if (std::ranges::count(switches_, level, &Switch::level) == 0) {
      throw InputError(fmt::format("{}: switch {} lies above itself; check its Switches=", source,
                                   std::ranges::find(switches_, -1, &Switch::level)->name));
    }
  }
}

Topology SlurmTopologyReader::finish(const std::string& source) {
  assign_levels(source);
  DisjointSets reach(switches_.size());
  std::map<std::string, std::size_t> leaf_of;
  for (std::size_t i = 0; i < switches_.size(); ++i) {
    for (const std::string& host : switches_[i].hosts) {
      reach.join(leaf_of.try_emplace(host, i).first->second, i);
    }
  }
  Topology topology{source};
  std::size_t domains_below = 0;
  for (int level = 0; std::ranges::count(switches_, level, &Switch::level) > 0; ++level) {
    for (std::size_t i = 0; i < switches_.size(); ++i) {
      if (switches_[i].level != level) continue;
      for (const std::string& child : switches_[i].children) reach.join(i, position_.at(child));
    }
    // A domain is named after the first of its highest switches.
    std::map<std::size_t, const Switch*> highest;
    for (std::size_t i = 0; i < switches_.size(); ++i) {
      const Switch*& known = highest[reach.root(i)];
      if (known == nullptr || switches_[i].level > known->level) known = &switches_[i];
    }
    std::set<std::size_t> domains;
    for (const auto& [host, leaf] : leaf_of) domains.insert(reach.root(leaf));
    if (level > 0 && (domains.size() == 1 || domains.size() == domains_below)) continue;
    domains_below = domains.size();
    for (const auto& [host, leaf] : leaf_of) {
      Path& path = topology.paths[host];
      path.insert(path.begin(), highest[reach.root(leaf)]->name);
    }
  }
  return topology;
}

}  // namespace collscope
