// CSV tables of calls: AICB's, in order, and TraceLens' two summaries, with a row for each shape.
#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "formats/parsing/csv.hpp"
#include "formats/parsing/words.hpp"
#include "formats/traces/readers.hpp"
#include "support/text.hpp"
#include "support/text_file.hpp"
#include "support/units.hpp"

namespace collscope::traces {
namespace {

// The lines below the header that hold a digit. They are counted without the CSV reader, so that
// rows which a stray quote swallows are missed in the account.
Count rows_seen(std::string_view text, int header_line) {
  Count rows = 0;
  for (int line = 1; !text.empty(); ++line) {
    const std::size_t end = std::min(text.find('\n'), text.size() - 1) + 1;
    if (line > header_line && text.substr(0, end).find_first_of("0123456789") != std::string::npos)
      ++rows;
    text.remove_prefix(end);
  }
  return rows;
}

// Spreadsheets' users exchange spaces and underscores, and drop an underscore at the start.
std::optional<std::size_t> column_in(const CsvReader::Cells& header, std::string_view name) {
  const auto spaced = [](char c) { return c == '_' ? ' ' : c; };
  const auto found = std::ranges::find_if(header, [&](const std::string& it) {
    return std::ranges::equal(without_prefix(it, "_"), without_prefix(name, "_"), {}, spaced,
                              spaced);
  });
  return found == header.end() ? std::nullopt : std::optional<std::size_t>(found - header.begin());
}

bool is_table_header(const CsvReader::Cells& cells) {
  const auto has = [&](const char* name) { return column_in(cells, name).has_value(); };
  return (has("comm_type") && has("msg_size")) || (has("collective name") && has("in msg nelems"));
}

class CallTable {
 public:
  CallTable(std::string_view text, const fs::path& path, const WorkloadOptions& options)
      : text_(text),
        csv_(text, is_table_header),
        is_aicb_(has("comm_type")),
        rank_(path, options, is_aicb_ ? "aicb" : "tracelens", "row", "line") {
    rank_.trace.account.see(rows_seen(text, csv_.line()));
  }

  ParsedTrace read() {
    // A line that is no row is a mistake, unless it turns out to be the title of another table.
    std::string mistake;
    while (csv_.next(row_) && !repeats_header()) {
      if (!mistake.empty()) throw InputError(mistake);
      try {
        add_row();
      } catch (const InputError& error) {
        mistake = fmt::format("line {}: {}", csv_.line(), error.what());
      }
    }
    if (repeats_header()) {
      // AICB writes a table for each stage of a pipeline.
      rank_.leave_out("only the first table is read, since others may be other ranks'",
                      {csv_.line(), rows_seen(text_, csv_.line()) + (mistake.empty() ? 0 : 1)});
    } else if (!mistake.empty()) {
      throw InputError(mistake);
    }
    rank_.trace.header.steps = std::max(steps_, 1);
    rank_.note(is_aicb_ ? "The table has no computation"
                        : "The table has no computation, no order and no steps");
    return rank_.finish();
  }

 private:
  bool has(std::string_view column) const { return column_in(csv_.header(), column).has_value(); }

  // Empty where the column or the value is missing.
  std::string cell(std::string_view column) const {
    const std::optional<std::size_t> at = column_in(csv_.header(), column);
    return !at || row_[*at] == "None" ? "" : row_[*at];
  }

  double real(std::string_view column) const {
    return support::at_place(column, [&] { return support::parse_real(cell(column)); });
  }

  // pandas writes 8.0 in a column that has gaps.
  std::optional<Count> whole(std::string_view column, Count most, double factor = 1) const {
    if (cell(column).empty()) return std::nullopt;
    const double value = real(column) * factor;
    if (!(value >= 0 && value <= static_cast<double>(most)) ||
        (factor == 1 && value != std::floor(value)))
      throw InputError(fmt::format("{} cannot be {}", column, cell(column)));
    return std::llround(value);
  }

  bool repeats_header() const {
    return !row_.empty() && std::ranges::equal(row_, csv_.header(), {}, support::to_lower);
  }

  void leave_out_row(std::string_view reason) { rank_.leave_out(reason, {csv_.line()}); }

  void add_row() {
    // A table that was pasted into Markdown ends with its fence.
    if (row_[0].starts_with("```")) return;
    const std::size_t columns = csv_.header().size();
    if (row_.size() < columns) throw InputError("the row is cut short; copy the table again");
    if (!std::ranges::all_of(std::span(row_).subspan(columns), &std::string::empty))
      throw InputError(fmt::format(
          "the row has {} cells, and the header {}; quote cells that hold the separator",
          row_.size(), columns));
    if (cell(is_aicb_ ? "comm_type" : "collective name").empty())
      return leave_out_row("the row names no operation");
    is_aicb_ ? add_aicb_row() : add_tracelens_row();
  }

