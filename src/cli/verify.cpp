#include <algorithm>
#include <atomic>
#include <future>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "cli/commands.hpp"
#include "formats/exchange/algorithm_files.hpp"
#include "host/cpus.hpp"
#include "model/algorithm_id.hpp"
#include "plan/selection.hpp"
#include "schedule/verify/verify_algorithm.hpp"
#include "support/exit_code.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope {
namespace {

struct Subject {
  Selected selected;
  ChosenAlgorithm chosen;
  // One for each rank count.
  std::vector<Verification> results;
  std::optional<ProgramFacts> program{};
};

std::vector<int> parse_ranks(const char* flag, const std::string& text, int least) {
  std::vector<int> numbers;
  try {
    for (const std::int64_t number : parse_values(text, integer_scale)) {
      require_within(number, least, max_ranks);
      numbers.push_back(static_cast<int>(number));
    }
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", flag, error.what()));
  }
  return numbers;
}

std::vector<Subject> subjects_for(const AlgorithmFilter& filter) {
  const std::vector<std::string> patterns =
      split_patterns(filter.algorithms.empty() ? "ref/*" : filter.algorithms);
  for (const std::string& pattern : patterns) {
    const Abilities& abilities = abilities_of(pattern);
    if ((!abilities.backend.empty() && !abilities.has_schedules) ||
        pattern.find(":symbol=") != std::string::npos) {
      throw InputError(
          fmt::format("\"{}\" has no schedule to prove; verify takes ref/*, and `collscope run` "
                      "checks the rest",
                      pattern));
    }
  }
  std::vector<Subject> subjects;
  for (const Selected& selected : select_algorithms(patterns, filter.chosen_collectives(), {})) {
    subjects.push_back({selected, choose_algorithm(selected.collective, selected.name), {}});
    if (is_msccl_file(selected.file)) subjects.back().program = load_msccl(selected.file).program;
  }
  return subjects;
}

// Returns the operations of the largest proof.
Count require_budget(const std::vector<Subject>& subjects, int ranks) {
  Count largest = 1;
  for (const Subject& subject : subjects) {
    const Count operations = subject.program ? 0 : estimate_operations(subject.chosen, ranks);
    largest = std::max(largest, operations);
    if (operations <= operation_budget) continue;
    throw InputError(fmt::format(
        "{0} {1} at {2} ranks needs about {3} million operations, beyond the verifier's budget of "
        "{4} million; use fewer ranks, or exclude it with -{1}",
        name_of(subject.selected.collective), subject.selected.name, ranks, operations / 1'000'000,
        operation_budget / 1'000'000));
  }
  return largest;
}

void verify_all(std::vector<Subject>& subjects, const std::vector<int>& ranks,
                const std::vector<int>& roots) {
  // The proofs under way stay within two budgets together.
  const Count workers =
      std::min<Count>(detect_cpus().cores,
                      2 * operation_budget / require_budget(subjects, std::ranges::max(ranks)));
  for (Subject& subject : subjects) subject.results.resize(ranks.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t job = next++; job < subjects.size() * ranks.size(); job = next++) {
      Subject& subject = subjects[job / ranks.size()];
      const std::size_t i = job % ranks.size();
      if (!subject.program) subject.results[i] = verify_algorithm(subject.chosen, ranks[i], roots);
    }
  };
  std::vector<std::future<void>> running(workers);
  for (std::future<void>& worker : running) worker = std::async(std::launch::async, work);
  for (std::future<void>& worker : running) worker.get();
}

// It was proved as it was loaded, in each buffer mode.
void take_proof_of_program(Subject& subject, const ProgramFacts& program,
                           const std::vector<int>& asked_ranks) {
  if (!asked_ranks.empty() && std::ranges::count(asked_ranks, program.ranks) == 0) {
    throw InputError(fmt::format("{}: ngpus is {}, which is not among --ranks; leave that out",
                                 subject.selected.file, program.ranks));
  }
  const int modes = has_in_place_form(subject.selected.collective) ? 2 : 1;
  subject.results = {{program.flaw ? 0 : modes, std::nullopt, program.flaw}};
}

std::vector<Cell> row_for(const Subject& subject) {
  Count proved = 0;
  Count refused = 0;
  std::string status;
  std::string reason;
  for (const Verification& result : subject.results) {
    proved += result.proved;
    if (result.flaw) {
      status = "failed";
      reason = *result.flaw;
      break;
    }
    if (result.refusal) {
      reason = fmt::format("skipped at {}: {}", plural(++refused, "rank count"), *result.refusal);
    }
  }
  if (status.empty()) status = proved > 0 ? "proved" : "skipped";
  return {std::string(name_of(subject.selected.collective)), subject.selected.name, status, proved,
          reason};
}

}  // namespace

int verify_command(const AlgorithmFilter& filter, const std::string& ranks_text,
                   const std::string& roots_text, Display display) {
  const std::vector<int> ranks =
      parse_ranks("--ranks", ranks_text.empty() ? "1:16" : ranks_text, 1);
  const std::vector<int> roots =
      roots_text.empty() ? std::vector<int>{} : parse_ranks("--roots", roots_text, 0);
  if (!roots.empty() && std::ranges::max(roots) >= std::ranges::max(ranks)) {
    throw InputError(fmt::format("--roots: there is no rank {} among {}; roots count from 0",
                                 std::ranges::max(roots), plural(std::ranges::max(ranks), "rank")));
  }
  std::vector<Subject> subjects = subjects_for(filter);
  verify_all(subjects, ranks, roots);
  std::string heading = "Programs";
  for (Subject& subject : subjects) {
    if (subject.program)
      take_proof_of_program(subject, *subject.program,
                            ranks_text.empty() ? std::vector<int>{} : ranks);
    if (!subject.program) heading = "Ranks " + (ranks_text.empty() ? "1:16" : ranks_text);
  }

  Table table{{"collective", "algorithm", "status", "proofs", "reason"}};
  std::map<Cell, int> tally;
  for (const Subject& subject : subjects) ++tally[table.rows.emplace_back(row_for(subject))[2]];
  print(render(table, display.format));
  const auto counted = [&](const char* status) { return tally[std::string(status)]; };
  if (display.format == Format::text) {
    print(fmt::format("\n{}: {} proved, {} failed, {} skipped\n", heading, counted("proved"),
                      counted("failed"), counted("skipped")));
  }
  return counted("failed") > 0 ? exit_failed : exit_done;
}

}  // namespace collscope
