// Finds out which of a library's algorithms runs for a call, by comparing traffic.
//
// Every algorithm that the library can be forced to use makes the call once, and each rank digests
// what it sent. A case is named after the algorithms whose digests equal its own on all ranks.
// Where no traffic can be seen, the order of a reduction's additions takes its place.
#pragma once

#include <functional>

#include <collscope/implementation.hpp>

#include "measure/memory_space.hpp"
#include "measure/team.hpp"
#include "model/catalogue.hpp"
#include "model/outcome.hpp"

namespace collscope::measure {

/// Sees the point-to-point messages that this rank's library sends.
class TrafficMeter {
 public:
  virtual ~TrafficMeter() = default;
  virtual void start() = 0;
  /// A digest of the peers and sizes since `start`; 0 if nothing was sent.
  virtual std::uint64_t stop() = 0;
  /// A digest of the same messages that another launch would give too.
  virtual std::uint64_t lasting_digest() const = 0;
  /// What was sent up to `stop`, in the order of the peers; nothing if they cannot be told.
  virtual std::optional<std::vector<Flow>> flows(const Call& call) const = 0;
  /// Collective, before `flows`.
  virtual void learn_peers() {}
};

struct FingerprintTarget {
  std::string name;
  Implementation* implementation = nullptr;
  /// The same algorithm, but failing where the library would fall back; null if it has no such
  /// mode.
  Implementation* strict = nullptr;
  /// What the library's source says runs instead for this call. It is believed only where the
  /// traffic agrees.
  std::string substitute{};
  /// For an algorithm that is forced for a whole launch, and so has no references beside it: the
  /// library's algorithms whose orders of addition are known.
  std::vector<std::pair<std::string, SumOrder>> known_orders{};
  /// Where a component may be behind it: what the library runs if the component declines the call.
  Implementation* without_components = nullptr;
};

/// What one call of a target showed. It is the same on every rank.
struct Fingerprint {
  enum class Verdict { none, applied, refused };

  std::string name;
  std::string substitute{};
  /// The outcome of the call with the `strict` implementation.
  Verdict verdict = Verdict::none;
  /// The references that sent the same; none if no traffic was seen.
  std::vector<std::size_t> alike{};
};

/// `references` are the library's algorithms, with their default parameters.
Observation identify_algorithm(const Fingerprint& subject,
                               const std::vector<Fingerprint>& references);

struct FingerprintContext {
  Team& team;
  /// Null where traffic cannot be seen.
  TrafficMeter* meter;
  /// This rank's share of the free memory in `space`.
  Count memory_bytes;
  MemorySpace& space;
  /// Whether an algorithm that is not a subject may make the call, for comparison.
  std::function<bool(const Case&)> may_compare = [](const Case&) { return true; };
  /// Called before each call, as a sign of life.
  std::function<void()> heartbeat = [] {};
};

/// One observation for each subject. Collective.
std::vector<Observation> observe(const FingerprintContext& context, const Call& call,
                                 const std::vector<FingerprintTarget>& subjects,
                                 const std::vector<FingerprintTarget>& references);

/// Whether the buffers fit on every rank. Collective.
bool fits_in_memory(const FingerprintContext& context, const Call& call);

}  // namespace collscope::measure
