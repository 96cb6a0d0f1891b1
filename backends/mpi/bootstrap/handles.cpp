#include "mpi/bootstrap/handles.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <stdexcept>

#include <fmt/format.h>

#include "support/drain.hpp"

namespace collscope::mpi {
namespace {

MPI_Op (*other_operators)(Op) = nullptr;

}  // namespace

void throw_mpi_error(int code) {
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  if (MPI_Error_string(code, text.data(), &length) != MPI_SUCCESS) {
    throw std::runtime_error("MPI error " + std::to_string(code));
  }
  std::ranges::replace(text, '\n', ' ');  // MPICH gives a stack of lines
  throw std::runtime_error(text.data());
}

MPI_Datatype mpi_datatype(Datatype datatype) {
  const std::array types{MPI_INT8_T,  MPI_INT16_T,        MPI_INT32_T,     MPI_INT64_T,
                         MPI_UINT8_T, MPI_UINT16_T,       MPI_UINT32_T,    MPI_UINT64_T,
                         MPI_FLOAT,   MPI_DOUBLE,         MPI_UINT16_T,    MPI_UINT16_T,
                         MPI_UINT8_T, MPI_UINT8_T,        MPI_SIGNED_CHAR, MPI_UNSIGNED_CHAR,
                         MPI_SHORT,   MPI_UNSIGNED_SHORT, MPI_INT,         MPI_UNSIGNED,
                         MPI_LONG,    MPI_UNSIGNED_LONG,  MPI_LONG_LONG,   MPI_UNSIGNED_LONG_LONG};
  static_assert(std::tuple_size_v<decltype(types)> == all_datatypes.size());
  return types.at(static_cast<std::size_t>(datatype));
}

MPI_Op mpi_op(Op op) {
  if (other_operators != nullptr) return other_operators(op);
  const std::array ops{MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX, MPI_BAND, MPI_BOR, MPI_BXOR};
  return ops.at(static_cast<std::size_t>(op));
}

void use_operators(MPI_Op (*operator_for)(Op)) {
  other_operators = operator_for;
}

void abort_ranks(int exit_code) {
  support::drain(stderr);
  MPI_Abort(MPI_COMM_WORLD, exit_code);
  std::_Exit(exit_code);
}

Refusal refuse_reduction(const Call& call) {
  if (call.op == Op::avg) return "MPI has no avg; it is for nccl/*, and ref/* in device memory";
  const int bytes = size_bytes(call.datatype);
  if (!is_integer(call.datatype) && bytes < 4 && reduces(call.collective)) {
    return fmt::format("MPI cannot reduce {}-bit floats; nccl/*, ref/* and shm/* can", 8 * bytes);
  }
  return std::nullopt;
}

ElementType::ElementType(Datatype datatype, int stride)
    : type_(mpi_datatype(datatype)), is_derived_(stride > 1) {
  if (!is_derived_) return;
  check_mpi(MPI_Type_create_resized(type_, 0, MPI_Aint{stride} * size_bytes(datatype), &type_));
  check_mpi(MPI_Type_commit(&type_));
}

ElementType::~ElementType() {
  if (is_derived_) MPI_Type_free(&type_);
}

// Duplicating or splitting a communicator makes Open MPI poll for nonblocking collectives for as
// long as that parent lives, which adds about 20 ns to every small collective.
// MPI_Comm_create_group does not, so everything else is derived from short-lived parents made with
// it.
Communicator::Communicator(Split split, const Hints& hints, MPI_Comm world) {
  const int world_rank = rank_in(world);
  const int ranks = ranks_in(world) / split.groups;
  const int group = split.seat_of(world_rank, ranks).group;
  const int first = split.world_rank(group, 0, ranks);
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): MPI's own parameter type
  int range[1][3]{{first, split.world_rank(group, ranks - 1, ranks),
                   split.world_rank(group, 1, ranks) - first}};
  MPI_Group everyone = MPI_GROUP_NULL;
  MPI_Group members = MPI_GROUP_NULL;
  MPI_Comm_group(world, &everyone);
  MPI_Group_range_incl(everyone, 1, range, &members);
  check_mpi(MPI_Comm_create_group(world, members, 0, &comm_));
  MPI_Group_free(&members);
  MPI_Group_free(&everyone);
  if (!hints.empty()) {
    MPI_Info info = MPI_INFO_NULL;
    MPI_Info_create(&info);
    for (const auto& [key, value] : hints) MPI_Info_set(info, key.c_str(), value.c_str());
    MPI_Comm parent = comm_;
    check_mpi(MPI_Comm_dup_with_info(parent, info, &comm_));
    MPI_Info_free(&info);
    MPI_Comm_free(&parent);
  }
  MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
  MPI_Comm_rank(comm_, &rank_);
  MPI_Comm_size(comm_, &size_);
}

Communicator::Communicator(const Communicator& parent, const std::vector<int>& members)
    : size_(static_cast<int>(members.size())) {
  MPI_Group everyone = MPI_GROUP_NULL;
  MPI_Group chosen = MPI_GROUP_NULL;
  MPI_Comm_group(parent.get(), &everyone);
  MPI_Group_incl(everyone, size_, members.data(), &chosen);
  check_mpi(MPI_Comm_create_group(parent.get(), chosen, 2, &comm_));
  MPI_Group_free(&chosen);
  MPI_Group_free(&everyone);
  MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
  MPI_Comm_rank(comm_, &rank_);
}

Communicator::Communicator(MPI_Comm comm) : comm_(comm) {
  MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
  MPI_Comm_rank(comm_, &rank_);
  MPI_Comm_size(comm_, &size_);
}

Communicator::~Communicator() {
  // The preload library can outlive MPI.
  int has_ended = 0;
  MPI_Finalized(&has_ended);
  if (comm_ != MPI_COMM_NULL && has_ended == 0) MPI_Comm_free(&comm_);
}

}  // namespace collscope::mpi
