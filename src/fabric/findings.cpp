#include "fabric/findings.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "support/units.hpp"

namespace collscope::fabric {
namespace {

std::vector<std::string> names_of(const SwitchTree& tree, const std::vector<int>& nodes) {
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (const int node : nodes) names.push_back(tree.name_of({0, node}));
  return names;
}

std::string title_of(const SwitchTree& tree, Uplink link) {
  return (link.tier > 0 ? "switch " : "") + tree.name_of(link);
}

std::string times_slower(const Hypothesis& hypothesis, Metric metric) {
  if (hypothesis.speeds.empty()) return "slow, with no healthy pair to compare";
  const double slowdown = hypothesis.slowdown();
  const std::string figure = metric == Metric::bandwidth
                                 ? fmt::format("{:.3g} GB/s", hypothesis.speed())
                                 : "a latency of " + support::format_time(1e3 / hypothesis.speed());
  return fmt::format("{:.{}f} times slower ({})", slowdown, slowdown < 10 ? 1 : 0, figure);
}

class Describer {
 public:
  Describer(const Suspect& suspect, const std::vector<Hypothesis>& hypotheses,
            const SwitchTree& tree)
      : suspect_(suspect), hypotheses_(hypotheses), tree_(tree) {
    const bool is_out = hypotheses[0].direction == Direction::out;
    fault_.direction = hypotheses.size() > 1 ? "both" : is_out ? "out" : "in";
    fault_.symptom = suspect.metric == Metric::bandwidth ? "bandwidth" : "latency";
    for (const Hypothesis& it : hypotheses) {
      if (it.speeds.empty() || it.slowdown() < fault_.slowdown.value_or(0)) continue;
      worst_ = &it;
      fault_.slowdown = it.slowdown();
      fault_.launches = static_cast<int>(it.speeds.size());
    }
  }

  Fault of_link() {
    const Uplink link = suspect_.link;
    const bool is_congestion = suspect_.kind == Suspect::Kind::congestion;
    fault_.kind = is_congestion ? "congestion" : link.tier == 0 ? "node" : "uplink";
    fault_.where = tree_.name_of(link);
    fault_.hosts = names_of(tree_, tree_.below(link));
    fault_.excludes = !is_congestion;
    std::vector<Uplink> others = suspect_.alternatives;
    const auto far_side = std::ranges::find_if(
        others, [&](Uplink it) { return tree_.above(tree_.below(link)[0], it.tier) != it; });
    const std::string own = title_of(tree_, link);
    const char* subject = suspect_.is_partial ? "some traffic"
                          : link.tier == 0    ? "everything"
                                              : "traffic";
    if (far_side != others.end()) {
      // Excluding one side on a guess would idle healthy nodes.
      fault_.where += "," + tree_.name_of(*far_side);
      fault_.excludes = false;
      fault_.sentence = between(subject, own, title_of(tree_, *far_side)) +
                        "; it cannot tell which end is at fault";
      return fault_;
    }
    fault_.sentence = clause(subject, "out of " + own, "into " + own, "into and out of " + own);
    if (suspect_.kind == Suspect::Kind::whole_switch) {
      fault_.sentence = clause("traffic", "under " + own, "under " + own, "under " + own) +
                        ", also between its own nodes";
    }
    if (is_congestion) fault_.sentence += " while all its nodes are busy, but not for a pair alone";
    if (!others.empty()) {
      fault_.sentence +=
          fmt::format("; it may also be the uplink of {}, which has no other node here",
                      title_of(tree_, others[0]));
    }
    return fault_;
  }

  Fault of_path() {
    fault_.kind = "path";
    fault_.hosts = names_of(tree_, {suspect_.pairs[0].first, suspect_.pairs[0].second});
    fault_.where = fmt::to_string(fmt::join(fault_.hosts, ","));
    fault_.sentence = between("the path", fault_.hosts[0], fault_.hosts[1]) +
                      (tree_.nodes() == 2 ? "; with two nodes, it cannot tell which end is at fault"
                                          : ", and both are quick with other nodes");
    return fault_;
  }

