// Runs a program on fingerprints: each input chunk is a random number, and reducing adds. It names
// the step at fault in the file's own terms; the exact proof is then made on the schedules.
#include <optional>
#include <unordered_map>

#include <fmt/format.h>

#include "formats/exchange/msccl_order.hpp"
#include "schedule/verify/data_flow.hpp"
#include "support/random.hpp"
#include "support/text.hpp"

namespace collscope::exchange {
namespace {

struct Fingerprint {
  std::uint64_t sum = 0;
  /// 0 until the chunk is written.
  std::uint32_t inputs = 0;
  int writer = -1;

  void add(const Fingerprint& other) {
    sum += other.sum;
    inputs += other.inputs;
  }
};

Fingerprint input_chunk(int rank, Count chunk) {
  return {support::mix(support::mix(1, rank), chunk), 1};
}

class DryRun {
 public:
  DryRun(const MscclProgram& program, const MscclOrder& order)
      : program_(program), order_(order), memory_(program.size()), reduced_(program.chunks) {
    for (int rank = 0; rank < program.size(); ++rank) {
      for (Count chunk = 0; chunk < program.chunks_in(Buffer::input, rank); ++chunk) {
        at(rank, {Buffer::input, 0}, chunk) = input_chunk(rank, chunk);
        reduced_[chunk].add(input_chunk(rank, chunk));
      }
    }
    for (const int id : order.sequence) run(id);
  }

  std::optional<std::string> wrong_output(int root) {
    using enum Collective;
    const bool only_root = program_.collective == reduce || program_.collective == gather;
    for (int rank = only_root ? root : 0; rank < (only_root ? root + 1 : program_.size()); ++rank) {
      // A bcast's root has the data already.
      if (program_.collective == bcast && rank == root) continue;
      for (Count chunk = 0; chunk < program_.chunks_in(Buffer::output, rank); ++chunk) {
        const Fingerprint got = at(rank, {Buffer::output, 0}, chunk);
        const Fingerprint due = expected(rank, chunk, root);
        if (got.sum == due.sum) continue;
        const std::string name = describe_chunks({Buffer::output, chunk, 1});
        if (got.writer < 0) return fmt::format("rank {}: no step writes {}", rank, name);
        return fmt::format(
            "{} leaves {} wrong: it holds {}", order_.nodes[got.writer].place(), name,
            got.inputs == due.inputs
                ? "other chunks than it should"
                : fmt::format("{}, and not {}", support::plural(got.inputs, "input"), due.inputs));
      }
    }
    return std::nullopt;
  }

 private:
  Fingerprint& at(int rank, Address start, Count chunk) {
    const Range real = program_.resolve(start.range(1).slice(chunk, 1), rank);
    std::vector<Fingerprint>& buffer = memory_[rank].at(static_cast<std::size_t>(real.buffer));
    if (std::ssize(buffer) < real.end()) buffer.resize(real.end());
    return buffer[real.offset];
  }

  void run(int id) {
    const MscclNode& node = order_.nodes[id];
    const MscclStep& step = *node.step;
    std::vector<Fingerprint> values = step.receives()
                                          ? std::move(messages_.extract(node.sender).mapped())
                                          : std::vector<Fingerprint>(step.count);
    for (Count i = 0; i < step.count; ++i) {
      const auto add = [&](Address operand) {
        const Fingerprint& value = at(node.rank, operand, i);
        if (value.inputs == 0 && value.sum == 0) {
          throw Flaw(fmt::format("{} reads {}, which nothing has written", node.place(),
                                 describe_chunks(operand.range(1).slice(i, 1))));
        }
        values[i].add(value);
      };
      if (step.reads_source()) add(step.source);
      if (step.type == MscclStep::Type::re) add(step.target);
      values[i].writer = id;
      if (step.writes_target()) at(node.rank, step.target, i) = values[i];
    }
    if (step.sends()) messages_[id] = std::move(values);
  }

  Fingerprint expected(int rank, Count chunk, int root) const {
    using enum Collective;
    const Count block = std::max<Count>(program_.chunks / program_.size(), 1);
    const int owner = static_cast<int>(chunk / block);
    switch (program_.collective) {
      case allgather:
      case gather:
        return input_chunk(owner, chunk % block);
      case alltoall:
        return input_chunk(owner, rank * block + chunk % block);
      case bcast:
        return input_chunk(root, chunk);
      case scatter:
        return input_chunk(root, rank * block + chunk);
      case reduce_scatter:
        return reduced_[rank * block + chunk];
      default:
        return reduced_[chunk];
    }
  }

  const MscclProgram& program_;
  const MscclOrder& order_;
  std::vector<std::array<std::vector<Fingerprint>, 3>> memory_;
  std::vector<Fingerprint> reduced_;
  std::unordered_map<int, std::vector<Fingerprint>> messages_;
};

}  // namespace

int check_results(const MscclProgram& program, const MscclOrder& order) {
  DryRun run(program, order);
  const std::optional<std::string> wrong = run.wrong_output(0);
  if (!wrong) return 0;
  if (!has_root(program.collective)) throw Flaw(*wrong);
  for (int root = 1; root < program.size(); ++root) {
    if (!run.wrong_output(root)) return root;
  }
  throw Flaw("it is right for no root; for root 0, " + *wrong);
}

}  // namespace collscope::exchange
