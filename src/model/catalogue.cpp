#include "model/catalogue.hpp"

#include <algorithm>
#include <utility>

#include "model/algorithm_name.hpp"

namespace collscope {

// Three values can be added in too few ways to tell algorithms apart.
bool shows_sum_order(const Call& call) {
  return (call.collective == Collective::allreduce || call.collective == Collective::reduce) &&
         (call.datatype == Datatype::float32 || call.datatype == Datatype::float64) &&
         call.op == Op::sum && call.ranks >= 4 && call.count > 0 && call.memory == Memory::host &&
         call.split == Split{};
}

bool can_observe(LibraryFamily family, const Call& call) {
  if (call.ranks == 1 || !is_mpi_collective(call.collective) || call.mode == Mode::persistent) {
    return false;
  }
  if (family == LibraryFamily::openmpi || family == LibraryFamily::mpich) return true;
  return (family == LibraryFamily::intelmpi || family == LibraryFamily::craympich) &&
         call.mode == Mode::blocking && shows_sum_order(call);
}

std::optional<std::string> Catalogue::Entry::refuses(const Call& call, int call_nodes) const {
  if (call.mode == Mode::persistent) {
    return "the library's algorithms cannot be forced for persistent calls";
  }
  if (call.mode == Mode::blocking && !is_blocking) {
    return "the library has it only for nonblocking calls; add --modes nonblocking";
  }
  if (call.mode == Mode::nonblocking && !is_nonblocking) {
    return "the library has it only for blocking calls";
  }
  if (nodes == Nodes::one && call_nodes > 1) return "it works only within one node";
  if (nodes == Nodes::several && (call_nodes == 1 || call_nodes >= call.ranks)) {
    return "it needs several nodes, with more than one rank on each";
  }
  if (call.ranks < least_ranks) {
    return "it needs at least " + std::to_string(least_ranks) + " ranks";
  }
  return std::nullopt;
}

void Catalogue::add_nonblocking(Entry entry) {
  auto known = std::ranges::find_if(entries, [&](const Entry& it) {
    return it.collective == entry.collective && it.name == entry.name;
  });
  std::vector<std::string> environment = std::exchange(entry.environment, {});
  if (known == entries.end()) {
    entry.is_blocking = false;
    known = entries.insert(known, std::move(entry));
  }
  known->is_nonblocking = true;
  known->nonblocking_environment = std::move(environment);
}

const Catalogue::Entry* Catalogue::find(Collective collective, std::string_view name) const {
  const std::string base = without_parameters(name);
  const auto found = std::ranges::find_if(entries, [&](const Entry& entry) {
    return entry.collective == collective && entry.name == base;
  });
  return found == entries.end() ? nullptr : &*found;
}

bool Catalogue::varies_within_launch(const std::string& setting) const {
  const auto variable = variables.find(setting);
  return variable != variables.end() && variable->second.scope != Scope::process;
}

}  // namespace collscope
