#include "schedule/verify/verifier.hpp"

#include <collscope/algorithm.hpp>

#include "schedule/verify/symbolic_memory.hpp"
#include "support.hpp"
#include "support/random.hpp"

namespace collscope {
namespace {

using Write = std::function<void(const Builder&)>;

std::string flaw_of(const Problem& problem, const Write& write, Claims claims = {}) {
  const Algorithm algorithm{.collective = problem.collective,
                            .name = "",
                            .summary = "",
                            .rounds = 0,
                            .bytes = 0,
                            .build = [&](const Builder& b, const Arguments&) { write(b); }};
  std::vector<Schedule> schedules;
  for (int rank = 0; rank < problem.ranks; ++rank) {
    schedules.push_back(build_schedule(algorithm, Arguments({}, {}), problem,
                                       Placement::blocked(problem.ranks, 1), rank));
  }
  return prove(problem, schedules, claims).flaw.value_or("none");
}

const Problem allreduce{.ranks = 2, .count = 8};
const Problem bcast{.collective = Collective::bcast, .ranks = 2, .count = 8};

void swap_and_reduce(const Builder& b, Range work) {
  b.step().send(b.rank() ^ 1, work).recv_reduce(b.rank() ^ 1, work);
}

TEST(Verifier, AcceptsARightScheduleUnlessItBreaksAClaim) {
  const Write write = [](const Builder& b) { swap_and_reduce(b, b.working_copy()); };
  EXPECT_EQ(flaw_of(allreduce, write), "none");
  EXPECT_THAT(flaw_of(allreduce, write, {.keeps_rank_order = true}),
              HasSubstr("rank 0, step 0: the reduction into output[0, 8) puts rank 1 on the left"));
  EXPECT_THAT(flaw_of(allreduce, write, {.same_bits = true}), HasSubstr("bits can differ"));
  EXPECT_THAT(flaw_of({.ranks = 2, .count = 8, .commutative = false}, write),
              HasSubstr("rank order"));
}

TEST(Verifier, NamesTheWaitCycleOfBlockingSends) {
  EXPECT_EQ(flaw_of(allreduce,
                    [](const Builder& b) {
                      b.step().send(b.rank() ^ 1, b.input());
                      b.step().recv(b.rank() ^ 1, b.output());
                    }),
            "deadlock in a wait cycle of 2: rank 0, step 0: send input[0, 8) to rank 1 -> "
            "rank 1, step 0: send input[0, 8) to rank 0");
}

TEST(Verifier, FindsUnmatchedAndMismatchedMessages) {
  EXPECT_EQ(flaw_of(bcast,
                    [](const Builder& b) {
                      if (b.rank() == 0) b.step().send(1, b.input());
                    }),
            "rank 0, step 0: send input[0, 8) to rank 1 is unmatched: rank 1 has finished");
  EXPECT_THAT(flaw_of(bcast,
                      [](const Builder& b) {
                        if (b.rank() == 0) b.step().send(1, b.input().slice(0, 7));
                        if (b.rank() == 1) b.step().recv(0, b.output());
                      }),
              HasSubstr("another length at rank 1, step 0"));
}

TEST(Verifier, FindsRaces) {
  EXPECT_THAT(flaw_of({.ranks = 2, .count = 8, .in_place = true},
                      [](const Builder& b) {
                        b.step()
                            .send(b.rank() ^ 1, b.input().slice(0, 5))
                            .recv(b.rank() ^ 1, b.output().slice(3, 5));
                      }),
              HasSubstr("rank 0, step 0: race between send output[0, 5)"));
  EXPECT_THAT(flaw_of(allreduce,
                      [](const Builder& b) { b.step().recv(1, b.output()).recv(1, b.output()); }),
              HasSubstr("race between recv"));
  EXPECT_THAT(flaw_of(allreduce,
                      [](const Builder& b) {
                        b.step().reduce(b.output().slice(0, 4), b.output().slice(1, 4),
                                        b.input().slice(0, 4));
                      }),
              HasSubstr("overwrites a part of its operand"));
}

TEST(Verifier, FindsBadAccesses) {
  EXPECT_EQ(flaw_of(allreduce, [](const Builder& b) { swap_and_reduce(b, b.output()); }),
            "rank 0, step 0: reads output[0, 8), which is uninitialised");
  EXPECT_THAT(flaw_of(allreduce, [](const Builder& b) { swap_and_reduce(b, b.input()); }),
              HasSubstr("writes to the input"));
  EXPECT_THAT(
      flaw_of(allreduce, [](const Builder& b) { b.step().recv(1, b.output().slice(1, 8)); }),
      HasSubstr("output[1, 9) is outside a buffer of 8"));
}

TEST(Verifier, FindsMissingDoubledAndMisplacedContributions) {
  EXPECT_EQ(flaw_of(allreduce, [](const Builder& b) { b.working_copy(); }),
            "rank 0, step 0: output[0, 8) starts with element 0 of rank 0 instead of element 0 of "
            "all ranks");
  EXPECT_THAT(flaw_of({.ranks = 4, .count = 8},
                      [](const Builder& b) {
                        const Range work = b.working_copy();
                        swap_and_reduce(b, work);
                        swap_and_reduce(b, work);
                      }),
              HasSubstr("counts rank 0 twice"));
  EXPECT_THAT(flaw_of({.collective = Collective::allgather, .ranks = 2, .count = 8},
                      [](const Builder& b) {
                        const Blocks out = b.blocks(b.output());
                        b.step()
                            .send(b.rank() ^ 1, b.input())
                            .recv(b.rank() ^ 1, out[1])
                            .copy(out[0], b.input());
                      }),
              HasSubstr("rank 1, step 0: output[0, 4) starts with element 0 of rank 1 instead of "
                        "element 0 of rank 0"));
}

TEST(Verifier, ABarrierMustHearFromEveryRank) {
  const Write one_round = [](const Builder& b) {
    b.step().signal(wrap(b.rank() + 1, b.size())).await(wrap(b.rank() - 1, b.size()));
  };
  EXPECT_EQ(flaw_of({Collective::barrier, 2}, one_round), "none");
  EXPECT_THAT(flaw_of({Collective::barrier, 3}, one_round), HasSubstr("leave before rank 1"));
}

TEST(SymbolicMemory, AgreesWithAPlainArray) {
  constexpr Count size = 24;
  SymbolicMemory memory;
  std::vector<std::pair<ExpressionId, Count>> plain;
  for (Count i = 0; i < size; ++i) plain.emplace_back(undefined, i);
  for (std::uint64_t turn = 0; turn < 2000; ++turn) {
    const auto draw = [&](int key, Count bound) {
      return static_cast<Count>(support::below(support::mix(turn, key), bound));
    };
    const Count offset = draw(0, size);
    const Content content{1 + draw(1, size - offset), offset + draw(2, 2),
                          static_cast<ExpressionId>(draw(3, 2))};
    memory.write(offset, content);
    for (Count i = 0; i < content.count; ++i) {
      plain[offset + i] = {content.expression, content.item + i};
    }

    std::vector<Content> runs;
    memory.read(0, size, runs);
    std::vector<std::pair<ExpressionId, Count>> seen;
    for (const Content& run : runs) {
      for (Count i = 0; i < run.count; ++i) seen.emplace_back(run.expression, run.item + i);
    }
    ASSERT_EQ(seen, plain) << turn;
  }
}

}  // namespace
}  // namespace collscope
