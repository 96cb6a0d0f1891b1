#include "mpi/interposer/uneven_arguments.hpp"

#include <climits>
#include <numeric>

namespace collscope::interposer {
namespace {

class UnevenReader {
 public:
  UnevenReader(Collective collective, int rank, int ranks, MPI_Comm self)
      : collective_(collective), rank_(rank), ranks_(ranks), self_(self) {}

  UnevenOperands read(const UnevenArguments& given, UnevenWorkspace& workspace) {
    Problem& problem = workspace.problem;
    problem.collective = collective_;
    problem.ranks = ranks_;
    problem.root = given.root;
    problem.element_bytes = 1;
    for (auto* counts : {&problem.block_counts, &problem.sent_counts, &problem.received_counts})
      counts->clear();
    if (given.root < 0 || given.root >= ranks_) return {Validity::invalid};
    if (collective_ == Collective::alltoallv) {
      alltoallv(given, workspace);
    } else if (collective_ == Collective::reduce_scatter) {
      reduce_scatter(given, workspace);
    } else {
      gather_or_scatter(given, workspace);
    }
    const std::vector<Count>& own =
        collective_ == Collective::alltoallv ? problem.sent_counts : problem.block_counts;
    problem.count = std::reduce(own.begin(), own.end());
    problem.in_place = found_.in_place && !has_root(collective_) && !reduces(collective_);
    if (found_.validity == Validity::valid && is_aliased(given)) doubt();
    return found_;
  }

 private:
  void alltoallv(const UnevenArguments& given, UnevenWorkspace& workspace) {
    Problem& problem = workspace.problem;
    found_.in_place = given.send.data == MPI_IN_PLACE;
    found_.receive = blocks(given.receive, workspace.received, problem.received_counts);
    if (found_.in_place) {
      problem.sent_counts = problem.received_counts;
      return;
    }
    found_.send = blocks(given.send, workspace.sent, problem.sent_counts);
    if (problem.sent_counts[rank_] != problem.received_counts[rank_]) doubt();
  }

  void reduce_scatter(const UnevenArguments& given, UnevenWorkspace& workspace) {
    Problem& problem = workspace.problem;
    found_.in_place = given.send.data == MPI_IN_PLACE;
    UnevenBuffer whole = given.send;
    if (found_.in_place) whole.data = given.receive.data;
    found_.send = blocks(whole, workspace.sent, problem.block_counts);
    problem.element_bytes = static_cast<int>(predefined_facts(whole.type)->bytes);
    for (Count& count : problem.block_counts) count /= problem.element_bytes;
    found_.receive = one_block({given.receive.data, whole.type, problem.block_counts[rank_]});
  }

  void gather_or_scatter(const UnevenArguments& given, UnevenWorkspace& workspace) {
    const bool scatters = collective_ == Collective::scatterv;
    const UnevenBuffer& whole = scatters ? given.send : given.receive;
    const UnevenBuffer& part = scatters ? given.receive : given.send;
    std::vector<Count>& lengths = workspace.problem.block_counts;
    const bool has_whole = collective_ == Collective::allgatherv || rank_ == given.root;
    found_.in_place = has_whole && part.data == MPI_IN_PLACE;
    const Operand own = found_.in_place ? Operand{} : one_block(part);
    (scatters ? found_.receive : found_.send) = own;
    if (!has_whole) {
      lengths.assign(ranks_, 0);
      lengths[rank_] = own.bytes();
      return;
    }
    const Operand all = blocks(whole, workspace.sent, lengths);
    (scatters ? found_.send : found_.receive) = all;
    if (!found_.in_place && own.bytes() != lengths[rank_]) doubt();
    if (lengths[rank_] == 0) return;
    found_.own_block = Operand{whole.data, 0, all.type, all.facts}.part(
        {whole.displacements[rank_], whole.counts[rank_]});
  }

  Operand one_block(const UnevenBuffer& buffer) {
    const Operand operand = typed(buffer, buffer.count);
    if (operand.count > 0 && operand.data == nullptr && operand.facts.is_dense) return invalid();
    return operand;
  }

  // `lengths` gets the bytes of each block.
  Operand blocks(const UnevenBuffer& buffer, std::vector<Piece>& pieces,
                 std::vector<Count>& lengths) {
    lengths.assign(ranks_, 0);
    pieces.clear();
    const bool has_displacements = collective_ != Collective::reduce_scatter;
    if (buffer.counts.is_null() || (has_displacements && buffer.displacements.is_null()))
      return invalid();
    Count total = 0;
    for (int rank = 0; rank < ranks_; ++rank) {
      const Count count = buffer.counts[rank];
      if (count < 0) return invalid();
      if (count == 0) continue;
      const Count start = has_displacements ? buffer.displacements[rank] : total;
      if (pieces.empty() || start != pieces.back().displacement + pieces.back().count)
        pieces.push_back({start, 0});
      pieces.back().count += std::min(count, impossible_bytes);
      total += std::min(count, impossible_bytes);
    }
    Operand whole = typed(buffer, total);
    if (whole.count == 0) return whole;
    for (int rank = 0; rank < ranks_; ++rank)
      lengths[rank] = buffer.counts[rank] * whole.facts.bytes;
    if (pieces.size() == 1) whole = whole.part(pieces[0]);
    if (whole.data == nullptr && whole.facts.is_dense) return invalid();
    if (pieces.size() > 1) whole.pieces = pieces;
    return whole;
  }

  // Libraries differ in what they check of an empty buffer.
  Operand typed(const UnevenBuffer& buffer, Count count) {
    if (count == 0) return {};
    const TypeFacts* known = predefined_facts(buffer.type);
    const std::optional<TypeFacts> facts =
        known != nullptr ? *known : checked_facts({buffer.data, count, buffer.type}, self_);
    if (count < 0 || buffer.data == MPI_IN_PLACE || !facts) return invalid();
    if (facts->bytes == 0) return {};
    // MPI_Pack takes no more, and the other ranks may not know.
    if (count > INT_MAX / facts->bytes) {
      doubt();
      return {};
    }
    return {buffer.data, count, buffer.type, *facts};
  }

  bool is_aliased(const UnevenArguments& given) const {
    const Operand& send = found_.send;
    const Operand& receive = found_.receive;
    if (found_.in_place || send.count == 0 || receive.count == 0) return false;
    if (send.is_contiguous() && receive.is_contiguous())
      return are_aliased(send, receive, rank_, ranks_);
    const void* part = collective_ == Collective::scatterv ? given.receive.data : given.send.data;
    return send.type == receive.type && part != nullptr &&
           (given.send.data == given.receive.data || part == found_.own_block.data);
  }

  void doubt() { found_.validity = std::max(found_.validity, Validity::doubtful); }
  Operand invalid() {
    found_.validity = Validity::invalid;
    return {};
  }

  Collective collective_;
  int rank_;
  int ranks_;
  MPI_Comm self_;
  UnevenOperands found_;
};

}  // namespace

UnevenOperands examine_uneven(Collective collective, const UnevenArguments& given, int rank,
                              int ranks, MPI_Comm self, UnevenWorkspace& workspace) {
  return UnevenReader(collective, rank, ranks, self).read(given, workspace);
}

}  // namespace collscope::interposer
