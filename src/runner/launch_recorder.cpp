#include "runner/launch_recorder.hpp"

#include <algorithm>

#include <collscope/error.hpp>

#include "host/system_info.hpp"
#include "runner/agreement.hpp"
#include "support/json_file.hpp"

namespace collscope::runner {

void LaunchRecorder::begin(int case_id) {
  write([&](results::LaunchWriter& to) { to.begin(case_id); });
}

void LaunchRecorder::commit(int case_id, const Outcome& outcome,
                            const std::vector<std::int64_t>& samples_ns) {
  if (outcome.status == Status::ok && !samples_ns.empty()) {
    least_call_ns[case_id] =
        static_cast<double>(std::ranges::min(samples_ns)) / outcome.calls_per_sample;
  }
  has_failure = has_failure || is_failure(outcome.status);
  write([&](results::LaunchWriter& to) { to.commit(case_id, outcome, samples_ns); });
}

bool LaunchRecorder::is_in_sample(const RankProfile& own) {
  if (team_.size() <= results::most_profiled_ranks) return true;
  std::vector<results::RankDelays> all;
  for (const std::string& text : team_.gather(support::Json(results::delays_of(own)).dump())) {
    all.push_back(support::Json::parse(text));
  }
  const support::Json sample = support::Json::parse(
      team_.broadcast(all.empty() ? "" : support::Json(results::sample_of_ranks(all)).dump(), 0));
  return std::ranges::binary_search(sample.get<std::vector<int>>(), team_.rank());
}

void LaunchRecorder::profile(int case_id, const CallProfile& own) {
  CallProfile profile = own;
  profile.links = links;
  if (round_ > 1) profile.ranks.front().timeline.clear();  // only the first is shown
  RankProfile& rank = profile.ranks.front();
  rank.rank = team_.rank();
  const std::vector<std::string> ranks =
      team_.gather(is_in_sample(rank) ? results::to_text(rank) : "");
  write([&](results::LaunchWriter& to) {
    to.add_profile(case_id, results::profile_line(case_id, profile, ranks));
  });
}

void LaunchRecorder::dip(const Dip& found, bool names_this_rank) {
  constexpr std::size_t most_named = 16;
  static const std::string own_host = host::detect_system().host;
  const std::vector<std::string> hosts = team_.gather(names_this_rank ? own_host : "");
  Dip named = found;
  for (int rank = 0; rank < std::ssize(hosts); ++rank) {
    if (hosts[rank].empty() || ++named.rank_count > static_cast<int>(most_named)) continue;
    named.ranks.push_back(rank);
    named.hosts.push_back(hosts[rank]);
  }
  if (named.rank_count == team_.size() && team_.size() > 1) named = found;
  write([&](results::LaunchWriter& to) { to.add_dip(named); });
}

bool LaunchRecorder::wants_to_stop() const {
  return write_error.has_value() || has_stop_signal();
}

void LaunchRecorder::observe(int case_id, const Call& call, const Observation& seen) {
  std::string line;
  if (seen.sent) {
    const bool is_idle = call.split.seat_of(team_.rank(), call.ranks).is_idle;
    line = results::traffic_line(
        case_id, team_.gather(results::to_text(is_idle ? std::vector<Flow>{} : *seen.sent)));
  }
  write([&](results::LaunchWriter& to) { to.observe(case_id, seen, line); });
}

void LaunchRecorder::write(const std::function<void(results::LaunchWriter&)>& action) {
  try {
    if (writer && !write_error) action(*writer);
  } catch (const MachineError& error) {
    write_error = error.what();
  }
}

}  // namespace collscope::runner
