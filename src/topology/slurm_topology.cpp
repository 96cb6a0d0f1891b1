#include "topology/slurm_topology.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <collscope/error.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/host_list.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::topology {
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

std::vector<std::string> SlurmTopology::expand(const std::string& list) {
  std::vector<std::string> names = support::expand_host_list(list);
  if ((names_ += std::ssize(names)) > 4 * support::max_ranks) {
    throw InputError("it names more than 2^22 hosts and switches, the limit");
  }
  return names;
}

void SlurmTopology::add_switch(const std::string& name, const std::string& hosts,
                               const std::string& children, const std::string& place) {
  if (!hosts.empty() && !children.empty()) {
    throw InputError(fmt::format(
        "switch {} has both nodes and switches, which SLURM does not allow; give the nodes a leaf",
        name));
  }
  if (!position_.emplace(name, switches_.size()).second) {
    throw InputError(fmt::format("{} appears twice; keep one", name));
  }
  switches_.push_back({name, place, expand(hosts), expand(children)});
}

void SlurmTopology::add_ring(const std::string& name, const std::string& hosts) {
  const std::vector<int> sides{static_cast<int>(support::expand_host_list(hosts).size())};
  add_torus(name, sides);
  add_region(name, {0}, sides, hosts);
}

void SlurmTopology::add_torus(const std::string& name, const std::vector<int>& sides) {
  if (!topology_.sides_of_torus.emplace(name, sides).second) {
    throw InputError(fmt::format("{} appears twice; keep one", name));
  }
  std::int64_t cells = 1;
  for (const int side : sides) {
    if ((cells *= side) > support::max_ranks)
      throw InputError("it has more than 2^20 places, the limit");
  }
}

void SlurmTopology::add_region(const std::string& torus, const std::vector<int>& corner,
                               const std::vector<int>& sides, const std::string& hosts) {
  const std::vector<int>& whole = topology_.sides_of_torus.at(torus);
  std::int64_t cells = 1;
  for (std::size_t d = 0; d < sides.size(); ++d) {
    if (corner[d] + sides[d] > whole[d]) {
      throw InputError(fmt::format("the region reaches outside {}; check its anchor", torus));
    }
    cells *= sides[d];
  }
  const std::vector<std::string> names = expand(hosts);
  if (std::ssize(names) != cells) {
    throw InputError(fmt::format("dims of {} need {}, and there are {}; correct one of the two",
                                 fmt::join(sides, "x"), support::plural(cells, "node"),
                                 names.size()));
  }
  for (int i = 0; i < cells; ++i) {
    Path path;
    for (int d = 0, rest = i; d < std::ssize(sides); rest /= sides[d++]) {
      path.push_back(std::to_string(corner[d] + rest % sides[d]));
    }
    if (!taken_.emplace(torus, path).second) {
      throw InputError(fmt::format("two regions of {} overlap; check their anchors", torus));
    }
    if (!topology_.paths.emplace(names[i], std::move(path)).second) {
      throw InputError(fmt::format("{} is in two places; keep one", names[i]));
    }
    topology_.torus_of_host[names[i]] = torus;
  }
}

void SlurmTopology::assign_levels() {
  for (const Switch& entry : switches_) {
    for (const std::string& child : entry.children) {
      if (position_.contains(child)) continue;
      throw InputError(
          fmt::format("{}: switch {} is used but not described; add it", entry.place, child));
    }
  }
  for (int level = 0; std::ranges::count(switches_, -1, &Switch::level) > 0; ++level) {
    const auto is_below = [&](const std::string& child) {
      const int own = switches_[position_.at(child)].level;
      return own >= 0 && own < level;
    };
    for (Switch& entry : switches_) {
      if (entry.level < 0 && std::ranges::all_of(entry.children, is_below)) entry.level = level;
    }
    if (std::ranges::count(switches_, level, &Switch::level) == 0) {
      const Switch& stuck = *std::ranges::find(switches_, -1, &Switch::level);
      throw InputError(fmt::format(
          "{}: switch {} lies above itself, or above one that does; check the switches below it",
          stuck.place, stuck.name));
    }
  }
}

std::map<std::string, std::size_t> SlurmTopology::first_leaves() {
  std::map<std::string, std::size_t> leaf_of;
  bool has_noted = false;
  for (std::size_t i = 0; i < switches_.size(); ++i) {
    for (const std::string& host : switches_[i].hosts) {
      const std::size_t first = leaf_of.try_emplace(host, i).first->second;
      if (first == i || std::exchange(has_noted, true)) continue;
      topology_.notes.push_back(
          fmt::format("leaves that share a host count as one, such as {} and {}, which share {}",
                      switches_[first].name, switches_[i].name, host));
    }
  }
  return leaf_of;
}

Topology SlurmTopology::finish(const std::string& source, const support::Account& account) {
  assign_levels();
  topology_.source = source;
  if (account.left_out() > 0) topology_.notes = account.lines();
  const std::map<std::string, std::size_t> leaf_of = first_leaves();
  DisjointSets reach(switches_.size());
  for (std::size_t i = 0; i < switches_.size(); ++i) {
    for (const std::string& host : switches_[i].hosts) reach.join(leaf_of.at(host), i);
  }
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
      Path& path = topology_.paths[host];
      path.insert(path.begin(), highest[reach.root(leaf)]->name);
    }
  }
  return std::move(topology_);
}

}  // namespace collscope::topology