  Fault of_machine(const TestSpec& spec) {
    const int tier = suspect_.link.tier;
    const bool is_by_baseline =
        tier < std::ssize(spec.baseline) &&
        (suspect_.metric == Metric::latency || spec.baseline[tier].bandwidth_gbs > spec.floor_gbs);
    fault_.kind = tier == 0 ? "node" : "uplink";
    fault_.where = "all";
    fault_.direction = "both";
    fault_.sentence = fmt::format(
        "traffic {} is {} than {} everywhere", describe_distance(tier + 1, tree_.tiers()),
        times_slower(*worst_, suspect_.metric),
        is_by_baseline ? "in " + spec.baseline_source
                       : fmt::format("the floor of {:g} GB/s", spec.floor_gbs));
    if (tree_.nodes() == 2) {
      fault_.kind = "path";
      fault_.hosts = names_of(tree_, {0, 1});
      fault_.where = fmt::to_string(fmt::join(fault_.hosts, ","));
      fault_.sentence.resize(fault_.sentence.rfind(' '));
      fault_.sentence += "; with two nodes, it cannot tell which end is at fault";
    }
    return fault_;
  }

 private:
  std::string between(const char* subject, const std::string& first,
                      const std::string& second) const {
    return clause(subject, fmt::format("from {} to {}", first, second),
                  fmt::format("from {} to {}", second, first),
                  fmt::format("between {} and {}", first, second));
  }

  // Two directions share a figure unless they differ much.
  std::string clause(const char* subject, const std::string& out, const std::string& in,
                     const std::string& both) const {
    constexpr double alike = 1.25;
    const auto say = [&](const Hypothesis& it, const std::string& way) {
      return fmt::format("{} {} is {}", subject, way, times_slower(it, suspect_.metric));
    };
    const auto say_one = [&](const Hypothesis& it) {
      return say(it, it.direction == Direction::out ? out : in);
    };
    if (hypotheses_.size() == 1) return say_one(*worst_);
    const Hypothesis& other = hypotheses_[worst_ == hypotheses_.data() ? 1 : 0];
    if (other.speeds.empty() || out == in || worst_->slowdown() < alike * other.slowdown())
      return say(*worst_, both);
    return say_one(*worst_) + ", and " + say_one(other);
  }

  const Suspect& suspect_;
  const std::vector<Hypothesis>& hypotheses_;
  const SwitchTree& tree_;
  const Hypothesis* worst_ = hypotheses_.data();
  Fault fault_{};
};

// The highest link that has only silent nodes below it, and more than the one beneath it has.
Uplink silent_link_above(int node, const Silence& silence, const SwitchTree& tree) {
  Uplink link{0, node};
  for (int tier = 1; tier < tree.tiers(); ++tier) {
    const std::vector<int>& nodes = tree.below(tree.above(node, tier));
    if (!std::ranges::all_of(nodes, [&](int it) { return silence.nodes.contains(it); })) break;
    if (nodes.size() > tree.below(link).size()) link = tree.above(node, tier);
  }
  return link;
}

}  // namespace

Fault describe_suspect(const Suspect& suspect, const std::vector<Hypothesis>& hypotheses,
                       const SwitchTree& tree, const TestSpec& spec) {
  Describer describer(suspect, hypotheses, tree);
  return suspect.kind == Suspect::Kind::path         ? describer.of_path()
         : suspect.kind == Suspect::Kind::everywhere ? describer.of_machine(spec)
                                                     : describer.of_link();
}

std::vector<Fault> describe_silence(const Silence& silence, const SwitchTree& tree) {
  const auto briefly = [](const std::string& reason) { return reason.substr(0, reason.find(';')); };
  std::vector<Fault> faults;
  std::set<Uplink> named;
  for (const auto& [node, reason] : silence.nodes) {
    const Uplink link = silent_link_above(node, silence, tree);
    if (!named.insert(link).second) continue;
    faults.push_back(
        {.kind = link.tier == 0 ? "node" : "uplink",
         .where = tree.name_of(link),
         .direction = "both",
         .symptom = "silent",
         .launches = 2,
         .sentence = fmt::format(fmt::runtime(link.tier == 0 ? "{} does not answer ({})"
                                                             : "no node under {} answers ({})"),
                                 title_of(tree, link), briefly(reason)),
         .hosts = names_of(tree, tree.below(link)),
         .excludes = true});
  }
  for (const auto& [pair, reason] : silence.pairs) {
    if (silence.nodes.contains(pair.first) || silence.nodes.contains(pair.second)) continue;
    const std::vector<std::string> hosts = names_of(tree, {pair.first, pair.second});
    faults.push_back(
        {.kind = "path",
         .where = fmt::to_string(fmt::join(hosts, ",")),
         .direction = "both",
         .symptom = "silent",
         .launches = 2,
         .sentence = fmt::format("{} and {} answer other nodes, but not each other ({})", hosts[0],
                                 hosts[1], briefly(reason)),
         .hosts = hosts});
  }
  return faults;
}

}  // namespace collscope::fabric
