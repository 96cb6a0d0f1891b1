// SMPI as an MPI library: one with nothing to force, whose reductions must be charged.
#include <algorithm>

#include "cpu/reduce_kernels.hpp"
#include "mpi/substrate.hpp"

namespace collscope {
namespace {

class SmpiDialect final : public MpiVendor {
 public:
  void describe(Catalogue& catalogue) const override {
    for (Catalogue::Entry& entry : catalogue.entries) {
      entry.summary = "SMPI's imitation of Open MPI's choice";
    }
  }
};

// SMPI's own operators take no simulated time, which would favour `default` over the schedules.
template <Op Operator>
void charged_reduction(void* in, void* in_out, int* count, MPI_Datatype* type) {
  const Datatype datatype = *std::ranges::find(all_datatypes, *type, mpi_datatype);
  auto* result = static_cast<std::byte*>(in_out);
  if (moves_data())
    reduce_kernel(datatype, Operator)(result, static_cast<std::byte*>(in), result, *count);
  charge_reduction(Count{*count} * size_bytes(datatype));
}

template <Op... Operators>
auto charged_operators() {
  const auto create = [](MPI_User_function* function) {
    MPI_Op op = MPI_OP_NULL;
    check_mpi(MPI_Op_create(function, 1, &op));
    return op;
  };
  return std::array{create(charged_reduction<Operators>)...};
}

}  // namespace

std::unique_ptr<MpiVendor> make_dialect(const Catalogue& /*identity*/) {
  return std::make_unique<SmpiDialect>();
}

MPI_Op mpi_op(Op op) {
  using enum Op;
  static const auto ops = charged_operators<sum, prod, min, max, band, bor, bxor>();
  return ops.at(static_cast<std::size_t>(op));
}

// SMPI has no tool interface. Its dialect offers no variables, so nothing calls these.
std::vector<std::string> ControlVariables::names() const {
  throw std::logic_error("SMPI has no control variables");
}

std::optional<std::string> ControlVariables::read(const std::string& /*name*/) const {
  throw std::logic_error("SMPI has no control variables");
}

Writes ControlVariables::write(const Writes& /*writes*/) const {
  throw std::logic_error("SMPI has no control variables");
}

}  // namespace collscope
