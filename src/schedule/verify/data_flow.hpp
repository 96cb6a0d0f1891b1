// What every element of every rank holds while schedules run, and whether it ends up right.
#pragma once

#include <array>
#include <stdexcept>

#include <collscope/problem.hpp>
#include <collscope/schedule.hpp>

#include "schedule/verify/expressions.hpp"
#include "schedule/verify/verifier.hpp"

namespace collscope {

/// Ends a proof. The verifier adds the rank and step to the message.
class Flaw : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class DataFlow {
 public:
  DataFlow(const Problem& problem, Claims claims);

  // These throw Flaw.
  void require_defined(int rank, const Range& range);
  void transfer(int sender, const Range& from, int receiver, const Range& to);
  void reduce(int rank, const Operation& operation);

  struct WrongOutput {
    Range range;
    std::string reason;
  };
  std::optional<WrongOutput> check_output(int rank);

 private:
  SymbolicMemory& memory(int rank, Buffer buffer);
  void read(int rank, const Range& range, std::vector<Content>& into);
  ExpressionId combine(const Content& left, const Content& right, Count count);
  void note_result(const Content& result);
  std::vector<Content> expected_output(int rank) const;
  std::optional<WrongOutput> check_prefix(int rank, const Range& output) const;
  std::string describe(const Content& content) const;

  const Problem& problem_;
  Claims claims_;
  Blocks blocks_;
  // The item with which each rank's input starts and, for a matrix of counts, its blocks.
  std::vector<Count> first_items_;
  std::vector<Blocks> rows_;
  std::vector<std::array<SymbolicMemory, 3>> memory_;
  Expressions expressions_;
  // For each item, the expression that first completed its reduction.
  SymbolicMemory results_;
  // Kept between calls to save allocations.
  std::vector<Content> left_, right_, combined_, earlier_;
};

}  // namespace collscope