  void add_aicb_row() {
    const auto bare = [&](const char* column) {
      return support::to_lower(cell(column).substr(cell(column).find('.') + 1));
    };
    TracedCall call{bare("comm_type"), std::string(without_suffix(bare("comm_group"), "_group"))};
    if (call.operation == "computation") return leave_out_row("computation is not read");
    if (call.operation == "epoch_end") {
      // The first section only sets the model up.
      steps_ += std::exchange(is_in_step_, false) ? 1 : 0;
      return rank_.trace.account.use();
    }
    is_in_step_ = is_in_step_ || !cell("stage").starts_with("init");
    // A send or a receive has 1 there, whatever its group.
    if (traced_message(call.operation).empty())
      call.group_size = static_cast<int>(whole("comm_group_size", support::max_ranks).value_or(0));
    call.whole_bytes = whole("msg_size", Count{1} << 44U);
    call.event = {.datatype = Datatype::bfloat16,
                  .time_ns = whole("_elapsed_time", Count{1} << 50U, 1e6).value_or(0)};
    if (contradicts_bandwidth(call)) return leave_out_row("algbw is not msg_size over the time");
    add(call, whole("count", most_calls).value_or(1));
  }

  // The margin lets a gigabyte be 10^9 or 2^30 bytes.
  bool contradicts_bandwidth(const TracedCall& call) const {
    if (cell("algbw").empty() || !call.whole_bytes || call.event.time_ns == 0) return false;
    const double stated = real("algbw");
    const double own =
        static_cast<double>(*call.whole_bytes) / static_cast<double>(call.event.time_ns);
    return stated > 0 && std::abs(stated - own) > 0.01 + 0.1 * own;
  }

  void add_tracelens_row() {
    // The long table has every rank's rows.
    const int rank = static_cast<int>(whole("rank", support::max_ranks - 1).value_or(0));
    if (!rank_.trace.rank) rank_.trace.rank = rank;
    if (rank != rank_.trace.rank) return leave_out_row("the row is another rank's");
    const std::optional<Datatype> datatype = traced_datatype(cell("dtype"));
    if (!datatype)
      return leave_out_row(fmt::format("collscope has no datatype \"{:.40}\"", cell("dtype")));
    const auto bytes = [&](const char* column) {
      const std::optional<Count> elements = whole(column, Count{1} << 44U);
      return elements ? std::optional(bounded_product(*elements, size_bytes(*datatype)))
                      : std::nullopt;
    };
    TracedCall call{cell("collective name"), cell("process group name"),
                    static_cast<int>(whole("group size", support::max_ranks).value_or(0))};
    call.set_bytes(bytes("in msg nelems"), bytes("out msg nelems"));
    confirm_mebibytes("in msg size (mb)_first", bytes("in msg nelems"), 1);
    const std::optional<Collective> collective = traced_collective(call.operation);
    if (collective == Collective::allgather)
      confirm_mebibytes("full msg size (mb)", call.block_bytes, call.group_size);
    if (collective && reduces(*collective))
      confirm_mebibytes("full msg size (mb)", call.whole_bytes, 1);
    const bool is_long = has("operation_count");
    const char* time_column = is_long ? "dur_mean" : "comm_latency_mean";
    call.event = {.datatype = *datatype,
                  .time_ns = whole(time_column, Count{1} << 40U, 1e3).value_or(0)};
    rank_.set_members(call.group, traced_members(cell("process group ranks")));

    const char* count_column = is_long ? "operation_count" : "count";
    if (!has(count_column)) rank_.note("The table has no count, so each row is one call");
    if (has(count_column) && cell(count_column).empty())
      return leave_out_row("the row has no count of calls");
    add(call, whole(count_column, most_calls).value_or(1));
  }

  // The table gives each size a second time, which shows whether elements and type were understood.
  void confirm_mebibytes(const char* column, std::optional<Count> bytes, int blocks) const {
    if (cell(column).empty() || !bytes || blocks == 0) return;
    const double own = static_cast<double>(*bytes) * blocks / (1 << 20);
    if (std::abs(real(column) - own) <= 0.01 + 0.01 * own) return;
    throw InputError(
        fmt::format("{} is {}, and the row's elements and type make {:.6g}; export the table again",
                    column, cell(column), own));
  }

  void add(const TracedCall& call, Count calls) {
    if ((calls_ += calls) > most_calls)
      throw InputError("the table has over 5 million calls, the limit");
    rank_.add(call, {csv_.line()}, calls);
  }

  static constexpr Count most_calls = 5'000'000;

  std::string_view text_;
  CsvReader csv_;
  bool is_aicb_;
  CsvReader::Cells row_;
  TracedRank rank_;
  Count calls_ = 0;
  int steps_ = 0;
  bool is_in_step_ = false;
};

}  // namespace

std::optional<ParsedTrace> read_call_table(TraceFile& file, const WorkloadOptions& options) {
  const std::string head = support::to_plain_text(std::string(file.head()));
  if (CsvReader(head, is_table_header).header().empty()) return std::nullopt;
  const std::string text = support::to_plain_text(file.rest("a table"));
  return CallTable(text, file.path(), options).read();
}

}  // namespace collscope::traces
