// The files that a finished test leaves for people and programs.
#pragma once

#include "fabric/investigation.hpp"

namespace collscope::fabric {

/// Throws InputError.
TestSpec read_test_spec(const results::RunDirectory& test);
/// Nothing while the test is unfinished. Throws InputError.
std::optional<Answer> read_answer(const results::RunDirectory& test);

/// answer.json comes last, and so marks the test as finished. Throws MachineError.
void write_results(const Investigation& found, const results::RunDirectory& test);

/// In the text format that Prometheus's node exporter collects.
std::string prometheus_text(const Answer& answer, std::int64_t unix_time_s);

}  // namespace collscope::fabric
