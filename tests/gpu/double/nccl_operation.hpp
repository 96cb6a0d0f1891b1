// A communicator of the NCCL double, one collective on it, and the result that it must give.
#pragma once

#include <nccl.h>

#include <array>
#include <list>
#include <map>
#include <numeric>
#include <span>
#include <vector>

#include <fmt/format.h>

#include "cpu/reduce_kernels.hpp"
#include "double.hpp"
#include "mailboxes.hpp"
#include "model/element.hpp"
#include "support/text.hpp"

struct ncclComm {  // NOLINT(readability-identifier-naming): the name is NCCL's
  gpu_double::Mailboxes mailboxes;
  int ranks;
  int rank;
  std::string algorithm = collscope::support::to_upper(gpu_double::setting("NCCL_ALGO"));
  std::string protocol = collscope::support::to_upper(gpu_double::setting("NCCL_PROTO"));
  long collectives = 0;
  std::map<int, long> sends{};
  std::map<int, long> receives{};
  ncclResult_t failure = ncclSuccess;

  cudaStream_t stream = nullptr;
  int channels = 2;
  bool has_collnet = false;
  bool has_graph_work = false;

  struct Registration {
    const char* start;
    std::size_t bytes;
    bool is_window;
  };
  std::list<Registration> registrations{};

  /// Those of a tuner plug-in, where there is one.
  std::function<void(int collective, std::size_t bytes, float* costs, int* channels)> ask_tuner{};
  std::function<void()> stop_tuner{};
};

namespace gpu_double {

using namespace collscope;

inline Datatype datatype_of(ncclDataType_t type) {
  using enum Datatype;
  return std::array{int8,    uint8,   int32,   uint32,   int64,       uint64,
                    float16, float32, float64, bfloat16, float8_e4m3, float8_e5m2}
      .at(type);
}

struct Operation {
  std::string name;
  const void* in;
  void* out;
  std::size_t count;
  ncclDataType_t type;
  ncclRedOp_t op = ncclSum;
  int root = -1;

  std::size_t block_bytes() const { return count * size_bytes(datatype_of(type)); }
  std::string signature() const {
    return fmt::format("{} {} {} {} {}:", name, count, +type, +op, root);
  }
  bool is(const char* names) const {
    return support::glob_matches(fmt::format("@({})", names), name, true);
  }
  std::size_t in_bytes(const ncclComm& comm) const {
    if (is("Broadcast|Scatter") && comm.rank != root) return 0;
    return block_bytes() * (is("ReduceScatter|AlltoAll|Scatter") ? comm.ranks : 1);
  }
  std::size_t out_bytes(const ncclComm& comm) const {
    if (is("Reduce|Gather") && comm.rank != root) return 0;
    return block_bytes() * (is("AllGather|AlltoAll|Gather") ? comm.ranks : 1);
  }
};

// NCCL divides the sum of integers, and multiplies each floating-point input.
inline void average(Datatype datatype, std::string& bytes, int ranks, bool is_sum) {
  with_element_type(datatype, [&]<class T>(T) {
    using Wide = Arithmetic<T>;
    for (T& value : std::span(reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T))) {
      if constexpr (std::is_integral_v<T>) {
        if (is_sum) value = static_cast<T>(value / static_cast<std::common_type_t<T, int>>(ranks));
      } else if (!is_sum) {
        value = T(static_cast<Wide>(value) * static_cast<Wide>(T(static_cast<Wide>(1.0 / ranks))));
      }
    }
  });
}

inline std::string result_of(const Operation& call, const ncclComm& comm,
                             std::vector<std::string> inputs) {
  for (std::string& input : inputs) {
    if (call.is("ReduceScatter|AlltoAll|Scatter") && !input.empty()) {
      input = input.substr(comm.rank * call.block_bytes(), call.block_bytes());
    }
  }
  if (!call.is("*Reduce*")) return std::accumulate(inputs.begin(), inputs.end(), std::string());
  const Datatype datatype = datatype_of(call.type);
  const Op op = std::array{Op::sum, Op::prod, Op::max, Op::min, Op::avg}.at(call.op);
  const auto data = [](std::string& bytes) { return reinterpret_cast<std::byte*>(bytes.data()); };
  for (std::string& input : inputs) {
    if (op == Op::avg) average(datatype, input, comm.ranks, false);
    if (&input != inputs.data()) {
      cpu::reduce_kernel(datatype, op)(data(inputs[0]), data(inputs[0]), data(input),
                                       static_cast<Count>(call.count));
    }
  }
  if (op == Op::avg) average(datatype, inputs[0], comm.ranks, true);
  return inputs[0];
}

}  // namespace gpu_double
