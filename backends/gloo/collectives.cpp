// Each call fills in its options anew, as PyTorch's does. Elements are combined by our kernels, so
// that all algorithms of a run share them.
#include "gloo/collectives.hpp"

#include <gloo/allgather.h>
#include <gloo/allgatherv.h>
#include <gloo/allreduce.h>
#include <gloo/alltoall.h>
#include <gloo/alltoallv.h>
#include <gloo/barrier.h>
#include <gloo/broadcast.h>
#include <gloo/gather.h>
#include <gloo/reduce.h>
#include <gloo/scatter.h>

#include <climits>
#include <cstring>

#include <fmt/format.h>

#include "cpu/reduce_kernels.hpp"
#include "gloo/element_types.hpp"
#include "model/algorithm_id.hpp"

namespace collscope::gloo_runtime {
namespace {

using AllreduceAlgorithm = gloo::AllreduceOptions::Algorithm;

// `Element` only has the width of the call's elements.
template <class Element>
class GlooCall final : public Prepared {
 public:
  GlooCall(const Mesh& mesh, const Call& call, AllreduceAlgorithm algorithm)
      : context_(mesh.context()),
        problem_(call.problem()),
        layout_(layout_of(problem_, mesh.rank())),
        blocks_(problem_.blocks({Buffer::output, 0, call.count})),
        algorithm_(algorithm),
        combine_([kernel = cpu::reduce_kernel(call.datatype, call.op)](
                     void* to, const void* left, const void* right, std::size_t count) {
          kernel(static_cast<std::byte*>(to), static_cast<const std::byte*>(left),
                 static_cast<const std::byte*>(right), static_cast<Count>(count));
        }) {}

  // Gloo has no reduce-scatter, and its reduce works in an output buffer on every rank.
  Count scratch_bytes() const override {
    const Collective base = base_of(problem_.collective);
    const bool needs_vector = base == Collective::reduce_scatter || base == Collective::reduce;
    return needs_vector ? problem_.count * problem_.element_bytes : 0;
  }

  void run(const Buffers& buffers) override {
    const auto start = [&](const Range& range) {
      return reinterpret_cast<Element*>(buffers.start_of(range.buffer)) + range.offset;
    };
    Element* in = start(layout_.input);
    Element* out = start(layout_.output);
    auto* scratch = reinterpret_cast<Element*>(buffers.scratch);
    switch (base_of(problem_.collective)) {
      case Collective::allreduce:
        return allreduce(in, out);
      case Collective::reduce_scatter:
        allreduce(in, scratch);
        std::copy_n(scratch + blocks_[context_->rank].offset, layout_.output.count, out);
        return;
      case Collective::reduce:
        return reduce(in, is_root() ? out : scratch);
      case Collective::bcast:
        return bcast(out);
      case Collective::allgather:
        return has_block_counts(problem_.collective) ? allgatherv(in, out) : allgather(in, out);
      case Collective::alltoall:
        return has_block_counts(problem_.collective) ? alltoallv(in, out) : alltoall(in, out);
      case Collective::gather:
        return gather(in, out);
      case Collective::scatter:
        return scatter(in, out);
      default:
        return barrier();
    }
  }

 private:
  bool is_root() const { return context_->rank == problem_.root; }

  template <class Length>
  std::vector<Length> lengths_of(const Blocks& blocks) const {
    std::vector<Length> lengths(problem_.ranks);
    for (int rank = 0; rank < problem_.ranks; ++rank) lengths[rank] = blocks[rank].count;
    return lengths;
  }

  void allreduce(Element* in, Element* out) const {
    gloo::AllreduceOptions options(context_);
    options.setAlgorithm(algorithm_);
    options.setReduceFunction(combine_);
    if (in != out) options.setInput(in, problem_.count);
    options.setOutput(out, problem_.count);
    gloo::allreduce(options);
  }

  void reduce(Element* in, Element* out) const {
    gloo::ReduceOptions options(context_);
    options.setRoot(problem_.root);
    options.setReduceFunction(combine_);
    if (in != out) options.setInput(in, problem_.count);
    options.setOutput(out, problem_.count);
    gloo::reduce(options);
  }

  void bcast(Element* data) const {
    gloo::BroadcastOptions options(context_);
    options.setRoot(problem_.root);
    options.setOutput(data, problem_.count);
    gloo::broadcast(options);
  }

  void allgather(Element* in, Element* out) const {
    if (problem_.count == 0) return;  // Gloo would divide by it.
    gloo::AllgatherOptions options(context_);
    if (!problem_.in_place) options.setInput(in, layout_.input.count);
    options.setOutput(out, problem_.count);
    gloo::allgather(options);
  }

  void allgatherv(Element* in, Element* out) const {
    gloo::AllgathervOptions options(context_);
    if (!problem_.in_place) options.setInput(in, layout_.input.count);
    options.setOutput(out, lengths_of<std::size_t>(blocks_));
    gloo::allgatherv(options);
  }

  void alltoall(Element* in, Element* out) const {
    gloo::AlltoallOptions options(context_);
    options.setInput(in, problem_.count);
    options.setOutput(out, problem_.count);
    gloo::alltoall(options);
  }

