// Untimed calls whose only purpose is to be checked.
#pragma once

#include "measure/team.hpp"
#include "measure/workspace.hpp"
#include "model/outcome.hpp"

namespace collscope::measure {

struct CheckedCall {
  /// `ok`, `wrong`, `error` or `timeout`.
  Status status = Status::ok;
  std::string reason{};
  std::int64_t time_ns = 0;
};

/// Calls on the data of `seed`, with each result checked on every rank. Collective. The time is
/// that of the very first call. A barrier has no data; it is checked by holding one rank back,
/// which must hold back all the others.
CheckedCall check_first_calls(Team& team, Prepared& prepared, const Workspace& workspace,
                              std::uint64_t seed);

/// In a batch each call overwrites the result of the one before, so only the last can be checked.
struct BatchedCalls {
  std::int64_t count = 0;
  /// The implementation writes into other ranks' memory without asking whether they are ready.
  bool needs_barriers = false;
};

/// The checks that follow the timing. They include a series like the batches, with a check after
/// each call. Collective.
CheckedCall check_last_calls(Team& team, Prepared& prepared, const Workspace& workspace,
                             std::uint64_t seed, BatchedCalls batched);

/// Makes one call, and looks at all of its result, its input and the guards. Collective.
CheckedCall check_one_call(Team& team, Prepared& prepared, const Workspace& workspace,
                           std::uint64_t seed);

}  // namespace collscope::measure
