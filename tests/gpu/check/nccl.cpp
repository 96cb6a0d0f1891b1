// NCCL under collscope: results, the log and the tuner plug-in.
//
// Two ranks share the GPU by passing for two nodes, which talk over loopback.
#include <algorithm>

#include "checks.hpp"
#include "host/process.hpp"
#include "support/text.hpp"

namespace collscope::gpu_check {
namespace {

using support::Json;
using Words = std::vector<std::string>;

std::string text_in(const Json& row, const char* column) {
  return row.at(column).is_string() ? row.at(column).get<std::string>() : "";
}

// A skip passes only for a reason that no sound build can avoid.
bool is_expected_skip(const Json& row) {
  return row.at("status") == "skipped" &&
         std::ranges::any_of(
             std::array{"NCCL has no alltoall in place", "NCCL reduces 8-bit floats *",
                        "NCCL has symmetric windows from *", "ll128 is unsafe here*"},
             [&](const char* reason) {
               return support::glob_matches(reason, text_in(row, "reason"));
             });
}

// Runs cases in device memory, and keeps the tally.
class NcclCases {
 public:
  NcclCases(const Options& options, int ranks) : options_(options), ranks_(ranks) {}

  Json run(Words flags, Words variables = {}) {
    flags.insert(flags.end(), {"--memory=device", fmt::format("--ranks={}", ranks_), "--launches=1",
                               "--iterations=1", "--timeout=20s"});
    if (ranks_ > 1) variables.emplace_back("COLLSCOPE_SHARE_GPU=1");
    Json rows = measure_rows(options_, flags, variables);
    for (const Json& row : rows) {
      if (row.at("status") == "ok") {
        ++right_;
      } else if (is_expected_skip(row)) {
        Json& count = findings_.figures["skipped"][text_in(row, "reason")];
        count = count.is_null() ? 1 : count.get<int>() + 1;
        ++skipped_;
      } else {
        add_fault(row, text_in(row, "status") + ": " + text_in(row, "reason"));
      }
    }
    return rows;
  }

  void expect_observed(const Json& row, const std::string& pattern) {
    if (row.at("status") != "ok") return;
    const std::string seen = text_in(row, "observed");
    findings_.figures["observed"][describe_row(row)] = seen;
    if (!support::glob_matches(pattern, seen))
      add_fault(row, fmt::format("the log says \"{}\", not {}", seen, pattern));
  }

  Findings findings() {
    if (right_ == 0) findings_.faults.emplace_back("no case ran");
    findings_.summary =
        fmt::format("{} cases right, {} skipped for a known reason", right_, skipped_);
    return findings_;
  }

 private:
  void add_fault(const Json& row, const std::string& fault) {
    findings_.faults.push_back(fmt::format("{}: {}", describe_row(row), fault));
  }

  const Options& options_;
  int ranks_;
  int right_ = 0;
  int skipped_ = 0;
  Findings findings_;
};

Findings check_results(const Options& options, int ranks) {
  NcclCases cases(options, ranks);
  const std::string sizes = options.is_quick ? "--sizes=64" : "--sizes=64,4M";
  const std::string variants =
      "nccl/default,nccl/default:graph=1,nccl/default:registered=1,nccl/default:group=3,"
      "ref/ring@nccl,ref/bine_bandwidth@nccl,ref/linear@nccl:graph=1,ref/pairwise@nccl";
  const std::string datatypes =
      "int8,uint8,int32,uint32,int64,uint64,float16,bfloat16,float32,float64,float8_e4m3,"
      "float8_e5m2";
  cases.run({"--observe=false", sizes, "--collectives=alltoallv," + eight_collectives,
             "--in-place=false,true", "--algorithms=" + variants});
  cases.run({"--observe=false", "--sizes=4000", "--algorithms=nccl/default,ref/ring@nccl",
             "--ops=sum,prod,min,max,avg", "--datatypes=" + datatypes});
  const fs::path matrix = options.scratch / "matrix.txt";
  support::replace_file(matrix, "32 4096\n1024 0\n");
  cases.run({"--observe=false", "--collectives=alltoallv", "--sizes=64K",
             "--algorithms=nccl/default", "--patterns=skewed,sparse,matrix:" + matrix.string()});
  cases.run({"--observe=false", options.is_quick ? sizes : "--sizes=64,64K",
             "--collectives=allreduce,allgather", "--sync=nccl-tests",
             "--algorithms=nccl/default,nccl/default:symmetric=1"});
  return cases.findings();
}

}  // namespace

Findings check_one_rank(const Options& options) {
  return check_results(options, 1);
}

Findings check_two_ranks(const Options& options) {
  return check_results(options, 2);
}

Findings check_log(const Options& options) {
  NcclCases cases(options, 2);
  for (const Json& row :
       cases.run({"--sizes=64,1M",
                  "--algorithms=nccl/default,nccl/default:group=3,nccl/ring+*,nccl/tree+*"})) {
    const std::string name = text_in(row, "algorithm");
    cases.expect_observed(row, name.starts_with("nccl/default") ? "nccl/*+*" : name);
  }
  return cases.findings();
}

// Each rule asks for what NCCL would not choose by itself.
Findings check_tuner(const Options& options) {
  const fs::path rules = options.scratch / "nccl.conf";
  support::replace_file(rules,
                        "collscope-nccl 2\n"
                        "allreduce 2 0 0 1023 tree simple 0\n"
                        "allreduce 2 0 1024 1048576 ring ll 1\n"
                        "end\n");
  const Words variables{
      "NCCL_TUNER_PLUGIN=" + host::library_path("libcollscope-nccl-tuner.so").string(),
      "COLLSCOPE_NCCL_RULES=" + rules.string()};
  NcclCases cases(options, 2);
  // Asking for channels makes them appear in the column `observed`.
  for (const Json& row :
       cases.run({"--sizes=64,1M", "--algorithms=nccl/default:channels=2"}, variables)) {
    cases.expect_observed(row,
                          row.at("bytes") == 64 ? "nccl/tree+simple:*" : "nccl/ring+ll:channels=1");
  }
  return cases.findings();
}

}  // namespace collscope::gpu_check
