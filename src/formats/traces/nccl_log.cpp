// One rank's calls in a log of NCCL or RCCL: those of the first process, on its first GPU.
#include <algorithm>
#include <set>

#include "formats/traces/nccl_processes.hpp"
#include "formats/traces/readers.hpp"

namespace collscope::traces {
namespace {

// Whose a line is may only be clear at the end, so all are kept until then, and kept small.
struct LoggedCall {
  Count count;
  std::uint32_t line;
  int comm;
  int root;
  std::uint8_t operation;
  Datatype datatype;
  Op op;
  bool in_place;
};

// One rank's handle of a communicator. An address can be reused for another size.
struct LoggedComm {
  int process;
  std::string address;
  int ranks;
  /// From its line of INIT; otherwise -1.
  int device = -1;
  /// The devices that were current during its calls.
  std::set<int> current_devices{};
  /// The line of its first call, and a hash of them all.
  Count first_line = 0;
  std::size_t hash = 0;

  int likely_device() const {
    return device >= 0 || current_devices.size() != 1 ? device : *current_devices.begin();
  }
};

class NcclLogReader {
 public:
  NcclLogReader(const fs::path& path, const WorkloadOptions& options)
      : rank_(path, options, "nccl", "logged call", "line"), options_(options) {}

  void read_line(std::string_view line, Count number) {
    const Count seen = nccl_calls_seen(line);
    rank_.trace.account.see(seen);
    const NcclLine parsed = parse_nccl_line(line);
    for (const NcclInitLine& it : parsed.inits) {
      const int process = processes_.add(it.origin, it.comm, number);
      sizes_[{process, std::string(it.comm)}] = it.ranks;
      comms_[comm_of(process, it.comm, it.ranks)].device = it.device;
    }
    for (const NcclCallLine& it : parsed.calls) keep(it, number);
    if (seen > std::ssize(parsed.calls))
      rank_.leave_out("the line is cut short, or is no call in NCCL's form",
                      {number, seen - std::ssize(parsed.calls)});
  }

  ParsedTrace finish() {
    merge_spellings();
    const auto first = std::ranges::find_if(
        calls_, [&](const LoggedCall& it) { return comms_[it.comm].process >= 0; });
    const LoggedComm own = first == calls_.end() ? LoggedComm{-1, "", 0} : comms_[first->comm];
    const std::string process = own.process < 0 ? "" : processes_.name_of(own.process);
    const std::set<int> twins = other_ranks_without_init(own);
    for (; !calls_.empty(); calls_.pop_front()) {
      const LoggedCall& call = calls_.front();
      const LoggedComm& comm = comms_[call.comm];
      if (comm.process < 0) {
        rank_.leave_out("the line is torn, and its process is unknown", {call.line});
      } else if (comm.process != own.process) {
        rank_.leave_out("the line names another process", {call.line});
      } else if (!is_on_same_device(comm, own) || twins.contains(call.comm)) {
        rank_.leave_out("the call is another rank's, on another GPU of the process", {call.line});
      } else {
        add(call);
      }
    }
    close_exchange();
    if (!process.empty()) rank_.note("These are the calls of process " + process);
    rank_.note("The log has no times, and so no computation");
    return rank_.finish();
  }

 private:
  int comm_of(int process, std::string_view address, int ranks) {
    const auto [entry, is_new] =
        comm_numbers_.try_emplace({process, std::string(address), ranks}, comms_.size());
    if (is_new) comms_.push_back({process, std::string(address), ranks});
    return entry->second;
  }

  void keep(const NcclCallLine& it, Count line) {
    using enum Datatype;
    // The last two are the 8-bit floats.
    constexpr std::array datatypes{int8,    uint8,   int32,   uint32,   int64, uint64,
                                   float16, float32, float64, bfloat16, uint8, uint8};
    constexpr std::array ops{Op::sum, Op::prod, Op::max, Op::min, Op::avg};
    if (it.datatype >= std::ssize(datatypes))
      return rank_.leave_out(fmt::format("NCCL's datatype {} is unknown", it.datatype), {line});
    const int process = processes_.add(it.origin, it.comm, line);
    const int ranks = it.ranks > 0 ? it.ranks : sizes_[{process, std::string(it.comm)}];
    if (ranks > 0 && it.root >= ranks)
      return rank_.leave_out("the root or peer is beyond nranks", {line});
    const auto operation = std::ranges::find(operations_, it.operation) - operations_.begin();
    if (operation > UINT8_MAX) return rank_.leave_out("the log names over 256 operations", {line});
    if (operation == std::ssize(operations_)) operations_.emplace_back(it.operation);
    // Higher operators are sums with a factor, which the program has made.
    calls_.push_back({it.count, static_cast<std::uint32_t>(line), comm_of(process, it.comm, ranks),
                      it.root, static_cast<std::uint8_t>(operation), datatypes.at(it.datatype),
                      it.op < std::ssize(ops) ? ops.at(it.op) : Op::sum, it.in_place});
    if (it.origin.device >= 0) comms_[calls_.back().comm].current_devices.insert(it.origin.device);
  }

