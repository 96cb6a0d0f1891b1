// Checks each call of the timing loop once the clock has stopped, and changes the input for the
// next. Both come before any further communication, which would let an unfinished transfer finish.
#pragma once

#include "measure/team.hpp"
#include "measure/workspace.hpp"

namespace collscope {

class CallCheck {
 public:
  enum class Kind : std::uint8_t {
    /// For timed calls. Only the stamps of the input change, so that it stays in the caches.
    repeated,
    /// For one call. Everything is looked at, and then the input is overwritten.
    once,
    /// For one call. The input is overwritten first, to catch a send that is still reading it.
    overwrite_first,
  };

  /// Arms the workspace with the data of `seed`. It does not communicate.
  CallCheck(Team& team, const Workspace& workspace, const Prepared& prepared, std::uint64_t seed,
            Kind kind);

  /// Follows each sample of `calls` calls. After the last of a block it also looks at the input,
  /// the gaps and the guards. Collective.
  void after_sample(int calls, bool is_last);
  /// Takes the place of `after_sample` on a rank where a call has failed.
  void after_failure();

  /// This rank's first fault.
  const std::optional<std::string>& fault() const { return fault_; }

 private:
  void arm();
  void inspect(int calls, bool is_last);
  void change_input();
  Expectation expect() const;

  Team& team_;
  const Workspace& workspace_;
  Split::Seat seat_;
  Count output_shift_;
  std::uint64_t seed_;
  Kind kind_;
  bool is_simulated_;
  bool is_one_sided_;
  std::optional<Expectation> expected_;
  std::optional<std::string> fault_;
};

}  // namespace collscope
