#include "analysis/proofs.hpp"

#include <algorithm>
#include <atomic>
#include <future>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "formats/exchange/algorithm_files.hpp"
#include "host/cpus.hpp"
#include "model/algorithm_id.hpp"
#include "schedule/verify/verify_algorithm.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::analysis {
namespace {

struct Subject {
  plan::Selected selected;
  ChosenAlgorithm chosen;
  // One for each rank count.
  std::vector<Verification> results;
  std::optional<ProgramFacts> program{};
};

std::vector<Subject> subjects_for(const std::vector<std::string>& patterns,
                                  const std::vector<Collective>& collectives) {
  for (const std::string& pattern : patterns) {
    const Abilities& abilities = abilities_of(pattern);
    // A file may lie in a folder that has a family's name.
    const bool is_file = pattern.find('.') != std::string::npos;
    if ((!is_file && !abilities.backend.empty() && !abilities.has_schedules) ||
        pattern.find(":symbol=") != std::string::npos) {
      throw InputError(
          fmt::format("\"{}\" has no schedule to prove; verify takes ref/*, and `collscope run` "
                      "checks the rest",
                      pattern));
    }
  }
  std::vector<Subject> subjects;
  for (const plan::Selected& selected : plan::select_algorithms(patterns, collectives, {})) {
    subjects.push_back({selected, choose_algorithm(selected.collective, selected.name), {}});
    if (exchange::is_msccl_file(selected.file))
      subjects.back().program = exchange::load_msccl(selected.file).program;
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
      std::min<Count>(host::detect_cpus().cores,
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

ProofResult result_of(const Subject& subject) {
  ProofResult sum{subject.selected, subject.program.has_value()};
  Count refused = 0;
  for (const Verification& result : subject.results) {
    sum.proofs += result.proved;
    if (result.flaw) return {sum.algorithm, sum.is_program, "failed", sum.proofs, *result.flaw};
    if (!result.refusal) continue;
    sum.reason =
        fmt::format("skipped at {}: {}", support::plural(++refused, "rank count"), *result.refusal);
  }
  sum.status = sum.proofs > 0 ? "proved" : "skipped";
  return sum;
}

}  // namespace

std::vector<ProofResult> prove_algorithms(const std::vector<std::string>& patterns,
                                          const std::vector<Collective>& collectives,
                                          const std::vector<int>& asked_ranks,
                                          const std::vector<int>& roots) {
  const std::vector<std::int64_t> usual =
      support::parse_values(usual_proof_ranks, support::integer_scale);
  const auto ranks =
      asked_ranks.empty() ? std::vector<int>(usual.begin(), usual.end()) : asked_ranks;
  if (!roots.empty() && std::ranges::max(roots) >= std::ranges::max(ranks)) {
    throw InputError(fmt::format("--roots: there is no rank {} among {}; roots count from 0",
                                 std::ranges::max(roots),
                                 support::plural(std::ranges::max(ranks), "rank")));
  }
  std::vector<Subject> subjects = subjects_for(patterns, collectives);
  verify_all(subjects, ranks, roots);
  std::vector<ProofResult> results;
  for (Subject& subject : subjects) {
    if (subject.program) take_proof_of_program(subject, *subject.program, asked_ranks);
    results.push_back(result_of(subject));
  }
  return results;
}

}  // namespace collscope::analysis
