#include <gloo/allreduce_halving_doubling.h>
#include <gloo/allreduce_ring.h>
#include <gloo/allreduce_ring_chunked.h>

#include "cpu/reduce_kernels.hpp"
#include "gloo/collectives.hpp"
#include "gloo/element_types.hpp"

namespace collscope::gloo_runtime {
namespace {

// They work in place only, so a call that is not in place starts with a copy.
template <class Element>
class BoundAllreduce final : public Prepared {
 public:
  BoundAllreduce(const Mesh& mesh, const Call& call, std::string name)
      : mesh_(mesh), call_(call), name_(std::move(name)) {}

  void bind(const Buffers& buffers) override {
    const std::vector vectors{reinterpret_cast<Element*>(buffers.output)};
    const auto make = [&]<template <class> class Algorithm>() {
      algorithm_ = std::make_unique<Algorithm<Element>>(mesh_.context(), vectors,
                                                        static_cast<int>(call_.count), &function_);
    };
    if (name_ == "halving_doubling") {
      make.template operator()<gloo::AllreduceHalvingDoubling>();
    } else if (name_ == "ring_chunked") {
      make.template operator()<gloo::AllreduceRingChunked>();
    } else {
      make.template operator()<gloo::AllreduceRing>();
    }
  }

  void run(const Buffers& buffers) override {
    if (!call_.in_place) std::copy_n(buffers.input, call_.bytes(), buffers.output);
    running_kernel = kernel_;
    algorithm_->run();
  }

 private:
  // Gloo takes a plain function, to which it passes no state.
  static inline cpu::ReduceKernel running_kernel = nullptr;

  static void combine(Element* sum, const Element* operand, std::size_t count) {
    auto* to = reinterpret_cast<std::byte*>(sum);
    running_kernel(to, to, reinterpret_cast<const std::byte*>(operand), static_cast<Count>(count));
  }

  const Mesh& mesh_;
  Call call_;
  std::string name_;
  cpu::ReduceKernel kernel_ = cpu::reduce_kernel(call_.datatype, call_.op);
  gloo::ReductionFunction<Element> function_{gloo::CUSTOM, combine};
  std::unique_ptr<gloo::Algorithm> algorithm_;
};

}  // namespace

std::unique_ptr<Prepared> prepare_bound_allreduce(const Mesh& mesh, const Call& call,
                                                  const std::string& name) {
  return make_for_width<BoundAllreduce>(call.datatype, mesh, call, name);
}

}  // namespace collscope::gloo_runtime
