#include "executor/compiler.hpp"

#include <algorithm>

#include "schedule/lowering.hpp"
#include "schedule/overlap.hpp"

namespace collscope::executor {
namespace {

class ScheduleCompiler {
 public:
  ScheduleCompiler(Count element_bytes, const CompileOptions& options)
      : element_bytes_(element_bytes), options_(options) {}

  CompiledSchedule compile(const Schedule& schedule) && {
    const bool is_on_device = options_.stream != StreamUse::none;
    if (options_.pace == Pace::lockstep) {
      for (const Step& step : schedule.steps) {
        const Step lowered = lower(step, schedule);
        add_step(is_on_device ? separate_copies(lowered, schedule) : lowered);
      }
    } else {
      for (const auto& [lowered, events] : overlap(schedule)) {
        for (const TransferEvent& event : events) add_event(event);
        add_step(lowered);
      }
    }
    if (is_on_device) add({Code::finish});
    synchronize();
    result_.is_blocking = options_.is_blocking;
    return std::move(result_);
  }

 private:
  using Code = Instruction::Code;

  void add(const Instruction& instruction) { result_.instructions.push_back(instruction); }
  int message_count() const { return static_cast<int>(result_.messages.size()); }
  Address in_bytes(Address address, Count beyond = 0) const {
    return {address.buffer, address.offset * element_bytes_ + beyond};
  }

  // A transport that knows nothing of the stream must not start before the kernels have ended.
  void synchronize() {
    if (options_.stream == StreamUse::local_ops) add({Code::synchronize});
  }

  void add_step(const Step& lowered) {
    result_.scratch_bytes =
        std::max(result_.scratch_bytes, scratch_extent(lowered) * element_bytes_);
    for (const auto& [region, operations] : regions_of(lowered, ++steps_, element_bytes_)) {
      if (region.activity != Activity::communication) {
        for (const Operation& op : operations) add_local(op);
      } else if (options_.pace == Pace::lockstep) {
        add_transfers(operations);
      }
      result_.regions.emplace_back(region, result_.instructions.size());
    }
  }

  void add_local(const Operation& op) {
    const bool reduces = op.kind == Operation::Kind::reduce;
    add({.code = reduces ? Code::reduce : Code::copy,
         .count = reduces ? op.count : op.count * element_bytes_,
         .to = in_bytes(op.to),
         .left = in_bytes(op.from),
         .right = in_bytes(op.right)});
  }

  void add_messages(const Operation& op) {
    const Count bytes = op.count * element_bytes_;
    for (Count done = 0; done == 0 || done < bytes; done += options_.max_message_bytes) {
      result_.messages.push_back({.address = in_bytes(op.is_outgoing() ? op.from : op.to, done),
                                  .bytes = std::min(options_.max_message_bytes, bytes - done),
                                  .peer = op.peer,
                                  .number = message_count(),
                                  .is_send = op.is_outgoing()});
    }
  }

  void start_messages(int first) {
    for (int number = first; number < message_count(); ++number)
      add({result_.messages[number].is_send ? Code::start_send : Code::start_receive, number});
  }

  // Receives start first. A blocking call is the quickest, so it serves wherever it can do a step.
  void add_transfers(std::span<const Operation> transfers) {
    synchronize();
    const int first = message_count();
    for (const Operation& op : transfers) {
      if (!op.is_outgoing()) add_messages(op);
    }
    const int receives = message_count() - first;
    for (const Operation& op : transfers) {
      if (op.is_outgoing()) add_messages(op);
    }
    const int sends = message_count() - first - receives;
    if (options_.is_blocking && receives <= 1 && sends <= 1) {
      add({sends == 0 ? Code::receive : receives == 0 ? Code::send : Code::send_receive, first});
    } else {
      start_messages(first);
      add({Code::wait, first, receives + sends});
    }
  }

  void add_event(const TransferEvent& event) {
    if (event.start) {
      add_messages(*event.start);
      start_messages(first_messages_.back());
      first_messages_.push_back(message_count());
      return;
    }
    for (int number = first_messages_[event.awaited]; number < first_messages_[event.awaited + 1];
         ++number) {
      add({Code::wait, number, 1});
    }
  }

  Count element_bytes_;
  CompileOptions options_;
  CompiledSchedule result_;
  int steps_ = 0;
  // The first message of each transfer that an event has started, and then the end.
  std::vector<int> first_messages_{0};
};

}  // namespace

CompiledSchedule compile_schedule(const Schedule& schedule, Datatype datatype,
                                  const CompileOptions& options) {
  return ScheduleCompiler(size_bytes(datatype), options).compile(schedule);
}

}  // namespace collscope::executor
