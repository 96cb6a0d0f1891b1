// Which arguments of a collective count on this rank, and whether the library would accept them.
#pragma once

#include <algorithm>
#include <bit>

#include <collscope/case.hpp>

#include "mpi/interposer/operands.hpp"

namespace collscope::interposer {

/// As the application gives it: the count is that of one rank's block.
struct BufferArgument {
  const void* data = nullptr;
  Count count = 0;
  MPI_Datatype type = MPI_DATATYPE_NULL;
};

/// A bcast gives its buffer as both, and a reduction its count and type with both.
struct CallArguments {
  BufferArgument send{};
  BufferArgument receive{};
  MPI_Op op = MPI_OP_NULL;
  int root = 0;
};

enum class Validity : std::uint8_t {
  valid,
  /// Erroneous, but some libraries carry it out, so the other ranks may well be in the call.
  doubtful,
  /// The library refuses it without communicating.
  invalid,
};

struct Operands {
  Validity validity = Validity::valid;
  /// Whole vectors. One that this rank lacks, or gives as MPI_IN_PLACE, is empty.
  Operand send{};
  Operand receive{};
  bool in_place = false;
  /// The size that rules are chosen by.
  Count bytes = 0;
};

inline bool rounds_off(Datatype datatype) {
  return datatype == Datatype::float32 || datatype == Datatype::float64;
}

/// No buffer is this long, and the product with any number of ranks still fits a Count.
inline constexpr Count impossible_bytes = Count{1} << 40U;

/// For a type that `predefined_facts` lacks. Nothing if the library refuses it, as it does one that
/// is not committed. `self` must return its errors.
std::optional<TypeFacts> checked_facts(const BufferArgument& argument, MPI_Comm self);
/// Whether a buffer that is sent is also received into, as far as the libraries notice.
bool are_aliased(const Operand& send, const Operand& receive, int rank, int ranks);

/// Whether our kernels have a reduction. MPI defines only the bitwise operators on MPI_BYTE, and
/// only the others on floating point.
inline bool has_kernel(MPI_Op handle, MPI_Datatype type, const TypeFacts* predefined) {
  const std::optional<Op> op = op_of(handle);
  if (!op || predefined == nullptr) return false;
  const bool is_bitwise = op == Op::band || op == Op::bor || op == Op::bxor;
  return is_bitwise ? !rounds_off(*predefined->element) : type != MPI_BYTE;
}

/// What MPI says of the arguments of a collective with equal blocks, or with none.
template <Collective collective>
struct Signature {
  using enum Collective;
  static constexpr bool is_reduction = reduces(collective);
  static constexpr bool only_root_sends = collective == bcast || collective == scatter;
  static constexpr bool only_root_receives = collective == gather || collective == reduce;
  static constexpr bool sends_blocks =
      collective == alltoall || collective == scatter || base_of(collective) == reduce_scatter;
  static constexpr bool receives_blocks =
      collective == alltoall || collective == gather || collective == allgather;

  static constexpr Count whole(Count block, int ranks) {
    return sends_blocks || receives_blocks ? block * ranks : block;
  }

  /// An argument that gives the size of a block, in place or not.
  static const BufferArgument& sizing(const CallArguments& given, int rank) {
    if (collective == gather) return rank == given.root ? given.receive : given.send;
    return collective == scatter && rank == given.root ? given.send : given.receive;
  }

  static Operands examine(const CallArguments& given, int rank, int ranks, MPI_Comm self) {
    Operands found;
    if (collective == barrier) return found;
    if (given.root < 0 || given.root >= ranks) return {Validity::invalid};
    const bool is_root = rank == given.root;
    bool sends = is_root || !only_root_sends;
    bool receives = collective == bcast ? !is_root : is_root || !only_root_receives;
    if (collective == exscan && rank == 0) receives = given.send.data == MPI_IN_PLACE;
    if (sends && receives) {
      found.in_place = (collective == scatter ? given.receive : given.send).data == MPI_IN_PLACE;
      (collective == scatter ? receives : sends) = !found.in_place;
    }
    Count sent = 0;
    Count received = 0;
    if (sends) sent = read(given.send, sends_blocks ? ranks : 1, self, found.send, found.validity);
    if (receives) {
      received =
          read(given.receive, receives_blocks ? ranks : 1, self, found.receive, found.validity);
    }
    found.bytes = whole(std::max(sent, received), ranks);
    if (sends && receives && found.validity == Validity::valid && found.bytes > 0 &&
        (sent != received || are_aliased(found.send, found.receive, rank, ranks))) {
      found.validity = Validity::doubtful;
    }
    return found;
  }

  /// A reduction must have a kernel.
  static Call call_of(const CallArguments& given, const Operands& operands, int ranks) {
    Call call{.collective = collective,
              .ranks = ranks,
              .datatype = Datatype::uint8,
              .root = given.root,
              .count = operands.bytes};
    if (is_reduction) {
      const TypeFacts& facts = *predefined_facts(given.receive.type);
      call.datatype = *facts.element;
      call.op = *op_of(given.op);
      call.count >>= std::countr_zero(static_cast<std::uint64_t>(facts.bytes));
    }
    return call;
  }

  /// Where this rank's input lies, in place or not.
  static Operand input_of(const Operands& operands, int rank, int ranks) {
    if (!operands.in_place || collective == scatter) return operands.send;
    if (collective == gather || collective == allgather) return operands.receive.block(rank, ranks);
    Operand input = operands.receive;
    if (base_of(collective) == reduce_scatter) input.count *= ranks;
    return input;
  }

 private:
  // Returns the bytes of a block. Libraries differ in what they check of an empty buffer.
  static Count read(const BufferArgument& argument, int blocks, MPI_Comm self, Operand& operand,
                    Validity& validity) {
    if (argument.count == 0) return 0;
    const TypeFacts* known = predefined_facts(argument.type);
    const std::optional<TypeFacts> facts =
        known != nullptr ? *known : checked_facts(argument, self);
    if (argument.count < 0 || argument.data == MPI_IN_PLACE || !facts) {
      validity = Validity::invalid;
      return 0;
    }
    Count bytes = 0;
    if (__builtin_mul_overflow(argument.count, facts->bytes, &bytes) || bytes > impossible_bytes)
      return impossible_bytes;
    if (bytes == 0) return 0;
    if (argument.data == nullptr && facts->is_dense) validity = Validity::invalid;
    operand = {argument.data, argument.count * blocks, argument.type, *facts};
    return bytes;
  }
};

}  // namespace collscope::interposer
