// CSV tables of calls: AICB's, in order, and TraceLens' two summaries, with a row for each shape.
#include <algorithm>
#include <cmath>
#include <utility>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "core/csv.hpp"
#include "core/text.hpp"
#include "core/text_file.hpp"
#include "core/units.hpp"
#include "traces/readers.hpp"

namespace collscope {
namespace {

class CallTable {
 public:
  CallTable(CsvReader& csv, const WorkloadOptions& options) : csv_(csv), rank_(options) {}

  Workload read() {
    const bool is_aicb = csv_.column("comm_type").has_value();
    while (csv_.next(row_)) {
      try {
        if (row_.size() < csv_.header().size())
          throw InputError("the row is cut short; copy the table again");
        is_aicb ? add_aicb_row() : add_tracelens_row();
      } catch (const InputError& error) {
        throw InputError(fmt::format("line {}: {}", csv_.line(), error.what()));
      }
    }
    Workload workload =
        rank_.finish({"", is_aicb ? "aicb" : "tracelens", "", 0, std::max(steps_, 1)});
    workload.header.notes.emplace_back(is_aicb
                                           ? "The table has no computation"
                                           : "The table has no computation, no order and no steps");
    return workload;
  }

 private:
  // Empty where the column or the value is missing.
  std::string cell(std::string_view column) const {
    const std::optional<std::size_t> at = csv_.column(column);
    return !at || row_[*at] == "None" ? "" : row_[*at];
  }

  // pandas writes 8.0 in a column that has gaps.
  Count whole(std::string_view column, Count most, double factor = 1) const {
    const double value = cell(column).empty() ? 0 : parse_real(cell(column)) * factor;
    if (!(value >= 0 && value <= static_cast<double>(most)))
      throw InputError(fmt::format("{} cannot be {}", column, cell(column)));
    return std::llround(value);
  }

  void add_aicb_row() {
    const std::string name = cell("comm_type").substr(cell("comm_type").find('.') + 1);
    // The first section only sets the model up.
    if (name == "epoch_end") steps_ += std::exchange(is_in_step_, false) ? 1 : 0;
    if (name == "epoch_end" || name == "computation") return;
    is_in_step_ = is_in_step_ || !cell("stage").starts_with("init");
    const std::optional<Collective> collective = traced_collective(name);
    if (!collective) return rank_.leave_out(name, 1);
    std::string group = cell("comm_group").substr(cell("comm_group").find('.') + 1);
    if (group.ends_with("_group")) group.resize(group.size() - 6);
    rank_.events.push_back(
        {.collective = *collective,
         .group = rank_.group(group, static_cast<int>(whole("comm_group_size", max_ranks))),
         .bytes = whole("msg_size", Count{1} << 44U),
         .datatype = Datatype::bfloat16,
         .time_ns = whole("_elapsed_time", Count{1} << 50U, 1e6)});
  }

  void add_tracelens_row() {
    constexpr Count most_calls = 5'000'000;
    // The long table has every rank's rows.
    if (!first_rank_) first_rank_ = whole("rank", max_ranks);
    if (whole("rank", max_ranks) != first_rank_) return;
    const bool is_long = csv_.column("operation_count").has_value();
    const Count calls = whole(is_long ? "operation_count" : "count", most_calls);
    if (calls + std::ssize(rank_.events) > most_calls)
      throw InputError("the table has over 5 million calls, the limit");
    const std::optional<Collective> collective = traced_collective(cell("collective name"));
    if (!collective) return rank_.leave_out(cell("collective name"), calls);
    const int size = static_cast<int>(whole("group size", max_ranks));
    const std::string name = cell("process group name");
    const int group = rank_.group(name.empty() ? fmt::format("of_{}", size) : name, size);
    rank_.group_at(group).members = traced_members(cell("process group ranks"));
    rank_.section.rank = static_cast<int>(*first_rank_);
    const Datatype datatype = traced_datatype(cell("dtype"));
    const Count input_bytes =
        bounded_product(whole("in msg nelems", Count{1} << 44U), size_bytes(datatype));
    rank_.events.insert(
        rank_.events.end(), calls,
        {.collective = *collective,
         .group = group,
         .bytes = rank_.whole_bytes(*collective, group, input_bytes),
         .datatype = datatype,
         .time_ns = whole(is_long ? "dur_mean" : "comm_latency_mean", Count{1} << 40U, 1e3)});
  }

  CsvReader& csv_;
  CsvReader::Cells row_;
  TracedRank rank_;
  int steps_ = 0;
  bool is_in_step_ = false;
  std::optional<Count> first_rank_;
};

bool is_table_header(const CsvReader::Cells& cells) {
  const auto has = [&](const char* name) { return std::ranges::count(cells, name) > 0; };
  return (has("comm_type") && has("msg_size")) || (has("collective name") && has("in msg nelems"));
}

}  // namespace

std::optional<Workload> read_call_table(TraceFile& file, const WorkloadOptions& options) {
  const std::string head = to_plain_text(std::string(file.head()));
  if (CsvReader(head, is_table_header).header().empty()) return std::nullopt;
  std::string text;
  for (std::istreambuf_iterator<char> it(file.stream()), end; it != end; ++it) {
    text += *it;
    if (text.size() > 256 << 20) throw InputError("a table is limited to 256 MiB");
  }
  text = to_plain_text(std::move(text));
  CsvReader csv(text, is_table_header);
  return CallTable(csv, options).read();
}

}  // namespace collscope
