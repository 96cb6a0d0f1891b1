#include "shm/node_call.hpp"

#include <bit>

#include "shm/posted_call.hpp"
#include "shm/routines.hpp"
#include "shm/tuning.hpp"

namespace collscope::shm {
namespace {

void alone(const NodeTask& task, NodeBuffers buffers) {
  task.deliver(buffers.out, buffers.in, task.bytes);
}

void nothing(const NodeTask& /*task*/, NodeBuffers /*buffers*/) {}

NodeRoutine routine_for(const Problem& problem, ShmForm form) {
  if (problem.ranks == 1) return problem.collective == Collective::exscan ? nothing : alone;
  if (has_private_counts(problem.collective)) return private_counts_routine(problem.collective);
  if (problem.count == 0 && problem.collective != Collective::barrier) return nothing;
  if (form == ShmForm::tree) return tree_routine(problem.collective);
  if (form == ShmForm::partitioned) return partitioned_routine(problem.collective);
  if (form == ShmForm::single_copy) return single_copy_routine(problem.collective);
  return flat_routine(problem.collective);
}

NodeTask task_for(Node& node, const Problem& problem, cpu::ReduceKernel kernel,
                  const ShmChoice& choice) {
  const Count element = problem.element_bytes;
  NodeTask task{.node = node,
                .rank = node.rank(),
                .ranks = node.size(),
                .root = problem.root,
                .fan = choice.fan,
                .bytes = problem.count * element,
                .kernel = kernel,
                .element_shift = std::countr_zero(static_cast<unsigned>(element)),
                .streams = should_stream(problem)};
  const Blocks blocks = problem.blocks({Buffer::output, 0, problem.count});
  for (int rank = 0; rank < problem.ranks; ++rank) {
    task.starts.push_back(blocks[rank].offset * element);
    task.longest_block = std::max(task.longest_block, blocks[rank].count * element);
  }
  task.starts.push_back(task.bytes);
  if (has_private_counts(problem.collective)) task.own = OwnBlocks::of(problem, node.rank());
  const auto rounded = [&](Count bytes) {
    const Count unit = bytes >= cache_line_bytes ? cache_line_bytes : element;
    return std::max(bytes / unit * unit, element);
  };
  task.piece = rounded(choice.piece_bytes > 0 ? choice.piece_bytes
                                              : usual_piece_bytes(problem, choice.form));
  task.share = rounded(task.piece / std::max(problem.ranks - 1, 1));
  return task;
}

class NodeCall final : public Prepared {
 public:
  NodeCall(Node& node, const Problem& problem, cpu::ReduceKernel kernel, const ShmChoice& choice)
      : routine_(routine_for(problem, choice.form)),
        layout_(layout_of(problem, node.rank())),
        task_(task_for(node, problem, kernel, choice)),
        needs_scratch_(choice.form == ShmForm::single_copy && reduces(problem.collective)) {}

  Count scratch_bytes() const override { return needs_scratch_ ? single_copy_scratch_bytes : 0; }

  void run(const Buffers& buffers) override {
    const auto start = [&](const Range& range) {
      return buffers.start_of(range.buffer) + (range.offset << task_.element_shift);
    };
    routine_(task_, {start(layout_.input), start(layout_.output), buffers.scratch});
    if (task_.streams) cpu::finish_streaming();
  }

 private:
  NodeRoutine routine_;
  Layout layout_;
  NodeTask task_;
  bool needs_scratch_;
};

}  // namespace

Refusal refuse_on_node(const Call& call, const ShmChoice& choice) {
  if (call.memory == Memory::device) return "shm/* takes host memory";
  if (call.stride > 1) return "shm/* takes contiguous buffers";
  if (call.op == Op::avg) return "avg is for nccl/*, and ref/* in device memory";
  if (call.mode != Mode::blocking) return refuse_posting(call, choice);
  if (choice.form == ShmForm::single_copy && !can_copy_once(call.problem())) {
    return "in place, the output would overwrite what other ranks still read; take shm/flat";
  }
  return std::nullopt;
}

std::unique_ptr<Prepared> prepare_on_node(Node& node, const Problem& problem, Datatype datatype,
                                          Op op, const ShmChoice& choice) {
  const Refusal& forbidden = node.cross_memory().refusal();
  if (choice.form == ShmForm::single_copy && forbidden) throw Unsupported(*forbidden);
  ShmChoice settled = choice;
  if (choice.form == ShmForm::automatic || choice.form == ShmForm::lanes)
    settled.form = best_form(problem, !forbidden);
  return std::make_unique<NodeCall>(node, problem, cpu::reduce_kernel(datatype, op), settled);
}

}  // namespace collscope::shm
