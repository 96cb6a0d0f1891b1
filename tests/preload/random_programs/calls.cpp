#include "calls.hpp"

#include <map>
#include <mutex>
#include <numeric>
#include <sstream>

#include "buffer.hpp"
#include "elements.hpp"
#include "requests.hpp"

#if MPI_VERSION >= 4
#define EITHER_FORM(name, ...) (own_.one_in(2) ? name##_c(__VA_ARGS__) : name(__VA_ARGS__))
#else
#define EITHER_FORM(name, ...) name(__VA_ARGS__)
#endif
#define IN_ANY_MODE(name, nonblocking, ...)                                                    \
  in_mode([&] { EITHER_FORM(MPI_##name, __VA_ARGS__); },                                       \
          [&](MPI_Request* request) { EITHER_FORM(MPI_##nonblocking, __VA_ARGS__, request); }, \
          [&](MPI_Request* request) {                                                          \
            PERSISTENT(name)                                                                   \
            (__VA_ARGS__, MPI_INFO_NULL, request);                                             \
          })

namespace {

// Composes the maps x -> a x + b that the halves of a word hold, which does not commute.
// NOLINTNEXTLINE(readability-non-const-parameter): MPI's signature
void compose(void* left, void* right, int* count, MPI_Datatype* /*type*/) {
  for (int i = 0; i < *count; ++i) {
    const unsigned f = static_cast<unsigned*>(left)[i];
    unsigned& g = static_cast<unsigned*>(right)[i];
    g = (f >> 16U) * (g >> 16U) << 16U | (((f >> 16U) * (g & 0xffffU) + f) & 0xffffU);
  }
}

class RandomCall {
 public:
  RandomCall(Dice dice, MPI_Comm comm, bool must_block) : all_(dice), own_(dice), comm_(comm) {
    MPI_Comm_rank(comm, &rank_);
    MPI_Comm_size(comm, &size_);
    own_ = all_.fork(rank_);
    element_ = random_element(all_);
    count_ = random_count(all_);
    root_ = all_.below(size_);
    in_place_ = all_.one_in(3);
    mode_ = must_block ? 0 : std::max(all_.below(5) - 2, 0);
    if (!has_persistent_calls) mode_ = std::min(mode_, 1);
  }

  std::string make() {
    constexpr std::array kinds{"bcast",    "gather",    "scatter", "allgather",
                               "alltoall", "allreduce", "reduce",  "reduce_scatter",
                               "barrier",  "scan",      "exscan"};
    const std::string kind = all_.pick(kinds);
    line_ << kind;
    if (kind == "barrier") {
      in_mode([&] { MPI_Barrier(comm_); }, [&](MPI_Request* it) { MPI_Ibarrier(comm_, it); },
              [&](MPI_Request* it) {
                PERSISTENT(Barrier)
                (comm_, MPI_INFO_NULL, it);
              });
    } else if (kind == "bcast") {
      const Buffer data(own_, element_.type, count_, 1, false);
      IN_ANY_MODE(Bcast, Ibcast, data.data(), data.count(), data.type(), root_, comm_);
      note(data);
    } else if (kind == "gather" || kind == "scatter") {
      rooted(kind == "gather");
    } else if (kind == "allgather" || kind == "alltoall") {
      exchange(kind == "alltoall");
    } else {
      reduction(kind);
    }
    line_ << " of " << std::dec << count_ << ' ' << element_.name << ", root " << root_ << " of "
          << size_ << (in_place_ ? ", in place" : "") << ", mode " << mode_;
    return line_.str();
  }

 private:
  void note(const Buffer& buffer) { line_ << ' ' << std::hex << buffer.digest(); }

  template <class Blocking, class Nonblocking, class Persistent>
  void in_mode(Blocking blocking, Nonblocking nonblocking, Persistent persistent) {
    if (mode_ == 0) return blocking();
    std::vector<MPI_Request> requests(1);
    if (mode_ == 1) {
      nonblocking(requests.data());
      return complete_in_any_way(own_, requests);
    }
    persistent(requests.data());
    for (int starts = in_place_ ? 1 : 2; starts > 0; --starts) {
      MPI_Start(requests.data());
      complete_in_any_way(own_, requests);
    }
    MPI_Request_free(requests.data());
  }

  // Arguments that MPI ignores are sometimes null.
  void rooted(bool gathers) {
    const bool is_root = rank_ == root_;
    const Buffer part(own_, element_.type, count_, 1, false);
    const Buffer whole(own_, element_.type, count_, size_, false);
    const bool is_ignored = !is_root && own_.one_in(2);
    void* all = is_ignored ? nullptr : whole.data();
    MPI_Datatype type = is_ignored ? MPI_DATATYPE_NULL : whole.type();
    void* own = is_root && in_place_ ? MPI_IN_PLACE : part.data();
    if (gathers) {
      IN_ANY_MODE(Gather, Igather, own, part.count(), part.type(), all, whole.count(), type, root_,
                  comm_);
    } else {
      IN_ANY_MODE(Scatter, Iscatter, all, whole.count(), type, own, part.count(), part.type(),
                  root_, comm_);
    }
    note(part);
    note(whole);
  }

  void exchange(bool is_personal) {
    const Buffer in(own_, element_.type, count_, is_personal ? size_ : 1, false);
    const Buffer out(own_, element_.type, count_, size_, false);
    const void* sent = in_place_ ? MPI_IN_PLACE : in.data();
    MPI_Datatype type = in_place_ ? MPI_DATATYPE_NULL : in.type();
    if (is_personal) {
      IN_ANY_MODE(Alltoall, Ialltoall, sent, in.count(), type, out.data(), out.count(), out.type(),
                  comm_);
    } else {
      IN_ANY_MODE(Allgather, Iallgather, sent, in.count(), type, out.data(), out.count(),
                  out.type(), comm_);
    }
    note(in);
    note(out);
  }

  void reduction(const std::string& kind) {
    const std::array ops{MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX, MPI_BAND, MPI_BXOR, MPI_LXOR};
    MPI_Op op = ops.at(all_.below(element_.is_integer ? ops.size() : 4));
    const bool is_users = all_.one_in(8);
    if (is_users) {
      element_ = {"maps", MPI_UNSIGNED, [](void*, int, std::uint64_t) {}, true};
      MPI_Op_create(compose, 0, &op);
    }
    const int blocks = kind == "reduce_scatter" ? size_ : 1;
    const Buffer in(own_, element_.type, count_, blocks, true);
    const Buffer out(own_, element_.type, count_, blocks, true);
    element_.fill(in.data(), count_ * blocks, own_.next());
    element_.fill(out.data(), count_ * blocks, own_.next());
    if (kind == "allreduce") {
      IN_ANY_MODE(Allreduce, Iallreduce, in_place_ ? MPI_IN_PLACE : in.data(), out.data(), count_,
                  element_.type, op, comm_);
    } else if (kind == "scan") {
      IN_ANY_MODE(Scan, Iscan, in_place_ ? MPI_IN_PLACE : in.data(), out.data(), count_,
                  element_.type, op, comm_);
    } else if (kind == "exscan") {
      IN_ANY_MODE(Exscan, Iexscan, in_place_ ? MPI_IN_PLACE : in.data(), out.data(), count_,
                  element_.type, op, comm_);
    } else if (kind == "reduce") {
      reduce(in, out, op);
    } else {
      reduce_scatter(in, out, op);
    }
    note(in);
    note(out);
    if (is_users) MPI_Op_free(&op);
  }

  void reduce(const Buffer& in, const Buffer& out, MPI_Op op) {
#ifdef MPICH
    // MPICH 4.0 itself crashes in place at any other root.
    if (in_place_) root_ = 0;
#endif
    const bool is_root = rank_ == root_;
    void* result = is_root || own_.one_in(2) ? out.data() : nullptr;
    IN_ANY_MODE(Reduce, Ireduce, is_root && in_place_ ? MPI_IN_PLACE : in.data(), result, count_,
                element_.type, op, root_, comm_);
  }

  void reduce_scatter(const Buffer& in, const Buffer& out, MPI_Op op) {
    const void* sent = in_place_ ? MPI_IN_PLACE : in.data();
    char* start = static_cast<char*>(out.data());
    const std::vector<char> before(start, start + bytes_of(count_ * size_));
    std::vector<int> counts(size_, count_);
    if (all_.one_in(2)) {
      IN_ANY_MODE(Reduce_scatter_block, Ireduce_scatter_block, sent, out.data(), count_,
                  element_.type, op, comm_);
    } else {
      for (int& count : counts) count = all_.one_in(3) ? count * all_.below(3) / 2 : count;
      MPI_Reduce_scatter(sent, out.data(), counts.data(), element_.type, op, comm_);
    }
    // The libraries themselves sometimes work in the rest of the buffer, so it is judged apart.
    const auto kept = before.begin() + bytes_of(counts[rank_]);
    char* rest = start + bytes_of(counts[rank_]);
    if (!std::equal(kept, before.end(), rest)) line_ << " (wrote beyond the result)";
    std::copy(kept, before.end(), rest);
  }

  std::ptrdiff_t bytes_of(int elements) const {
    int bytes = 0;
    MPI_Type_size(element_.type, &bytes);
    return std::ptrdiff_t{bytes} * elements;
  }

  Dice all_;
  Dice own_;
  MPI_Comm comm_;
  int rank_ = 0;
  int size_ = 0;
  Element element_{};
  int count_;
  int root_;
  bool in_place_;
  // 0 is blocking, 1 nonblocking and 2 persistent.
  int mode_;
  std::ostringstream line_;
};

std::vector<int> members_of(MPI_Comm comm) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  std::vector<int> ranks(size);
  std::iota(ranks.begin(), ranks.end(), 0);
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Group world = MPI_GROUP_NULL;
  MPI_Comm_group(comm, &group);
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  std::vector<int> members(size);
  MPI_Group_translate_ranks(group, size, ranks.data(), world, members.data());
  MPI_Group_free(&group);
  MPI_Group_free(&world);
  return members;
}

}  // namespace

std::string random_call(Dice dice, MPI_Comm comm, bool must_block) {
  return RandomCall(dice, comm, must_block).make();
}

std::string inexact_sum(Dice dice, MPI_Comm comm, bool must_block) {
  // Exit handlers call this too, so these are never destroyed.
  static auto& first_sums = *new std::map<std::pair<std::vector<int>, int>, std::vector<double>>;
  static auto& mutex = *new std::mutex;
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  const int count = 8 << 3 * dice.below(4);
  std::vector<double> values(count);
  std::vector<double> sums(count);
  for (int i = 0; i < count; ++i) values[i] = 1.0 / (3 + 7 * rank + i);
  const bool blocks = must_block || dice.one_in(2);
  if (blocks) {
    MPI_Allreduce(values.data(), sums.data(), count, MPI_DOUBLE, MPI_SUM, comm);
  } else {
    std::vector<MPI_Request> requests(1);
    MPI_Iallreduce(values.data(), sums.data(), count, MPI_DOUBLE, MPI_SUM, comm, requests.data());
    complete_in_any_way(dice, requests);
  }
  const std::vector<int> members = members_of(comm);
  const std::lock_guard lock(mutex);
  const bool is_same =
      first_sums.try_emplace({members, blocks ? count : -count}, sums).first->second == sums;
  return "inexact sum of " + std::to_string(count) + (is_same ? ": same bits" : ": other bits");
}
