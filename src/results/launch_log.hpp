// A launch's index and samples. Both are only ever appended to, so a kill at any moment leaves
// them readable: samples are written first, and the index line that points at them is the commit.
#pragma once

#include <chrono>
#include <optional>

#include "model/outcome.hpp"
#include "results/details.hpp"
#include "results/dips.hpp"

namespace collscope::results {

struct LaunchHeader {
  int round = 0;
  int nodes = 0;
  /// Some node had more ranks than processors for them.
  bool oversubscribed = false;
  /// Where it ran: `job 1234 on n[1-4]`, or a host.
  std::string allocation{};
  /// For the reader of the table, such as a setting that had no effect.
  std::vector<std::string> notes{};
  /// `NCCL 2.28.9`, in a launch that used GPUs.
  std::string gpu_library{};
};

/// What can be said of a case without committing it.
enum class Mark {
  interrupted,  ///< its launch was killed from outside
  retry,        ///< its earlier crashes, hangs and errors no longer count
};

/// What another tool printed for a case, by its own statistics, in place of samples.
struct ReportedTime {
  struct WithComputation {
    double together_ns = 0;
    double compute_ns = 0;
    double hidden_share = 0;
  };

  double time_ns = 0;
  /// This is 0 if the line does not give it.
  std::int64_t iterations = 0;
  std::map<int, double> percentiles_ns{};
  std::optional<WithComputation> overlap{};
};

/// A committed case.
struct Record {
  int case_id = 0;
  Outcome outcome;
  /// These figures are of the timed samples, and times are per call.
  std::int64_t samples = 0;
  double median_ns = 0;
  double p99_ns = 0;
  double outlier_fence_ns = 0;
  std::int64_t outliers = 0;
  /// Where the samples of all blocks start in the sample file, and their checksum.
  std::int64_t offset_bytes = 0;
  std::uint32_t checksum = 0;
  std::optional<DetailPlace> profile{};
  /// Not stored: its launch's number, and the samples of all blocks, warm-up included.
  int launch = 0;
  std::int64_t stored_samples = 0;
  /// Another tool gave `median_ns`, by its own statistic, and no samples.
  bool is_reported = false;
  std::map<int, double> reported_percentiles_ns{};
  /// Tools define it differently, so it cannot be worked out from the times.
  std::optional<double> reported_hidden_share{};
};

class LaunchWriter {
 public:
  LaunchWriter(const LaunchDirectory& launch, const LaunchHeader& header);
  void begin(int case_id);
  void commit(int case_id, const Outcome& outcome, const std::vector<std::int64_t>& samples_ns);
  /// For a time that another tool reported without its samples.
  void commit_reported(int case_id, const ReportedTime& time);
  /// For the case's commit to point at.
  void add_profile(int case_id, const std::string& line);
  /// `traffic_line` may be empty.
  void observe(int case_id, const Observation& observation, const std::string& traffic_line = "");
  void add_dip(const Dip& dip) { index_.write(support::to_text(to_json(dip))); }
  void flush();
  /// Reports failed writes as flush does, but does not wait for a local disk.
  void check_writes() const;

 private:
  DetailPlace add_detail(const std::string& line);
  void show_progress();

  support::File index_;
  support::File samples_;
  std::int64_t written_bytes_ = 0;
  fs::path details_path_;
  std::optional<support::File> details_;  // made when first needed
  std::int64_t detail_bytes_ = 0;
  std::map<int, DetailPlace> profiles_;
  std::chrono::steady_clock::time_point shown_{};
};

/// Both are for a launch that is not running. The first commits the fate of a case.
void commit_failure(const LaunchDirectory& launch, int case_id, const Outcome& outcome);

void mark_case(const LaunchDirectory& launch, int case_id, Mark mark);

/// Follows an index, which may still be growing.
class LaunchReader {
 public:
  explicit LaunchReader(LaunchDirectory launch) : launch_(std::move(launch)) {}
  /// Reads the lines that have been completed since the last call. Returns whether there were any.
  bool read_more();

  const std::optional<LaunchHeader>& header() const { return header_; }
  const std::vector<Record>& records() const { return records_; }
  const std::map<int, Observation>& observations() const { return observations_; }
  const std::map<int, DetailPlace>& traffic() const { return traffic_; }
  const std::vector<std::pair<int, Mark>>& marks() const { return marks_; }
  const DipList& dips() const { return dips_; }
  std::size_t cases_done() const { return records_.size() + observations_.size(); }
  /// The case that was begun last, unless it has been committed since.
  std::optional<int> running_case() const { return running_case_; }
  int damaged_lines() const { return damaged_lines_; }

 private:
  void read_line(std::string_view line);

  LaunchDirectory launch_;
  std::int64_t read_bytes_ = 0;
  std::optional<LaunchHeader> header_;
  std::vector<Record> records_;
  std::map<int, Observation> observations_;
  std::map<int, DetailPlace> traffic_;
  std::vector<std::pair<int, Mark>> marks_;
  DipList dips_;
  std::optional<int> running_case_;
  int damaged_lines_ = 0;
};

/// A record's samples, warm-up included; nothing if they are missing or damaged.
std::optional<std::vector<std::int64_t>> read_samples(const LaunchDirectory& launch,
                                                      const Record& record);

}  // namespace collscope::results
