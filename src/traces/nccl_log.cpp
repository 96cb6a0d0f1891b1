// What NCCL and RCCL print with NCCL_DEBUG=INFO and NCCL_DEBUG_SUBSYS=COLL,INIT:
//
//   host:812:812 [0] NCCL INFO AllGather: opCount 1f sendbuff 0x.. recvbuff 0x.. count 1024
//       datatype 9 op 0 root 0 comm 0x55 [nranks=8] stream 0x..
#include <set>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "core/text.hpp"
#include "core/units.hpp"
#include "traces/readers.hpp"

namespace collscope {
namespace {

// The word that follows `key`; empty if there is none.
std::string_view field_after(std::string_view text, std::string_view key) {
  const auto at = text.find(key);
  if (at == std::string::npos) return {};
  text.remove_prefix(at + key.size());
  return text.substr(0, text.find_first_of(" ]\r"));
}

Count logged_number(std::string_view text, std::string_view key, Count most) {
  const Count number = parse_integer(field_after(text, key));
  require_within(number, 0, most);
  return number;
}

// `host:pid` and the device. The thread between them changes.
std::string process_of(std::string_view prefix) {
  const auto device = prefix.rfind(" [");
  const std::string_view ids = prefix.substr(0, device);
  const std::string_view word = ids.substr(ids.find_last_of(" ]") + 1);
  return fmt::format("{}{}", word.substr(0, word.rfind(':')),
                     device == std::string::npos ? "" : prefix.substr(device));
}

class NcclLogReader {
 public:
  explicit NcclLogReader(const WorkloadOptions& options) : rank_(options) {}

  void read_line(std::string_view line) {
    constexpr std::string_view mark = " NCCL INFO ";
    const auto at = line.find(mark);
    if (at == std::string::npos) return;
    const std::string_view message = line.substr(at + mark.size());
    const auto name_end = message.find(": opCount ");
    if (name_end == std::string::npos && message.find(" nranks ") == std::string::npos) return;
    const std::string process = process_of(line.substr(0, at));
    if (name_end == std::string::npos) {
      sizes_[process + std::string(field_after(message, "comm "))] =
          static_cast<int>(logged_number(message, " nranks ", max_ranks));
      return;
    }
    // Other output without a line end runs into the host's name.
    if (process_.empty() || process_.ends_with(process)) process_ = process;
    if (!process.ends_with(process_)) {
      ++others_calls_;
      return;
    }
    if (field_after(message, " stream ").empty())
      throw InputError("the line is cut short; remove it, or copy the log again");
    add(std::string(message.substr(0, name_end)), message);
  }

  Workload finish() {
    close_exchange();
    Workload workload = rank_.finish({"", "nccl", "", 0});
    workload.header.notes.push_back(fmt::format(
        "These are the calls of {}; the log has no times, and so no computation", process_));
    if (others_calls_ > 0) {
      workload.header.notes.push_back(
          fmt::format("Left out, as other processes': {}", plural(others_calls_, "call")));
    }
    return workload;
  }

 private:
  void add(const std::string& name, std::string_view message) {
    using enum Datatype;
    constexpr std::array datatypes{int8,    uint8,   int32,   uint32,   int64, uint64,
                                   float16, float32, float64, bfloat16, uint8, uint8};
    constexpr std::array ops{Op::sum, Op::prod, Op::max, Op::min, Op::avg};
    const std::string comm(field_after(message, " comm "));
    const int size = message.find("[nranks=") != std::string::npos
                         ? static_cast<int>(logged_number(message, "[nranks=", max_ranks))
                         : sizes_[process_ + comm];
    // An address can be reused for another communicator.
    const auto number = names_.try_emplace({comm, size}, names_.size() + 1).first->second;
    Event event{
        .group = rank_.group(fmt::format("comm{}", number), size),
        .datatype = datatypes.at(logged_number(message, " datatype ", datatypes.size() - 1))};
    event.bytes =
        bounded_product(parse_integer(field_after(message, " count ")), size_bytes(event.datatype));
    const int root =
        static_cast<int>(logged_number(message, " root ", size > 0 ? size - 1 : max_ranks));
    if (name == "Send") return add_send(event, root);
    if (name == "Recv") return;
    close_exchange();
    const std::optional<Collective> collective = traced_collective(name);
    if (!collective) return rank_.leave_out(name);
    event.collective = *collective;
    event.root = has_root(*collective) ? root : 0;
    if (const auto op = static_cast<std::size_t>(logged_number(message, " op ", 1 << 30));
        op < ops.size())
      event.op = ops.at(op);
    // NCCL counts one block.
    if (has_blocks(*collective))
      event.bytes = rank_.whole_bytes(Collective::allgather, event.group, event.bytes);
    event.in_place = *collective == Collective::allreduce &&
                     field_after(message, "sendbuff ") == field_after(message, "recvbuff ");
    rank_.events.push_back(event);
  }

  // A send to every rank of a communicator is how an alltoall is written in NCCL.
  void add_send(const Event& event, int peer) {
    if (event.group != exchange_.group || peers_.contains(peer)) close_exchange();
    exchange_ = {.collective = Collective::alltoall,
                 .group = event.group,
                 .bytes = exchange_.bytes + event.bytes,
                 .datatype = event.datatype};
    peers_.insert(peer);
  }

  void close_exchange() {
    if (peers_.empty()) return;
    if (std::ssize(peers_) == rank_.size_of(exchange_.group)) {
      rank_.events.push_back(exchange_);
    } else {
      rank_.leave_out("Send", std::ssize(peers_));
    }
    peers_.clear();
    exchange_ = {};
  }

  TracedRank rank_;
  std::string process_;
  Count others_calls_ = 0;
  std::map<std::string, int> sizes_;
  std::map<std::pair<std::string, int>, std::size_t> names_;
  Event exchange_;
  std::set<int> peers_;
};

}  // namespace

Workload read_nccl_log(TraceFile& file, const WorkloadOptions& options) {
  NcclLogReader reader(options);
  for_each_line(file.stream(), [&](const std::string& line) { reader.read_line(line); });
  return reader.finish();
}

}  // namespace collscope
