// Which process wrote each of NCCL's lines. Other output without a line end runs into the host's
// name, and a torn line has lost its start, so one process may appear under several names.
#pragma once

#include <map>
#include <set>
#include <string>

#include "formats/traces/nccl_line.hpp"

namespace collscope::traces {

class NcclProcesses {
 public:
  /// Returns the number of this spelling of a process. Throws InputError beyond 2^16 of them.
  int add(const NcclOrigin& origin, std::string_view comm, Count line);
  /// For each spelling, the number of the process's true one; -1 if that could be several.
  std::vector<int> resolve() const;
  /// `host:pid`, or empty if the lines do not say.
  std::string name_of(int spelling) const;

 private:
  struct Spelling {
    std::string host;
    std::string pid;
    bool opens_log;
    Count lines = 0;
    std::set<std::string, std::less<>> comms{};
  };

  static bool may_be_same(const Spelling& doubtful, const Spelling& known);

  std::map<std::string, int> numbers_;
  std::vector<Spelling> spellings_;
};

}  // namespace collscope::traces
