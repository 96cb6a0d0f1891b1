// Back-to-back calls of shm/* in a seeded random order, with nothing in between that would line the
// ranks up. Each call has new data, and its buffers are checked and rewritten as soon as it
// returns.
#pragma once

#include <sched.h>
#include <unistd.h>

#include <functional>

#include <fmt/format.h>

#include "measure/workspace.hpp"
#include "model/shm_names.hpp"
#include "shm/node_call.hpp"
#include "support/random.hpp"

namespace collscope {

class ShmStress {
 public:
  /// Collective. Gives null for a case that cannot be served.
  using Prepare = std::function<std::unique_ptr<Prepared>(const Case&)>;

  ShmStress(int rank, int ranks, bool has_split_calls, const Prepare& prepare)
      : rank_(rank), ranks_(ranks), has_split_calls_(has_split_calls) {
    for (const Catalogue::Entry& entry : shm_entries()) {
      for (std::size_t kind = 0; kind < longest_bytes.size(); ++kind) {
        for (int variant = 0; variant < 3; ++variant) add(entry, kind, prepare);
      }
    }
  }

  /// Describes this rank's first fault. It goes on to the end, or the others would wait for it.
  std::optional<std::string> run(std::int64_t calls) {
    std::optional<std::string> fault;
    for (std::int64_t call = 0; call < calls; ++call) {
      const std::uint64_t draw = support::below(next(), 1000);
      std::vector<Subject>& pool = subjects_.at(draw < 700   ? 0
                                                : draw < 970 ? 1
                                                : draw < 998 ? 2
                                                             : 3);
      const Subject& subject = pool[support::below(next(), pool.size())];
      const measure::Expectation data =
          subject.workspace->expect(measure::ExactData(subject.which.call, next()));
      subject.workspace->arm(data);
      dawdle(support::mix(call, rank_));
      subject.prepared->run(subject.workspace->buffers());
      const std::optional<std::string> found = subject.workspace->find_fault(data);
      if (found && !fault) {
        fault = fmt::format("call {}, {}, {}: {}", call, subject.which.algorithm,
                            describe(subject.which.call), *found);
      }
    }
    return fault;
  }

 private:
  // Around the header's room, within a cell, several cells, and more than the ring.
  static constexpr std::array<Count, 4> longest_bytes{128, 2 << 10, 40 << 10, 1400 << 10};

  struct Subject {
    Case which;
    std::unique_ptr<Prepared> prepared;
    std::unique_ptr<measure::Workspace> workspace;
  };

  std::uint64_t next() { return support::mix(ranks_, draws_++); }

  void add(const Catalogue::Entry& entry, std::size_t kind, const Prepare& prepare) {
    Case which{{.collective = entry.collective, .ranks = ranks_}, entry.name};
    Call& call = which.call;
    call.datatype = fixed_width_datatypes.at(support::below(next(), fixed_width_datatypes.size()));
    if (reduces(call.collective)) call.op = all_ops.at(support::below(next(), 4));
    if (has_root(call.collective)) call.root = static_cast<int>(support::below(next(), ranks_));
    call.in_place = has_in_place_form(call.collective) && support::below(next(), 3) == 0;
    call.count = static_cast<Count>(support::below(next(), longest_bytes.at(kind))) /
                 size_bytes(call.datatype);
    if (has_equal_blocks(call.collective)) call.count = (call.count + ranks_ - 1) / ranks_ * ranks_;
    if (call.collective == Collective::barrier) call.count = 0;
    if (has_block_counts(call.collective)) {
      call.pattern = {static_cast<CountPattern::Kind>(support::below(next(), 4))};
      if (!call.problem().rotates_blocks && call.collective == Collective::alltoallv)
        call.in_place = false;
    }
    if (has_split_calls_ && support::below(next(), 4) == 0) {
      call.mode = Mode::nonblocking;
      if (shm::refuse_on_node(call, shm_choice_of(entry.name))) call.mode = Mode::blocking;
    }
    for (const Parameter& parameter : entry.parameters) {
      if (support::below(next(), 2) == 0) continue;
      const Count most =
          parameter.name == "fan" ? 5 : std::min(longest_bytes.at(kind) / 2, parameter.most);
      which.algorithm +=
          fmt::format(":{}={}", parameter.name, most / 5 + support::below(next(), most - most / 5));
    }
    if (shm::refuse_on_node(call, shm_choice_of(which.algorithm))) return;
    std::unique_ptr<Prepared> prepared = prepare(which);
    if (!prepared) return;
    auto workspace = std::make_unique<measure::Workspace>(call, rank_, prepared->scratch_bytes());
    subjects_.at(kind).push_back({which, std::move(prepared), std::move(workspace)});
  }

  // A long sleep lets the others run a whole ring ahead, where the collectives allow it.
  static void dawdle(std::uint64_t hash) {
    const std::uint64_t draw = support::below(hash, 20000);
    if (draw == 0) usleep(1000);
    if (draw < 200) sched_yield();
    for (std::uint64_t spin = 0; draw < 2000 && spin < draw; ++spin) asm volatile("");
  }

  int rank_;
  int ranks_;
  bool has_split_calls_;
  std::uint64_t draws_ = 0;
  std::array<std::vector<Subject>, longest_bytes.size()> subjects_;
};

}  // namespace collscope
