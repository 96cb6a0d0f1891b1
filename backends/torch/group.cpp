#include "torch/group.hpp"

#include <unistd.h>

#include <cstring>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/cpus.hpp"
#include "host/environment.hpp"
#include "interpose/shim/hooks.hpp"
#include "measure/clock.hpp"
#include "shm/own_blocks.hpp"
#include "support/random.hpp"
#include "support/text.hpp"
#include "support/units.hpp"
#include "workload/recording_marker.hpp"

namespace collscope::torch {
namespace {

using recording::tell_user;

// `rank 2`, or `ranks 0-1,5`.
std::string list_ranks(std::vector<int> ranks) {
  std::ranges::sort(ranks);
  return (ranks.size() > 1 ? "ranks " : "rank ") + host::format_cpu_list(ranks);
}

std::string describe(const Request& request, Collective collective,
                     const std::vector<int>& members) {
  std::string text = request.kind.label;
  const auto ranks = std::ssize(members);
  if (request.splits != nullptr) {
    text += fmt::format(", sending {} elements and receiving {}",
                        fmt::join(std::span(request.splits, ranks), "+"),
                        fmt::join(std::span(request.splits + ranks, ranks), "+"));
  } else if (collective != Collective::barrier) {
    text += ", " + support::plural(request.count, "element");
  }
  return has_root(collective) ? fmt::format("{}, root {}", text, members[request.root]) : text;
}

}  // namespace

Group::Group(const CollscopeGroupOptions& options)
    : members_(options.members, options.members + options.size),
      peers_(options, [this] { idle(); }),
      team_(peers_, executor::all_ranks(options.size)),
      placement_(executor::placement_by_label(team_, shm::node_label())) {
  // Each host has its own output, and so one rank that reports.
  const auto* whole_job = static_cast<const Group*>(options.whole_job);
  if (whole_job != nullptr ? whole_job->tally_.has_value()
                           : placement_.local_rank(team_.rank()) == 0 &&
                                 host::environment_variable(shim::report_variable) == "1") {
    tally_.emplace();
  }
  open_shared_memory();
  if (placement_.nodes() > 1)
    vote_.emplace(node_group_.node(peers_, placement_), peers_, placement_);
  tuning_ = whole_job != nullptr ? whole_job->tuning_ : share_tuning(team_);
  router_.emplace(peers_, placement_, node_group_, tuning_.get());
  start_recording(options);
}

// Without shared memory, every rank counts as a host of its own.
void Group::open_shared_memory() {
  static std::atomic<bool> has_warned = false;
  const auto meeting_place = [&] {
    return std::make_unique<Arrivals>(
        *peers_.team_among(placement_.members(placement_.node_of(team_.rank()))));
  };
  std::optional<std::string> lack;
  try {
    node_group_.node(peers_, placement_);
    arrivals_ = meeting_place();
  } catch (const Unsupported& reason) {
    lack = reason.what();
  }
  lack = team_.first_complaint(lack);
  if (!lack) return;
  if (!has_warned.exchange(true) && team_.rank() == 0)
    tell_user(fmt::format("warning: {}. Until then, all data goes through Gloo", *lack));
  placement_ = Placement::blocked(team_.size(), 1);
  node_group_ = {};
  node_group_.node(peers_, placement_);
  arrivals_ = meeting_place();
}

void Group::start_recording(const CollscopeGroupOptions& options) {
  if (options.whole_job != nullptr) {
    recording_ = static_cast<const Group*>(options.whole_job)->recording_;
  } else if (options.size == options.job_size) {
    const std::string file =
        team_.broadcast(host::environment_variable(shim::record_variable).value_or(""), 0);
    if (file.empty()) return;
    workload::WorkloadHeader header{options.program, "record", gloo_library_name, options.size};
    header.notes = {"Asynchronous calls count in full, although computation may have hidden them"};
    recording_ = std::make_shared<recording::Recording>(
        file, std::move(header), "those that the back end passes straight to Gloo");
    recording_->leave_messages_untimed();
    owns_recording_ = true;
  }
  if (!recording_) return;
  recorded_group_ = recording_->add_group(members_);
  leaves_all_to_gloo_ = team_.any(options.replaces_gloo != 0);
}

const Call& Group::kind_of(const CollscopeCallKind& kind, std::uint64_t label_hash) {
  if (const auto found = kinds_.find(label_hash); found != kinds_.end()) return found->second;
  const Collective collective = parse_collective(kind.collective);
  return kinds_[label_hash] = {.collective = collective,
                               .ranks = team_.size(),
                               .datatype = parse_datatype(kind.datatype),
                               .op = parse_op(kind.op),
                               .in_place = collective == Collective::allgather ||
                                           (reduces(collective) && !has_blocks(collective))};
}

bool Group::call(const Request& request, Buffers buffers, std::int64_t timeout_ms, int flags) {
  constexpr std::int64_t longest_ms = std::int64_t{1} << 40U;
  start_ns_ = next_check_ns_ = measure::now_ns();
  timeout_ns_ = std::min(timeout_ms > 0 ? timeout_ms : longest_ms, longest_ms) * 1'000'000;
  try {
    const bool is_done =
        agree_and_run(request, buffers, leaves_all_to_gloo_ ? flags | collscope_only_agree : flags);
    arrivals_->leave();
    return is_done;
  } catch (const Disagreement&) {
    arrivals_->leave();
    throw;
  } catch (const std::exception& error) {
    arrivals_->give_up(error.what());
    throw;
  }
}

bool Group::agree_and_run(const Request& request, Buffers buffers, int flags) {
  const std::uint64_t label_hash = support::hash_of(request.kind.label);
  call_ = kind_of(request.kind, label_hash);
  call_.count = request.count;
  call_.root = request.root;
  Problem problem = call_.problem();
  std::uint64_t fingerprint = label_hash;
  std::uint64_t share = 0;
  if (request.splits != nullptr) {
    problem.sent_counts.assign(request.splits, request.splits + call_.ranks);
    problem.received_counts.assign(request.splits + call_.ranks,
                                   request.splits + 2 * Count{call_.ranks});
    share = shm::OwnBlocks::of(problem, team_.rank()).balance;
  } else {
    fingerprint = support::mix(support::mix(label_hash, request.count), request.root);
  }
  // The shares of all ranks add up to zero if they make the same call.
  share += team_.rank() == 0 ? fingerprint * (1 - std::uint64_t{members_.size()}) : fingerprint;

  // A thread in the background must leave the core to the computation that it overlaps with.
  const std::int64_t spin_ns = (flags & collscope_in_background) != 0 ? 10'000
                               : vote_                                ? 200'000
                                                                      : 20'000'000;
  if (arrivals_->given_up()) check_ranks();
  std::uint64_t sum = arrivals_->arrive(share, spin_ns, [this] { check_ranks(); });
  const bool may_run = (flags & collscope_only_agree) == 0;
  const bool rides_on_vote = vote_ && may_run && call_.collective == Collective::allreduce &&
                             call_.bytes() <= shm::GroupVote::most_data_bytes;
  shm::GroupVote::Letter letter{.share = share};
  if (vote_) {
    if (rides_on_vote) std::copy_n(buffers.input, call_.bytes(), letter.data.begin());
    vote_->add_up(letter, rides_on_vote ? cpu::reduce_kernel(call_.datatype, call_.op) : nullptr,
                  call_.count);
    sum = letter.share;
  }
  if (sum != 0) explain_disagreement(request);

  const auto served_by = [&](const auto& name, bool is_done) {
    if (tally_) ++(*tally_)[{call_.collective, name}];
    return is_done;
  };
  if (!may_run) return served_by(leaves_all_to_gloo_ ? "Gloo" : "the reducers", false);
  if (rides_on_vote) std::copy_n(letter.data.begin(), call_.bytes(), buffers.output);
  if (rides_on_vote || (call_.count == 0 && request.splits == nullptr))
    return served_by("the ranks' agreement alone", true);
  const Router::Route& route = router_->route(call_, problem, fingerprint);
  if (!route.prepared) return served_by(route.name, false);
  if (std::ssize(scratch_) < route.prepared->scratch_bytes())
    scratch_.resize(route.prepared->scratch_bytes());
  buffers.scratch = scratch_.data();
  route.prepared->run(buffers);
  return served_by(route.name, true);
}

void Group::explain_disagreement(const Request& request) {
  constexpr std::size_t most_shown = 8;
  std::map<std::string, std::vector<int>> ranks_by_call;
  const std::vector<std::string> calls =
      team_.gather(describe(request, call_.collective, members_));
  for (std::size_t rank = 0; rank < calls.size(); ++rank)
    ranks_by_call[calls[rank]].push_back(members_[rank]);
  // The odd ones out come first.
  std::multimap<std::pair<std::size_t, int>, std::string> lines;
  for (const auto& [text, ranks] : ranks_by_call)
    lines.emplace(std::pair(ranks.size(), ranks.front()),
                  fmt::format("\n  {}: {}", list_ranks(ranks), text));
  std::string text = "the ranks make different calls:";
  std::size_t shown = 0;
  for (const auto& [order, line] : lines) {
    if (shown++ < most_shown) text += line;
  }
  throw Disagreement(team_.broadcast(text, 0));
}

std::string Group::name_ranks(const std::vector<int>& on_this_host) const {
  std::vector<int> ranks;
  ranks.reserve(on_this_host.size());
  for (const int local : on_this_host)
    ranks.push_back(members_[placement_.members(placement_.node_of(team_.rank()))[local]]);
  return list_ranks(ranks);
}

// Between hosts, the rank that this one waits for may itself be waiting for another. Then only a
// roll call can name the culprit, and that is the caller's.
void Group::check_ranks() {
  if (is_aborted_)
    throw RankFailure(list_ranks({members_[team_.rank()]}) + " has aborted the group");
  const std::vector<int> dead = arrivals_->dead();
  if (const std::optional<std::string> reason = arrivals_->given_up())
    vote_ ? throw MachineError(*reason) : throw RankFailure(*reason);
  if (!dead.empty()) throw RankFailure(name_ranks(dead) + " died, or left the group");
  if (measure::now_ns() - start_ns_ < timeout_ns_) return;
  const std::string time = support::format_time(static_cast<double>(timeout_ns_));
  const std::vector<int> absent = arrivals_->absent();
  if (absent.empty()) throw MachineError("it did not end within the timeout of " + time);
  throw RankFailure(
      fmt::format("{} did not make this call within the timeout of {}", name_ranks(absent), time));
}

// While a host's first rank talks to other hosts, Gloo's threads need the cores of the rest.
void Group::idle() {
  if (vote_) usleep(20);
  if (measure::now_ns() < next_check_ns_) return;
  next_check_ns_ = measure::now_ns() + 20'000'000;
  check_ranks();
}

void Group::record_last_call() {
  recording_->add_call({.collective = call_.collective,
                        .group = recorded_group_,
                        .bytes = call_.bytes(),
                        .datatype = call_.datatype,
                        .op = call_.op,
                        .root = call_.root,
                        .in_place = call_.in_place},
                       start_ns_, measure::now_ns());
}

void Group::finish(std::int64_t timeout_ms) {
  if (tally_ && (!tally_->empty() || tuning_)) {
    std::string text = fmt::format("served, on rank {} in a group of {}:", members_[team_.rank()],
                                   support::plural(team_.size(), "rank"));
    for (const auto& [kind, calls] : *tally_)
      text += fmt::format("\n  {}: {} by {}", name_of(kind.first), support::plural(calls, "call"),
                          kind.second);
    tell_user(tally_->empty() ? text + " no call" : text);
  }
  if (!owns_recording_) return;
  call({{"barrier", "uint8", "sum", "the end of the program"}}, {}, timeout_ms, 0);
  recording_->finish(team_, placement_);
  if (team_.rank() != 0) workload::RecordingMarker::note_other_rank();
}

}  // namespace collscope::torch
