// The collectives that reduce. A rank's element is its own weight combined with a hash of the
// index, in a way that distributes over the operator. So the result is the reduced weight combined
// with that hash, and checking it takes no longer on many ranks than on two.
#include <bit>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "mpi/conformance/checks.hpp"
#include "mpi/conformance/in_mode.hpp"
#include "mpi/conformance/typed_buffer.hpp"
#include "support/random.hpp"

namespace collscope::conformance {
namespace {

using rules::Reduction;

// A word is the map x -> a x + b modulo 2^16, with a in its upper half. This applies `first` first.
std::uint32_t compose(std::uint32_t first, std::uint32_t second) {
  const std::uint32_t factor = second >> 16U;
  return ((first >> 16U) * factor) << 16U | ((first * factor + second) & 0xffffU);
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI gives the signature
void compose_vectors(void* in, void* in_out, int* count, MPI_Datatype* type) {
  const Count stride = *type == MPI_UINT32_T ? 1 : 2;
  const auto* first = static_cast<const std::uint32_t*>(in);
  auto* second = static_cast<std::uint32_t*>(in_out);
  for (Count i = stride - 1; i < *count * stride; i += stride) {
    second[i] = compose(first[i], second[i]);
  }
}

// How many of the first ranks have a part in this rank's result.
int operands_of(const Check& check) {
  const Collective collective = check.call.collective;
  if (!is_scan(collective)) return check.group.peers;
  return check.group.rank + (collective == Collective::scan ? 1 : 0);
}

class Operands {
 public:
  explicit Operands(const Check& check)
      : reduction_(check.call.reduction), seed_(check.seed), ranks_(check.group.peers) {
    const Group& group = check.group;
    rank_ = group.first_member + group.rank;
    own_weight_ = weight_of(rank_);
    total_weight_ = weight_of(group.first_peer);
    for (int peer = 1; peer < operands_of(check); ++peer) {
      const std::uint64_t next = weight_of(group.first_peer + peer);
      total_weight_ =
          reduction_ == Reduction::xor_bytes ? total_weight_ ^ next
          : reduction_ == Reduction::noncommutative
              ? compose(static_cast<std::uint32_t>(total_weight_), static_cast<std::uint32_t>(next))
              : total_weight_ + next;
    }
  }

  std::uint64_t input(Count index) const {
    const std::uint64_t hash = support::mix(seed_, index);
    if (reduction_ != Reduction::max_location) return element(own_weight_, hash);
    return located(rank_ == winner_of(hash) ? peak_of(hash) : (hash ^ own_weight_) & 0xffffU,
                   rank_);
  }

  std::uint64_t result(Count index) const {
    const std::uint64_t hash = support::mix(seed_, index);
    if (reduction_ != Reduction::max_location) return element(total_weight_, hash);
    return located(peak_of(hash), winner_of(hash));
  }

 private:
  // An odd factor keeps a product of maps from vanishing, and small weights keep doubles exact.
  std::uint64_t weight_of(int rank) const {
    const std::uint64_t bits = support::mix(~seed_, rank) | 0x10001U;
    return reduction_ == Reduction::sum_doubles ? bits & 0x3ffU : bits;
  }

  std::uint64_t element(std::uint64_t weight, std::uint64_t hash) const {
    switch (reduction_) {
      case Reduction::xor_bytes:
        hash &= weight;
        for (const unsigned shift : {32U, 16U, 8U}) hash ^= hash >> shift;
        return hash;
      case Reduction::sum_doubles:
        return std::bit_cast<std::uint64_t>(static_cast<double>(weight * (hash & 0xfffffU)) / 8);
      case Reduction::noncommutative:
        return (weight & 0xffff0000U) | (weight * hash & 0xffffU);
      default:
        return weight * hash;
    }
  }

  int winner_of(std::uint64_t hash) const { return static_cast<int>(support::below(hash, ranks_)); }
  static std::uint64_t peak_of(std::uint64_t hash) { return 0x10000U | (hash & 0xffffU); }
  static std::uint64_t located(std::uint64_t value, std::uint64_t rank) {
    return rank << 32U | value;
  }

  Reduction reduction_;
  std::uint64_t seed_;
  int ranks_;
  int rank_ = 0;
  std::uint64_t own_weight_ = 0;
  std::uint64_t total_weight_ = 0;
};

MPI_Datatype basic_type_of(Reduction reduction) {
  if (reduction == Reduction::xor_bytes) return MPI_UINT8_T;
  if (reduction == Reduction::sum_doubles) return MPI_DOUBLE;
  return reduction == Reduction::max_location ? MPI_2INT : MPI_UINT32_T;
}

void call_reduction(const Check& check, const void* input, void* output, MPI_Datatype type) {
  const Reduction reduction = check.call.reduction;
  MPI_Op op = reduction == Reduction::xor_bytes      ? MPI_BXOR
              : reduction == Reduction::max_location ? MPI_MAXLOC
                                                     : MPI_SUM;
  if (reduction == Reduction::noncommutative) MPI_Op_create(compose_vectors, 0, &op);
  MPI_Comm comm = check.group.comm;
  const Collective collective = check.call.collective;
  if (collective == Collective::allreduce) {
    call_in_mode(check.call, MPI_Allreduce, input, output, check.count, type, op, comm);
  } else if (collective == Collective::reduce) {
    call_in_mode(check.call, MPI_Reduce, input, output, check.count, type, op, check.call.root,
                 comm);
  } else if (collective == Collective::reduce_scatter_block) {
    call_in_mode(check.call, MPI_Reduce_scatter_block, input, output, check.count, type, op, comm);
  } else if (is_scan(collective)) {
    call_in_mode(check.call, collective == Collective::scan ? MPI_Scan : MPI_Exscan, input, output,
                 check.count, type, op, comm);
  } else if (collective == Collective::reduce_scatter) {
    std::vector<int> counts(check.group.peers);
    for (int rank = 0; rank < check.group.peers; ++rank) {
      counts[rank] = check.blocks_of(rank) * check.count;
    }
    MPI_Reduce_scatter(input, output, counts.data(), type, op, comm);
  } else {
    throw InputError(fmt::format("there is no check of {}", name_of(collective)));
  }
  if (reduction == Reduction::noncommutative) MPI_Op_free(&op);
}

}  // namespace

Verdict check_reduction(const Check& check) {
  const auto& [call, group, count, width, seed, blocks] = check;
  const bool scatters = has_blocks(call.collective);
  const bool receives = call.collective != Collective::reduce || group.rank == call.root;
  const bool in_place = call.in_place && receives;
  const int input_blocks = scatters ? blocks : 1;
  const int result_blocks = receives ? check.blocks_of(group.rank) : 0;
  const Count first = scatters ? Count{check.blocks_before(group.rank)} * count : 0;
  const Count result_count = Count{result_blocks} * count;

  const Operands operands(check);
  const Values own = [&](Count i) { return operands.input(i); };
  const auto form =
      call.layout == rules::TypeLayout::gaps ? TypedBuffer::Form::gaps : TypedBuffer::Form::basic;
  MPI_Datatype basic = basic_type_of(call.reduction);
  TypedBuffer input(basic, form, count, in_place ? 0 : input_blocks);
  TypedBuffer output(basic, form, count, in_place ? input_blocks : result_blocks);
  (in_place ? output : input).fill(own);
  call_reduction(check, in_place ? MPI_IN_PLACE : input.data(), output.data(), output.type());
  if (operands_of(check) == 0) return input.holds(own) ? Verdict::ok : Verdict::wrong;
  const Values expected = [&](Count i) {
    return i < result_count ? operands.result(first + i) : own(i);
  };
  if (!input.holds(own) || !output.holds(expected, 0, result_count)) return Verdict::wrong;
  return output.holds(expected, result_count) ? Verdict::ok : Verdict::overwrote_rest;
}

}  // namespace collscope::conformance
