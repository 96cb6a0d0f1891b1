#include "results/launch_log.hpp"

#include <fcntl.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

#include "stats/quantiles.hpp"
#include "support/json_file.hpp"
#include "support/output_file.hpp"
#include "support/random.hpp"
#include "support/units.hpp"

namespace collscope::results {
namespace {

static_assert(std::endian::native == std::endian::little, "samples are stored little-endian");

constexpr int append_flags = O_WRONLY | O_CREAT | O_APPEND;

constexpr std::string_view torn_mark = " (torn)";
constexpr std::int64_t most_samples = std::int64_t{1} << 40;

// Most lines of an index are these, and they need no JSON parser.
std::optional<int> begun_case(std::string_view line) {
  constexpr std::string_view opening = "{\"begin\":";
  if (!line.starts_with(opening) || !line.ends_with('}')) return std::nullopt;
  int id = 0;
  const auto [end, error] = std::from_chars(&line[opening.size()], &line.back(), id);
  return error == std::errc{} && end == &line.back() ? std::optional(id) : std::nullopt;
}

std::uint32_t checksum_of(const std::vector<std::int64_t>& samples) {
  std::uint64_t hash = 0;
  for (const std::int64_t sample : samples)
    hash = support::mix(hash, static_cast<std::uint64_t>(sample));
  return static_cast<std::uint32_t>(hash);
}

// The index holds these figures so that a summary need not read the samples.
void add_statistics(Record& record, const std::vector<std::int64_t>& samples_ns) {
  std::vector<double> timed;
  auto next = samples_ns.begin();
  for (const SampleBlock& block : record.outcome.blocks) {
    next += block.warm_up;
    for (const auto end = next + block.timed; next != end; ++next) {
      timed.push_back(static_cast<double>(*next) / record.outcome.calls_per_sample);
    }
  }
  if (timed.empty()) return;
  std::ranges::sort(timed);
  record.samples = std::ssize(timed);
  record.median_ns = stats::quantile(timed, 0.5);
  record.p99_ns = stats::quantile(timed, 0.99);
  record.outlier_fence_ns = stats::outlier_fence(timed);
  record.outliers = timed.end() - std::ranges::upper_bound(timed, record.outlier_fence_ns);
}

std::string to_line(const Record& record) {
  const Outcome& outcome = record.outcome;
  support::Json json{{"case", record.case_id}, {"status", name_of(outcome.status)}};
  if (!outcome.reason.empty()) json["reason"] = outcome.reason;
  if (!outcome.observed.empty()) json["observed"] = outcome.observed;
  if (outcome.blocks.empty() && !record.is_reported) return support::to_text(json);
  json.update({{"setup_ns", outcome.setup_ns},
               {"first_call_ns", outcome.first_call_ns},
               {"calls_per_sample", outcome.calls_per_sample},
               {"samples", record.samples},
               {"median_ns", record.median_ns},
               {"p99_ns", record.p99_ns},
               {"outlier_fence_ns", record.outlier_fence_ns},
               {"outliers", record.outliers},
               {"offset_bytes", record.offset_bytes},
               {"checksum", record.checksum},
               {"blocks", support::Json::array()}});
  for (const SampleBlock& block : outcome.blocks) {
    json["blocks"].push_back({block.start_ns, block.warm_up, block.timed});
  }
  if (outcome.clock_error_ns) {
    json.update({{"clock_error_ns", *outcome.clock_error_ns}, {"late", outcome.late}});
  }
  if (const std::optional<Overlap>& it = outcome.overlap) {
    json["overlap"] = {{"call_ns", it->call_ns},
                       {"compute_ns", it->compute_ns},
                       {"together_ns", it->together_ns},
                       {"compute_slowdown", it->compute_slowdown}};
  }
  if (!record.reported_percentiles_ns.empty())
    json["percentiles_ns"] = record.reported_percentiles_ns;
  if (record.reported_hidden_share) json["hidden_share"] = *record.reported_hidden_share;
  if (record.profile) json["profile"] = {record.profile->offset_bytes, record.profile->bytes};
  return support::to_text(json);
}

DetailPlace place_from(const support::Json& json, int launch) {
  return {launch, json.at(0), json.at(1)};
}

void require_possible(const Record& record) {
  constexpr std::int64_t most = std::int64_t{1} << 56U;
  support::require_within(record.outcome.calls_per_sample, 1, most);
  for (const std::int64_t count : {record.samples, record.outliers, record.stored_samples})
    support::require_within(count, 0, most_samples);
  support::require_within(record.offset_bytes, 0, most);
  for (const double time_ns : {record.median_ns, record.p99_ns}) {
    if (std::abs(time_ns) > static_cast<double>(most)) throw InputError("impossible time");
  }
}

Record record_from(const support::Json& json, int launch) {
  const auto* status = std::ranges::find(status_names, json.at("status").get<std::string>());
  if (status == status_names.end()) throw InputError("unknown status");
  Record record{.case_id = json.at("case"),
                .outcome = {.status = static_cast<Status>(status - status_names.begin()),
                            .reason = json.value("reason", ""),
                            .observed = json.value("observed", "")},
                .launch = launch};
  if (record.outcome.status != Status::ok && !json.contains("blocks")) return record;
  record.outcome.setup_ns = json.at("setup_ns");
  record.outcome.first_call_ns = json.at("first_call_ns");
  record.outcome.calls_per_sample = json.at("calls_per_sample");
  for (const support::Json& block : json.at("blocks")) {
    const SampleBlock read{block.at(0), block.at(1), block.at(2)};
    if (read.warm_up < 0 || read.timed < 0 || std::max(read.warm_up, read.timed) > most_samples) {
      throw InputError("impossible block");
    }
    record.outcome.blocks.push_back(read);
    record.stored_samples += read.warm_up + read.timed;
  }
  if (const auto it = json.find("overlap"); it != json.end()) {
    record.outcome.overlap = {it->at("call_ns"), it->at("compute_ns"), it->at("together_ns"),
                              it->at("compute_slowdown")};
  }
  record.is_reported = record.outcome.blocks.empty();
  if (json.contains("percentiles_ns"))
    json["percentiles_ns"].get_to(record.reported_percentiles_ns);
  if (json.contains("hidden_share")) record.reported_hidden_share = json["hidden_share"];
  record.samples = json.at("samples");
  record.median_ns = json.at("median_ns");
  record.p99_ns = json.at("p99_ns");
  record.outlier_fence_ns = json.at("outlier_fence_ns");
  record.outliers = json.at("outliers");
  record.offset_bytes = json.at("offset_bytes");
  record.checksum = json.at("checksum");
  if (json.contains("clock_error_ns")) {
    record.outcome.clock_error_ns = json["clock_error_ns"];
    json.at("late").get_to(record.outcome.late);
  }
  require_possible(record);
  if (json.contains("profile")) record.profile = place_from(json["profile"], launch);
  return record;
}

void append_after_death(const LaunchDirectory& launch, const std::string& line) {
  support::File index(launch.index(), append_flags);
  const auto size = static_cast<std::int64_t>(fs::file_size(launch.index()));
  const bool is_torn = size > 0 && support::read_file(launch.index(), size - 1) != "\n";
  // A line that lacks only its newline was not committed, and must not become so.
  index.write((is_torn ? std::string(torn_mark) + "\n" : "") + line);
  index.flush();
}

}  // namespace

LaunchWriter::LaunchWriter(const LaunchDirectory& launch, const LaunchHeader& header)
    : index_(launch.index(), append_flags),
      samples_(launch.samples(), append_flags | O_EXCL),
      details_path_(launch.details()) {
  index_.write(support::to_text({{"round", header.round},
                                 {"nodes", header.nodes},
                                 {"oversubscribed", header.oversubscribed},
                                 {"allocation", header.allocation},
                                 {"notes", header.notes},
                                 {"gpu_library", header.gpu_library}}));
  show_progress();
}

void LaunchWriter::begin(int case_id) {
  index_.write(fmt::format("{{\"begin\":{}}}\n", case_id));
  show_progress();
}

// A network file system keeps what is written in this node's cache until the file is closed, and
// the watchdog may be on another node.
void LaunchWriter::show_progress() {
  const auto now = std::chrono::steady_clock::now();
  if (now - shown_ < std::chrono::milliseconds(500)) return;
  shown_ = now;
  support::check_close(index_, details_path_.parent_path());
}

void LaunchWriter::commit(int case_id, const Outcome& outcome,
                          const std::vector<std::int64_t>& samples_ns) {
  Record record{.case_id = case_id,
                .outcome = outcome,
                .offset_bytes = written_bytes_,
                .checksum = checksum_of(samples_ns)};
  add_statistics(record, samples_ns);
  if (profiles_.contains(case_id)) record.profile = profiles_.at(case_id);
  const std::string_view bytes(reinterpret_cast<const char*>(samples_ns.data()),
                               samples_ns.size() * sizeof(std::int64_t));
  samples_.write(bytes);
  written_bytes_ += std::ssize(bytes);
  index_.write(to_line(record));
}

void LaunchWriter::commit_reported(int case_id, const ReportedTime& time) {
  Record record{.case_id = case_id,
                .outcome = {.status = Status::ok},
                .samples = time.iterations,
                .median_ns = time.time_ns,
                .is_reported = true,
                .reported_percentiles_ns = time.percentiles_ns};
  if (const auto& it = time.overlap) {
    record.outcome.overlap = {time.time_ns, it->compute_ns, it->together_ns};
    record.reported_hidden_share = it->hidden_share;
  }
  index_.write(to_line(record));
}

void LaunchWriter::add_profile(int case_id, const std::string& line) {
  profiles_[case_id] = add_detail(line);
}

void LaunchWriter::observe(int case_id, const Observation& observation,
                           const std::string& traffic_line) {
  support::Json json{{"observation", case_id},
                     {"observed", observation.algorithm},
                     {"fell_back", observation.fell_back}};
  if (!observation.fingerprint.empty()) json["fingerprint"] = observation.fingerprint;
  if (!traffic_line.empty()) {
    const DetailPlace place = add_detail(traffic_line);
    json["traffic"] = {place.offset_bytes, place.bytes};
  }
  index_.write(support::to_text(json));
}

DetailPlace LaunchWriter::add_detail(const std::string& line) {
  (details_ ? *details_ : details_.emplace(details_path_, append_flags)).write(line);
  return {0, std::exchange(detail_bytes_, detail_bytes_ + std::ssize(line)), std::ssize(line)};
}

void LaunchWriter::flush() {
  samples_.flush();
  if (details_) details_->flush();
  index_.flush();
}

void LaunchWriter::check_writes() const {
  const fs::path directory = details_path_.parent_path();
  support::check_close(samples_, directory);
  if (details_) support::check_close(*details_, directory);
  support::check_close(index_, directory);
}

void commit_failure(const LaunchDirectory& launch, int case_id, const Outcome& outcome) {
  append_after_death(launch, to_line({case_id, outcome}));
}

void mark_case(const LaunchDirectory& launch, int case_id, Mark mark) {
  append_after_death(launch,
                     support::to_text({{mark == Mark::retry ? "retry" : "interrupted", case_id}}));
}

bool LaunchReader::read_more() {
  const std::string text = support::read_file(launch_.index(), read_bytes_).value_or("");
  std::size_t start = 0;
  for (std::size_t end = 0; (end = text.find('\n', start)) != std::string::npos; start = end + 1) {
    try {
      read_line(std::string_view(text).substr(start, end - start));
    } catch (const std::exception&) {
      ++damaged_lines_;
    }
  }
  read_bytes_ += static_cast<std::int64_t>(start);
  return start > 0;
}

void LaunchReader::read_line(std::string_view line) {
  if (line.ends_with(torn_mark)) return;
  if (const std::optional<int> id = begun_case(line)) {
    running_case_ = id;
    return;
  }
  const support::Json json = support::Json::parse(line);
  if (json.contains("begin")) {
    running_case_ = json["begin"].get<int>();
  } else if (json.contains("round")) {
    header_ = {json["round"],
               json.at("nodes"),
               json.at("oversubscribed"),
               json.value("allocation", ""),
               json.value("notes", std::vector<std::string>{}),
               json.value("gpu_library", "")};
  } else if (json.contains("observation")) {
    observations_[json["observation"]] = {json.at("observed"), json.at("fell_back"), std::nullopt,
                                          json.value("fingerprint", "")};
    if (json.contains("traffic")) {
      traffic_[json["observation"]] = place_from(json["traffic"], launch_.number());
    }
  } else if (json.contains("dip")) {
    dips_.add(dip_from(json));
  } else if (json.contains("interrupted")) {
    marks_.emplace_back(json["interrupted"], Mark::interrupted);
  } else if (json.contains("retry")) {
    marks_.emplace_back(json["retry"], Mark::retry);
  } else {
    records_.push_back(record_from(json, launch_.number()));
    if (running_case_ == records_.back().case_id) running_case_.reset();
  }
}

std::optional<std::vector<std::int64_t>> read_samples(const LaunchDirectory& launch,
                                                      const Record& record) {
  const auto count = static_cast<std::size_t>(record.stored_samples);
  const auto bytes =
      support::read_file(launch.samples(), record.offset_bytes, count * sizeof(std::int64_t));
  if (!bytes || bytes->size() / sizeof(std::int64_t) != count) return std::nullopt;
  std::vector<std::int64_t> samples(count);
  std::ranges::copy(*bytes, reinterpret_cast<char*>(samples.data()));
  if (checksum_of(samples) != record.checksum) return std::nullopt;
  return samples;
}

}  // namespace collscope::results
