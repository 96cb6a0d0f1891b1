#include "shm/composition.hpp"

#include "cpu/reduce_kernels.hpp"

namespace collscope::shm {
namespace {

class Combination final : public Prepared {
 public:
  Combination(cpu::ReduceKernel kernel, Count count) : kernel_(kernel), count_(count) {}
  void run(const Buffers& buffers) override {
    kernel_(buffers.output, buffers.input, buffers.output, count_);
  }

 private:
  cpu::ReduceKernel kernel_;
  Count count_;
};

}  // namespace

bool has_consecutive_ranks(const Placement& placement) {
  for (int rank = 1; rank < placement.ranks(); ++rank) {
    if (placement.node_of(rank) < placement.node_of(rank - 1)) return false;
  }
  return true;
}

Composition::Composition(const AcrossNodes& whole)
    : whole_(whole), sequence_(std::make_unique<Sequence>(whole.problem.element_bytes)) {}

void Composition::within(Problem problem, Range input, Range output) {
  problem.ranks = whole_.node.size();
  problem.element_bytes = whole_.problem.element_bytes;
  ShmChoice choice = whole_.choice;
  if (choice.form != ShmForm::lanes && !has_form(problem.collective, choice.form))
    choice.form = ShmForm::flat;
  sequence_->add(
      prepare_on_node(whole_.node, problem, whole_.call.datatype, whole_.call.op, choice),
      {has_been_between_ ? "node, after" : "node, before"}, input, output);
}

void Composition::between(const Problem& problem, const std::vector<int>& ranks, Range input,
                          Range output) {
  has_been_between_ = true;
  if (ranks.empty() || ranks[whole_.placement.node_of(whole_.rank)] != whole_.rank) return;
  sequence_->add(whole_.prepare_between(problem, ranks),
                 {"between nodes", 0, Activity::communication}, input, output);
}

void Composition::reorder(Copies copies) {
  sequence_->add(std::make_unique<Copies>(std::move(copies)), {"reorder", 0, Activity::copy}, {},
                 {});
}

void Composition::combine(Range to, Range left) {
  sequence_->add(std::make_unique<Combination>(
                     cpu::reduce_kernel(whole_.call.datatype, whole_.call.op), to.count),
                 {"node, after", 0, Activity::reduction}, left, to);
}

}  // namespace collscope::shm
