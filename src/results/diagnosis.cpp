#include "results/diagnosis.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "results/breakdown.hpp"

namespace collscope::results {
namespace {

// A rank is named if its delay is this share of the call, and this long.
constexpr double least_delay_share = 0.1;
constexpr double least_delay_ns = 1000;

// The lower of two middle values, so that one of two ranks can stand out.
double usual(std::vector<double> values) {
  std::ranges::sort(values);
  return values[(values.size() - 1) / 2];
}

std::vector<double> beyond_usual(const CallProfile& profile, double RankProfile::*field) {
  std::vector<double> values;
  values.reserve(profile.ranks.size());
  for (const RankProfile& rank : profile.ranks) values.push_back(rank.*field);
  const double typical = usual(values);
  for (double& value : values) value -= typical;
  return values;
}

// The root of a tree has more to do by design, so a stage is compared with those of other ranks
// that do the same to as many bytes. A call that marks no communication may be waiting anywhere.
std::vector<double> excess_work_ns(const CallProfile& profile) {
  const auto kind_of = [](const Stage& s) { return std::tuple(s.phase, s.activity, s.bytes); };
  using Times = std::map<decltype(kind_of({})), std::vector<double>>;
  std::vector<Times> of_rank;
  Times means;
  for (const RankProfile& rank : profile.ranks) {
    const bool is_marked =
        std::ranges::count(rank.stages, Activity::communication, &Stage::activity) > 0;
    Times& own = of_rank.emplace_back();
    for (const Stage& stage : rank.stages) {
      if (stage.activity != Activity::communication &&
          (is_marked || stage.activity != Activity::other)) {
        own[kind_of(stage)].push_back(stage.time_ns);
      }
    }
    for (const auto& [kind, times] : own) means[kind].push_back(stats::median(times));
  }
  for (auto& [kind, times] : means) times = {usual(times)};
  std::vector<double> excess;
  for (const Times& own : of_rank) {
    double& sum_ns = excess.emplace_back();
    for (const auto& [kind, times] : own) {
      for (const double time_ns : times) sum_ns += time_ns - means[kind].front();
    }
  }
  return excess;
}

double bound_among_ns(const Call& call, int members, const LinkSpeed& link) {
  if (members < 2) return 0;
  const double others = static_cast<double>(members - 1) / members;
  const double vectors = call.collective == Collective::allreduce ? 2 * others
                         : has_blocks(call.collective)            ? others
                                                                  : 1;
  // One rank can send to all others in about one latency, where none has to pass anything on.
  const bool relays = !has_blocks(call.collective) || reduces(call.collective);
  return (relays ? std::ceil(std::log2(members)) : 1) * link.latency_ns +
         vectors * static_cast<double>(call.bytes()) / link.bytes_per_ns;
}

}  // namespace

std::vector<SlowRank> find_slow_ranks(const CallProfile& profile, bool oversubscribed) {
  using Cause = SlowRank::Cause;
  const double threshold_ns =
      std::max({least_delay_share * profile.traced_ns, least_delay_ns, 2 * profile.clock_error_ns});
  const std::vector<double> late = beyond_usual(profile, &RankProfile::arrival_ns);
  const std::vector<double> slow = excess_work_ns(profile);
  const std::vector<double> away = beyond_usual(profile, &RankProfile::off_cpu_ns);
  std::vector<SlowRank> found;
  for (std::size_t i = 0; i < profile.ranks.size(); ++i) {
    const int rank = profile.ranks[i].rank;
    const std::array causes{
        SlowRank{rank, Cause::arrives_late, late[i]}, SlowRank{rank, Cause::works_slowly, slow[i]},
        SlowRank{rank, Cause::is_off_its_processor, oversubscribed ? 0 : away[i]}};
    const SlowRank worst = *std::ranges::max_element(causes, {}, &SlowRank::delay_ns);
    if (worst.delay_ns > threshold_ns) found.push_back(worst);
  }
  std::ranges::stable_sort(found, std::greater{}, &SlowRank::delay_ns);
  return found;
}

std::optional<double> lower_bound_ns(const Call& call, int nodes, const Links& links) {
  const std::optional<LinkSpeed>& first =
      links.within_node ? links.within_node : links.between_nodes;
  if (!first || call.memory != Memory::host || call.pattern != CountPattern{} || call.ranks < 2 ||
      is_point_to_point(call.collective)) {
    return std::nullopt;
  }
  const LinkSpeed far = links.between_nodes.value_or(*first);
  const LinkSpeed best{std::min(first->latency_ns, far.latency_ns),
                       std::max(first->bytes_per_ns, far.bytes_per_ns)};
  return std::max(bound_among_ns(call, call.ranks, best),
                  bound_among_ns(call, nodes / call.split.groups, far));
}

}  // namespace collscope::results
