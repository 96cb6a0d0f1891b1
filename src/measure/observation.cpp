#include "measure/observation.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "measure/sampler.hpp"
#include "measure/sum_order.hpp"
#include "model/algorithm_id.hpp"
#include "model/algorithm_name.hpp"
#include "support/random.hpp"

namespace collscope::measure {
namespace {

// MPICH's name for its own selection, to which it falls back.
constexpr const char* automatic_choice = "mpi/auto";

// Whether the library ran the substitute instead. A substitute that cannot be forced has no
// fingerprint of its own; then it is enough that all algorithms said to fall back to it send the
// same.
bool fell_back_to_substitute(const Fingerprint& fingerprint,
                             const std::vector<Fingerprint>& references) {
  if (fingerprint.substitute.empty() || fingerprint.alike.empty()) return false;
  const bool is_reference =
      std::ranges::count(references, fingerprint.substitute, &Fingerprint::name) > 0;
  for (std::size_t r = 0; r < references.size(); ++r) {
    const std::string& key = is_reference ? references[r].name : references[r].substitute;
    const bool has_run = !references[r].alike.empty();
    if (key == fingerprint.substitute && (has_run || is_reference) &&
        std::ranges::count(fingerprint.alike, r) == 0) {
      return false;
    }
  }
  return true;
}

struct Reading {
  Fingerprint::Verdict verdict = Fingerprint::Verdict::none;
  /// The call was seen to send messages, or to add in some order.
  bool is_seen = false;
  std::uint64_t digest = 0;
  std::optional<std::vector<Flow>> sent{};
  std::vector<SumProbe> sums{};
  std::string fingerprint{};
};

// An algorithm is taken to have run if the sums follow its order. If they follow only another's,
// the library has fallen back.
Observation identify_by_order(const FingerprintTarget& subject, const std::vector<SumProbe>& sums,
                              const Call& call) {
  std::vector<std::string> names;
  bool is_known = false;
  for (const auto& [name, order] : subject.known_orders) {
    is_known = is_known || name == subject.name;
    if (!follows(order, sums, call)) continue;
    names.insert(name == subject.name ? names.begin() : names.end(), name);
  }
  if (!is_known || sums.empty()) return {};
  if (names.empty()) return {"other", true};
  return {fmt::format("{}", fmt::join(names, "|")), names.front() != subject.name};
}

class Fingerprinter {
 public:
  Fingerprinter(const FingerprintContext& context, const Call& call)
      : team_(context.team),
        meter_(context.meter),
        heartbeat_(context.heartbeat),
        call_(call),
        workspace_(call, call.split.seat_of(team_.rank(), call.ranks).rank, 0, context.space) {}

  // A case that is also a reference makes its call once.
  const Reading& read(const FingerprintTarget& target) {
    const auto [entry, is_new] = readings_.try_emplace(target.implementation);
    Reading& reading = entry->second;
    if (!is_new || target.implementation->refuses(call_)) return reading;
    if (target.strict != nullptr) {
      reading.verdict =
          digest_of(*target.strict) ? Fingerprint::Verdict::applied : Fingerprint::Verdict::refused;
    }
    // Hierarchical components make their communicators during the first call.
    if (target.name == default_algorithm || abilities_of(target.name).is_component) {
      digest_of(*target.implementation);
    }
    const std::optional<std::uint64_t> digest = digest_of(*target.implementation);
    if (!digest) return reading;
    reading.fingerprint = unseen_fingerprint;
    if (meter_ != nullptr) {
      read_traffic(*digest, reading);
    } else if (shows_sum_order(call_)) {
      read_sums(*target.implementation, reading);
    }
    return reading;
  }

  bool are_alike(const FingerprintTarget& a, const FingerprintTarget& b) {
    const std::uint64_t digest = read(a).digest;
    return !team_.any(digest != read(b).digest);
  }

  Fingerprint fingerprint(const FingerprintTarget& target,
                          const std::vector<FingerprintTarget>& references) {
    const Reading own = read(target);
    std::vector<std::int64_t> differs;
    for (const FingerprintTarget& reference : references) {
      const Reading& other = read(reference);
      differs.push_back(own.is_seen && other.is_seen && own.digest == other.digest ? 0 : 1);
    }
    team_.max(differs);
    Fingerprint fingerprint{target.name, target.substitute, own.verdict};
    for (std::size_t r = 0; r < differs.size(); ++r) {
      if (differs[r] == 0) fingerprint.alike.push_back(r);
    }
    return fingerprint;
  }

 private:
  void read_traffic(std::uint64_t digest, Reading& reading) {
    reading.digest = digest;
    reading.is_seen = team_.any(digest != 0);
    if (!reading.is_seen) return;
    reading.sent = meter_->flows(call_);
    if (team_.any(!reading.sent)) reading.sent.reset();
    // Forty bits from each rank add up without overflow.
    auto sum =
        static_cast<std::int64_t>(support::mix(meter_->lasting_digest(), team_.rank()) >> 24U);
    team_.sum({&sum, 1});
    reading.fingerprint = fmt::format("traffic {:x}", sum);
  }

