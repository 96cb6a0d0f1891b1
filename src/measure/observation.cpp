#include "measure/observation.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "measure/sampler.hpp"
#include "measure/workspace.hpp"
#include "model/algorithm_name.hpp"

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
  bool has_traffic = false;
  std::uint64_t digest = 0;
  std::optional<std::vector<Flow>> sent{};
};

class Fingerprinter {
 public:
  Fingerprinter(const FingerprintContext& context, const Call& call)
      : team_(context.team),
        meter_(context.meter),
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
    if (meter_ == nullptr) return reading;
    // Hierarchical components make their communicators during the first call.
    if (target.name == default_algorithm) digest_of(*target.implementation);
    reading.digest = digest_of(*target.implementation).value_or(0);
    reading.has_traffic = team_.any(reading.digest != 0);
    reading.sent = meter_->flows(call_);
    if (team_.any(!reading.sent) || !reading.has_traffic) reading.sent.reset();
    return reading;
  }

  Fingerprint fingerprint(const FingerprintTarget& target,
                          const std::vector<FingerprintTarget>& references) {
    const Reading own = read(target);
    std::vector<std::int64_t> differs;
    for (const FingerprintTarget& reference : references) {
      const Reading& other = read(reference);
      differs.push_back(own.has_traffic && other.has_traffic && own.digest == other.digest ? 0 : 1);
    }
    team_.max(differs);
    Fingerprint fingerprint{target.name, target.substitute, own.verdict};
    for (std::size_t r = 0; r < differs.size(); ++r) {
      if (differs[r] == 0) fingerprint.alike.push_back(r);
    }
    return fingerprint;
  }

 private:
  // Returns nothing if the call failed on any rank.
  std::optional<std::uint64_t> digest_of(Implementation& implementation) {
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
  std::vector<Observation> observations;
  for (const FingerprintTarget& subject : subjects) {
    Observation seen = identify_algorithm(fingerprinter.fingerprint(subject, references), known);
    // Traffic that no algorithm makes without the parameters shows that they took effect.
    const bool has_parameters = subject.name != without_parameters(subject.name);
    if (seen.algorithm.empty() && has_parameters && subject.substitute.empty() &&
        fingerprinter.read(subject).has_traffic) {
      seen.algorithm = subject.name;
    }
    seen.sent = fingerprinter.read(subject).sent;
    observations.push_back(std::move(seen));
  }
  return observations;
}

}  // namespace collscope::measure
