#include "formats/traces/nccl_processes.hpp"

#include <algorithm>
#include <numeric>

#include <collscope/error.hpp>

namespace collscope::traces {

int NcclProcesses::add(const NcclOrigin& origin, std::string_view comm, Count line) {
  std::string key(origin.host);
  (key += ':') += origin.pid;
  const auto [entry, is_new] = numbers_.try_emplace(std::move(key), spellings_.size());
  if (is_new) spellings_.push_back({std::string(origin.host), std::string(origin.pid), line == 1});
  if (spellings_.size() > 1 << 16)
    throw InputError("the log names over 65,536 processes, the limit; keep one node's lines");
  Spelling& spelling = spellings_[entry->second];
  ++spelling.lines;
  if (!spelling.comms.contains(comm)) spelling.comms.emplace(comm);
  return entry->second;
}

// Containers give the same pid to a process on each host, and `gpu1` may stand beside `biggpu1`. A
// communicator's address tells those apart.
bool NcclProcesses::may_be_same(const Spelling& doubtful, const Spelling& known) {
  const auto shares_comm = [&] {
    return std::ranges::any_of(doubtful.comms,
                               [&](const std::string& it) { return known.comms.contains(it); });
  };
  if (doubtful.pid.empty()) return shares_comm();
  return (doubtful.host.ends_with(known.host) || known.host.ends_with(doubtful.host)) &&
         (doubtful.lines == 1 || (2 * doubtful.lines < known.lines && shares_comm()));
}

std::vector<int> NcclProcesses::resolve() const {
  // A true spelling is the commonest. Among rare ones it is the shortest, unless that opens the log
  // and so may be torn.
  std::vector<int> order(spellings_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int i) {
    const Spelling& it = spellings_[i];
    return std::tuple(it.pid.empty(), -it.lines, it.opens_log, it.host.size());
  });
  std::vector<int> truth(spellings_.size());
  std::map<std::string, std::vector<int>> by_pid;
  for (const int i : order) {
    const Spelling& spelling = spellings_[i];
    std::vector<int> matches;
    std::ranges::copy_if(by_pid[spelling.pid], std::back_inserter(matches),
                         [&](int known) { return may_be_same(spelling, spellings_[known]); });
    const bool is_new = matches.empty() && (!spelling.pid.empty() || by_pid[""].empty());
    truth[i] = is_new ? i : matches.size() == 1 ? matches[0] : -1;
    if (!is_new) continue;
    // A line without a pid may be of any process.
    by_pid[spelling.pid].push_back(i);
    if (!spelling.pid.empty()) by_pid[""].push_back(i);
  }
  return truth;
}

std::string NcclProcesses::name_of(int spelling) const {
  const Spelling& it = spellings_[spelling];
  return it.pid.empty() ? "" : it.host + ":" + it.pid;
}

}  // namespace collscope::traces