  void read_sums(Implementation& implementation, Reading& reading) {
    reading.sums = probe_sum_order(team_, workspace_, [&] { digest_of(implementation); });
    for (const SumProbe& probe : reading.sums) {
      for (const std::int64_t ranks : probe.subtree_ranks) {
        reading.digest = support::mix(reading.digest, ranks);
      }
    }
    reading.is_seen = true;
    reading.fingerprint = fmt::format("sums {:x}", reading.digest);
  }

  // Returns nothing if the call failed on any rank.
  std::optional<std::uint64_t> digest_of(Implementation& implementation) {
    heartbeat_();
    std::optional<std::uint64_t> digest;
    try {
      const std::unique_ptr<Prepared> prepared = implementation.prepare(call_);
      const Engagement engaged(implementation);
      if (meter_ != nullptr) meter_->start();
      prepared->run(workspace_.buffers());
      digest = meter_ != nullptr ? meter_->stop() : 0;
    } catch (const std::runtime_error&) {
      digest.reset();
    }
    return team_.any(!digest) ? std::nullopt : digest;
  }

  Team& team_;
  TrafficMeter* meter_;
  std::function<void()> heartbeat_;
  Call call_;
  Workspace workspace_;
  std::map<const Implementation*, Reading> readings_;
};

}  // namespace

bool fits_in_memory(const FingerprintContext& context, const Call& call) {
  const int rank = call.split.seat_of(context.team.rank(), call.ranks).rank;
  return !context.team.any(call.buffer_bytes(rank) > context.memory_bytes);
}

Observation identify_algorithm(const Fingerprint& subject,
                               const std::vector<Fingerprint>& references) {
  if (subject.verdict == Fingerprint::Verdict::applied) return {subject.name};
  if (fell_back_to_substitute(subject, references)) return {subject.substitute, true};

  const bool refused = subject.verdict == Fingerprint::Verdict::refused;
  const bool is_forced = subject.name != default_algorithm && !refused;
  std::vector<std::string> names;
  for (const std::size_t r : subject.alike) {
    const Fingerprint& reference = references[r];
    if (reference.verdict == Fingerprint::Verdict::refused) continue;
    std::string name = reference.name;
    if (fell_back_to_substitute(reference, references)) name = reference.substitute;
    if (is_forced && name == without_parameters(subject.name)) name = subject.name;
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  if (refused && names.empty()) return {automatic_choice, true};
  // The requested algorithm comes first.
  std::stable_partition(names.begin(), names.end(),
                        [&](const std::string& n) { return n == subject.name; });
  return {fmt::format("{}", fmt::join(names, "|")), refused};
}

std::vector<Observation> observe(const FingerprintContext& context, const Call& call,
                                 const std::vector<FingerprintTarget>& subjects,
                                 const std::vector<FingerprintTarget>& references) {
  if (!fits_in_memory(context, call)) return std::vector<Observation>(subjects.size());

  Fingerprinter fingerprinter(context, call);
  std::vector<Fingerprint> known;
  known.reserve(references.size());
  for (const FingerprintTarget& reference : references)
    known.push_back(fingerprinter.fingerprint(reference, references));
  const bool can_tell = std::ranges::any_of(
      references, [&](const FingerprintTarget& it) { return fingerprinter.read(it).is_seen; });
  std::vector<Observation> observations;
  for (const FingerprintTarget& subject : subjects) {
    Observation seen = identify_algorithm(fingerprinter.fingerprint(subject, references), known);
    const Reading& reading = fingerprinter.read(subject);
    // Traffic that no algorithm makes without the parameters shows that they took effect.
    const bool has_parameters = subject.name != without_parameters(subject.name);
    if (seen.algorithm.empty() && has_parameters && subject.substitute.empty() && reading.is_seen) {
      seen.algorithm = subject.name;
    }
    // A component that declines a call leaves it to one of the references. So it has run if it is
    // like none of them, even if it sends no message where they do.
    if (abilities_of(subject.name).is_component && can_tell && !reading.fingerprint.empty() &&
        !seen.algorithm.starts_with(subject.name)) {
      seen.algorithm = subject.name + (seen.algorithm.empty() ? "" : "|" + seen.algorithm);
    }
    if (subject.without_components != nullptr && abilities_of(seen.algorithm).is_component &&
        fingerprinter.are_alike(subject, {"", subject.without_components})) {
      seen.algorithm.clear();
    }
    // A library's hierarchical collectives, which are no references, can add in the same order.
    if (subject.name == default_algorithm && !reading.sums.empty() && !seen.algorithm.empty()) {
      seen.algorithm += "|other";
    }
    if (!subject.known_orders.empty()) seen = identify_by_order(subject, reading.sums, call);
    seen.sent = reading.sent;
    seen.fingerprint = reading.fingerprint;
    observations.push_back(std::move(seen));
  }
  return observations;
}

}  // namespace collscope::measure
