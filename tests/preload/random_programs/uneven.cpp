// Random legal calls of allgatherv, alltoallv, gatherv and scatterv.
#include <sstream>

#include "buffer.hpp"
#include "calls.hpp"
#include "elements.hpp"

namespace {

// Blocks that follow each other, lie apart, or come in reverse order. Each is some units long, and
// the rank describes a unit with a datatype of its own.
struct UnevenBuffer {
  UnevenBuffer(Dice& dice, MPI_Datatype element, int unit, const std::vector<int>& units,
               bool is_plain)
      : counts(units.size()),
        displacements(units.size()),
        buffer(dice, element, unit, 4 * static_cast<int>(units.size()) + 1, is_plain) {
    const int order = dice.below(4);
    for (std::size_t k = 0, at = dice.below(2); k < units.size(); ++k) {
      const std::size_t i = order == 0 ? units.size() - 1 - k : k;
      counts[i] = units[i] * buffer.count();
      displacements[i] = static_cast<int>(at) * buffer.count();
      at += units[i] + (order == 1 ? 1 : 0);
    }
  }

  std::vector<int> counts;
  std::vector<int> displacements;
  Buffer buffer;
};

// Makes the call with int arrays or, where the library has that form, with large counts.
#if MPI_VERSION >= 4
#define WITH_EITHER_ARRAYS(name, ...)                                                 \
  if (own.one_in(2)) {                                                                \
    const auto counts = [](const UnevenBuffer& it) {                                  \
      return std::vector<MPI_Count>(it.counts.begin(), it.counts.end());              \
    };                                                                                \
    const auto starts = [](const UnevenBuffer& it) {                                  \
      return std::vector<MPI_Aint>(it.displacements.begin(), it.displacements.end()); \
    };                                                                                \
    name##_c(__VA_ARGS__);                                                            \
  } else                                                                              \
    name(__VA_ARGS__)
#else
#define WITH_EITHER_ARRAYS(name, ...) name(__VA_ARGS__)
#endif

const std::vector<int>& counts(const UnevenBuffer& it) {
  return it.counts;
}
const std::vector<int>& starts(const UnevenBuffer& it) {
  return it.displacements;
}

}  // namespace

std::string uneven_call(Dice dice, MPI_Comm comm) {
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  Dice own = dice.fork(rank);
  constexpr std::array kinds{"allgatherv", "alltoallv", "gatherv", "scatterv"};
  const std::string kind = dice.pick(kinds);
  const Element element = random_element(dice);
  const int unit = 1 + random_count(dice) / 2;
  const int root = dice.below(size);
  const bool in_place = dice.one_in(3);
  const bool is_personal = kind == "alltoallv";
  // From none to three units, which are equally many each way where the call is in place.
  const auto units = [&, seed = dice.next()](int from, int to) {
    if (!is_personal) return Dice(seed + from).below(4);
    return Dice(seed + (in_place ? from * to + from + to : from * size + to)).below(4);
  };
  std::vector<int> sent(size);
  std::vector<int> received(size);
  for (int peer = 0; peer < size; ++peer) {
    sent[peer] = units(rank, peer);
    received[peer] = units(peer, rank);
  }
#ifdef OPEN_MPI
  // Open MPI 4.1 itself hangs if the ranks' datatypes in an allgatherv differ in size.
  const bool is_plain = kind == "allgatherv";
#else
  // So does MPICH, in the ring that it takes for long messages.
  const bool is_plain = kind == "allgatherv" && unit > 1000;
#endif
  const UnevenBuffer part(own, element.type, unit, is_personal ? sent : std::vector{sent[0]},
                          is_plain);
  const UnevenBuffer whole(own, element.type, unit, received, is_plain);
  const bool has_whole = kind.starts_with("all") || rank == root;
  void* one = in_place && has_whole ? MPI_IN_PLACE : part.buffer.data();
  void* all = has_whole || own.one_in(2) ? whole.buffer.data() : nullptr;
  MPI_Datatype type = whole.buffer.type();
  MPI_Datatype own_type = part.buffer.type();
  if (is_personal) {
    WITH_EITHER_ARRAYS(MPI_Alltoallv, one, counts(part).data(), starts(part).data(), own_type, all,
                       counts(whole).data(), starts(whole).data(), type, comm);
  } else if (kind == "allgatherv") {
    WITH_EITHER_ARRAYS(MPI_Allgatherv, one, part.counts[0], own_type, all, counts(whole).data(),
                       starts(whole).data(), type, comm);
  } else if (kind == "gatherv") {
    WITH_EITHER_ARRAYS(MPI_Gatherv, one, part.counts[0], own_type, all, counts(whole).data(),
                       starts(whole).data(), type, root, comm);
  } else {
    WITH_EITHER_ARRAYS(MPI_Scatterv, all, counts(whole).data(), starts(whole).data(), type, one,
                       part.counts[0], own_type, root, comm);
  }
  std::ostringstream line;
  line << kind << ' ' << std::hex << part.buffer.digest() << ' ' << whole.buffer.digest()
       << std::dec << " in units of " << unit << ' ' << element.name << ", root " << root << " of "
       << size << (in_place ? ", in place" : "");
  return line.str();
}
