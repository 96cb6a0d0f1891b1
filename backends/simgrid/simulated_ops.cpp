// A schedule's reductions and copies take no simulated time unless they are charged.
#include "mpi/substrate.hpp"

namespace collscope {
namespace {

class SimulatedOps final : public LocalOps {
 public:
  SimulatedOps(Datatype datatype, Op op) : LocalOps(datatype, op), datatype_(datatype) {}

  void reduce(std::byte* to, const std::byte* left, const std::byte* right, Count count) override {
    if (moves_data()) LocalOps::reduce(to, left, right, count);
    charge_reduction(count * size_bytes(datatype_));
  }
  void copy(std::byte* to, const std::byte* from, Count bytes) override {
    if (moves_data()) LocalOps::copy(to, from, bytes);
    charge_copy(bytes);
  }

 private:
  Datatype datatype_;
};

}  // namespace

std::unique_ptr<LocalOps> make_host_ops(Datatype datatype, Op op) {
  return std::make_unique<SimulatedOps>(datatype, op);
}

}  // namespace collscope
