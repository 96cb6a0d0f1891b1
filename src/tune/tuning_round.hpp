// What a launch of a tuning was for. Launch files store it as a single round number.
#pragma once

#include <optional>

namespace collscope::tune {

enum class TuningSubject { algorithms, settings };
enum class TuningStage { search, confirmation };

struct TuningRound {
  /// Each stage of each subject owns this many consecutive stored numbers.
  static constexpr int per_stage = 1000;

  TuningSubject subject;
  TuningStage stage;
  /// It counts from 1 within the stage, and stays below `per_stage`.
  int index;

  /// The algorithms are searched from 0 and confirmed from 1000; the settings, from 2000 and 3000.
  /// So the rounds of an ordinary run read as a search among algorithms.
  constexpr int stored_number() const {
    return (subject == TuningSubject::settings ? 2 * per_stage : 0) +
           (stage == TuningStage::confirmation ? per_stage : 0) + index;
  }

  /// Returns nothing for a number that belongs to no stage.
  static constexpr std::optional<TuningRound> from_stored(int number) {
    if (number < 0 || number >= 4 * per_stage) return std::nullopt;
    const int block = number / per_stage;
    return TuningRound{block < 2 ? TuningSubject::algorithms : TuningSubject::settings,
                       block % 2 == 0 ? TuningStage::search : TuningStage::confirmation,
                       number % per_stage};
  }
};

}  // namespace collscope::tune
