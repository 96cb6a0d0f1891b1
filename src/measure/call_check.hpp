// Checks each call of the timing loop once the clock has stopped, and changes the input for the
// next. Both come before any further communication, which would let an unfinished transfer finish.
#pragma once

#include "measure/short_check.hpp"
#include "measure/team.hpp"
#include "measure/workspace.hpp"

namespace collscope::measure {

class CallCheck {
 public:
  enum class Kind : std::uint8_t {
    /// For timed calls. Only the stamps of the input change, so that it stays in the caches.
    repeated,
    /// Like `repeated`, with an untimed priming call before each sample but the first. Reading a
    /// long result and writing the stamps move cache lines between cores, and that call moves them
    /// back. So only the stamps of its result are read, and only the leads change after it.
    primed,
    /// Like `repeated`, but all of the input is written again, so that no other core still has it.
    rewritten,
    /// For one call. Everything is looked at, and then the input is overwritten.
    once,
    /// For one call. The input is overwritten first, to catch a send that is still reading it.
    overwrite_first,
  };

  /// Arms the workspace with the data of `seed`. It does not communicate.
  CallCheck(Team& team, const Workspace& workspace, Prepared& prepared, std::uint64_t seed,
            Kind kind);

  /// Whether `primed` can and need be used for a call. The answer is the same on every rank.
  static bool needs_priming(const Call& call);

  /// Makes the priming call, if the kind has one. Collective. Throws if the call fails.
  void before_later_sample();
  /// Follows each sample of `calls` calls. After the last of a block it also looks at the input,
  /// the gaps and the guards. Collective.
  void after_sample(int calls, bool is_last);
  /// Follows a call that has failed on this rank, be it a sample's or a priming call.
  void after_failure();

  /// This rank's first fault.
  std::optional<std::string> fault() const;

 private:
  void arm();
  template <class Action>
  void touch_buffers(Action action);
  bool loses_input() const;
  bool renews_all_input() const { return kind_ == Kind::rewritten || loses_input(); }
  void inspect(int calls, bool is_last);
  void change_input();
  Expectation expect() const;

  Team& team_;
  const Workspace& workspace_;
  Prepared& prepared_;
  Split::Seat seat_;
  std::uint64_t seed_;
  Kind kind_;
  bool is_simulated_;
  bool is_one_sided_;
  std::optional<Expectation> expected_;
  std::optional<ShortCheck> short_;
  std::optional<std::string> fault_;
};

}  // namespace collscope::measure