  void merge_spellings() {
    const std::vector<int> truth = processes_.resolve();
    std::vector<int> merged(comms_.size());
    for (std::size_t i = 0; i < merged.size(); ++i) {
      const LoggedComm spelt = comms_[i];
      const int process = truth[spelt.process];
      merged[i] = comm_of(process, spelt.address,
                          spelt.ranks > 0 ? spelt.ranks : sizes_[{process, spelt.address}]);
      LoggedComm& comm = comms_[merged[i]];
      comm.device = std::max(comm.device, spelt.device);
      comm.current_devices.insert(spelt.current_devices.begin(), spelt.current_devices.end());
    }
    for (LoggedCall& call : calls_) {
      call.comm = merged[call.comm];
      LoggedComm& comm = comms_[call.comm];
      if (comm.first_line == 0) comm.first_line = call.line;
      comm.hash = (comm.hash * 1000003 + call.count) * 257 + call.operation;
    }
  }

  static bool is_on_same_device(const LoggedComm& a, const LoggedComm& b) {
    return std::min(a.likely_device(), b.likely_device()) < 0 ||
           a.likely_device() == b.likely_device();
  }

  // One thread can drive several GPUs without changing its current device. Without INIT's lines,
  // the only sign is that each communicator has a twin that makes the very same calls.
  std::set<int> other_ranks_without_init(const LoggedComm& own) const {
    std::map<std::pair<int, std::size_t>, std::map<Count, int>> alike;
    for (int i = 0; i < std::ssize(comms_); ++i) {
      const LoggedComm& it = comms_[i];
      if (it.process == own.process && it.first_line > 0 && it.device < 0 && it.ranks != 1 &&
          is_on_same_device(it, own))
        alike[{it.ranks, it.hash}][it.first_line] = i;
    }
    std::set<int> others;
    for (const auto& [calls, comms] : alike) {
      if (comms.size() == 1) return {};
      for (auto it = std::next(comms.begin()); it != comms.end(); ++it) others.insert(it->second);
    }
    if (others.empty() || options_.gpus_per_process == 1) return {};
    const std::map<Count, int>& twins = alike.begin()->second;
    if (options_.gpus_per_process == std::ssize(twins)) return others;
    throw InputError(fmt::format(
        "line {}: {} communicators of one process make the same calls, and no line of INIT says "
        "whether they are ranks of one group; add --gpus-per-process {} if they are, and "
        "--gpus-per-process 1 if not",
        twins.rbegin()->first, twins.size(), twins.size()));
  }

  void add(const LoggedCall& logged) {
    const std::size_t number =
        group_numbers_.try_emplace(logged.comm, group_numbers_.size() + 1).first->second;
    TracedCall call{operations_[logged.operation], fmt::format("comm{}", number),
                    comms_[logged.comm].ranks};
    const std::optional<Collective> collective = traced_collective(call.operation);
    call.event = {.datatype = logged.datatype,
                  .op = logged.op,
                  .root = logged.root,
                  .in_place = logged.in_place && collective == Collective::allreduce};
    // NCCL counts one block. RCCL's AllToAllv has a count for each peer, and prints none of them.
    if (!call.operation.ends_with('v') || !collective) {
      (collective && has_blocks(*collective) ? call.block_bytes : call.whole_bytes) =
          bounded_product(logged.count, size_bytes(logged.datatype));
    }
    const std::string_view message = collective ? "" : traced_message(call.operation);
    if (message.empty()) {
      close_exchange();
      return rank_.add(call, {logged.line});
    }
    std::set<int>& peers = message == "send" ? sent_to_ : received_from_;
    if (!exchange_.empty() &&
        (exchange_[0].first.group != call.group || peers.contains(logged.root)))
      close_exchange();
    peers.insert(logged.root);
    exchange_.emplace_back(std::move(call), logged.line);
  }

  // A send to every rank and a receive from each is how an alltoall is written in NCCL.
  void close_exchange() {
    if (exchange_.empty()) return;
    TracedCall all = exchange_[0].first;
    const int ranks = all.group_size > 0 ? all.group_size : rank_.size_of(all.group);
    if (std::ssize(sent_to_) == ranks && std::ssize(received_from_) == ranks) {
      all.operation = "alltoall";
      all.whole_bytes = 0;
      for (const auto& [call, line] : exchange_) {
        if (traced_message(call.operation) == "send")
          all.whole_bytes = bounded_product(*all.whole_bytes + *call.whole_bytes, 1);
      }
      rank_.add(all, {exchange_[0].second, std::ssize(exchange_)});
    } else {
      for (const auto& [call, line] : exchange_) rank_.add(call, {line});
    }
    exchange_.clear();
    sent_to_.clear();
    received_from_.clear();
  }

  TracedRank rank_;
  const WorkloadOptions& options_;
  NcclProcesses processes_;
  std::deque<LoggedCall> calls_;
  std::vector<std::string> operations_;
  std::vector<LoggedComm> comms_;
  std::map<std::tuple<int, std::string, int>, int> comm_numbers_;
  /// By process and address, the size in the last line of INIT.
  std::map<std::pair<int, std::string>, int> sizes_;
  std::map<int, std::size_t> group_numbers_;
  /// The sends and receives that may yet make an alltoall, with their lines.
  std::vector<std::pair<TracedCall, Count>> exchange_;
  std::set<int> sent_to_;
  std::set<int> received_from_;
};

}  // namespace

ParsedTrace read_nccl_log(TraceFile& file, const WorkloadOptions& options) {
  NcclLogReader reader(file.path(), options);
  workload::for_each_line(file.stream(), [&](const std::string& line, Count number) {
    reader.read_line(line, number);
  });
  return reader.finish();
}

}  // namespace collscope::traces