  void alltoallv(Element* in, Element* out) const {
    gloo::AlltoallvOptions options(context_);
    const int rank = context_->rank;
    options.setInput(in, lengths_of<std::int64_t>(sent_blocks(problem_, rank, layout_.input)));
    options.setOutput(out,
                      lengths_of<std::int64_t>(received_blocks(problem_, rank, layout_.output)));
    gloo::alltoallv(options);
  }

  void gather(Element* in, Element* out) const {
    gloo::GatherOptions options(context_);
    options.setRoot(problem_.root);
    options.setInput(in, layout_.input.count);
    if (is_root()) options.setOutput(out, problem_.count);
    gloo::gather(options);
  }

  void scatter(Element* in, Element* out) const {
    gloo::ScatterOptions options(context_);
    options.setRoot(problem_.root);
    if (is_root()) {
      std::vector<Element*> parts(problem_.ranks);
      for (int rank = 0; rank < problem_.ranks; ++rank) parts[rank] = in + blocks_[rank].offset;
      options.setInputs(parts, layout_.output.count);
    }
    options.setOutput(out, layout_.output.count);
    gloo::scatter(options);
  }

  void barrier() const {
    gloo::BarrierOptions options(context_);
    gloo::barrier(options);
  }

  std::shared_ptr<gloo::Context> context_;
  Problem problem_;
  Layout layout_;
  Blocks blocks_;
  AllreduceAlgorithm algorithm_;
  gloo::AllreduceOptions::Func combine_;
};

class GlooAlgorithm final : public Implementation {
 public:
  GlooAlgorithm(backend::Bootstrap& bootstrap, std::string name)
      : bootstrap_(bootstrap), name_(std::move(name)) {}

  Refusal refuses(const Call& call) const override {
    const Collective base = base_of(call.collective);
    if (call.memory == Memory::device) return "Gloo takes host memory";
    if (call.stride > 1) return "Gloo takes contiguous buffers";
    if (call.op == Op::avg) return "Gloo has no avg; it is for nccl/*, and ref/* in device memory";
    if (call.mode != Mode::blocking) return "Gloo has only blocking calls";
    if (call.in_place && (base == Collective::alltoall || (has_root(base) && has_blocks(base))))
      return fmt::format("Gloo has no {} in place", name_of(call.collective));
    if (is_bound() && call.bytes() > INT_MAX) return "it counts its bytes in an int";
    return std::nullopt;
  }

  std::unique_ptr<Prepared> prepare(const Call& call) override {
    const auto& mesh = dynamic_cast<const Mesh&>(bootstrap_.peers(call.split));
    if (is_point_to_point(call.collective)) return prepare_point_to_point(mesh, call);
    if (is_bound()) return prepare_bound_allreduce(mesh, call, name_);
    return make_for_width<GlooCall>(
        call.datatype, mesh, call,
        name_ == "bcube" ? AllreduceAlgorithm::BCUBE : AllreduceAlgorithm::RING);
  }

  // An implementation with a space is told its buffers before the first call.
  MemorySpace* space() const override { return is_bound() ? &host_memory() : nullptr; }
  bool runs_as_named() const override { return name_ != default_algorithm; }

 private:
  bool is_bound() const {
    return name_ != default_algorithm && name_ != "ring" && name_ != "bcube";
  }

  backend::Bootstrap& bootstrap_;
  std::string name_;
};

class GlooBackend final : public backend::Backend {
 public:
  explicit GlooBackend(backend::Bootstrap& bootstrap) : bootstrap_(bootstrap) {}

  std::unique_ptr<Implementation> implementation(const Case& which) override {
    const Catalogue::Entry* entry =
        bootstrap_.catalogue().find(which.call.collective, which.algorithm);
    if (entry == nullptr) throw Unsupported("Gloo does not have it");
    if (!entry->refusal.empty()) throw Unsupported(entry->refusal);
    return std::make_unique<GlooAlgorithm>(bootstrap_, AlgorithmId(which.algorithm).name);
  }

 private:
  backend::Bootstrap& bootstrap_;
};

}  // namespace

std::vector<Catalogue::Entry> gloo_entries() {
  using enum Collective;
  std::vector<Catalogue::Entry> entries;
  for (const CollectiveTraits& it : collective_traits) {
    Catalogue::Entry& entry = entries.emplace_back(
        Catalogue::Entry{it.collective, default_algorithm, "Gloo's own, as PyTorch calls it"});
    if (is_one_sided(it.collective) || is_scan(it.collective) || it.collective == gatherv ||
        it.collective == scatterv) {
      entry.refusal = entry.summary = fmt::format("Gloo has no {}", it.name);
    }
  }
  entries.insert(entries.end(),
                 {{allreduce, "gloo/ring", "a ring of segments; it is the default"},
                  {allreduce, "gloo/bcube", "reduce-scatter and allgather within nested groups"},
                  {allreduce, "gloo/halving_doubling", "recursive halving, then doubling"},
                  {allreduce, "gloo/ring_chunked", "a ring of two chunks for each rank"},
                  {allreduce, "gloo/ring_whole", "a ring that passes whole vectors"}});
  return entries;
}

std::unique_ptr<backend::Backend> open_gloo_backend(backend::Bootstrap& bootstrap,
                                                    backend::GpuLibrary* /*gpu*/) {
  return std::make_unique<GlooBackend>(bootstrap);
}

}  // namespace collscope::gloo_runtime
