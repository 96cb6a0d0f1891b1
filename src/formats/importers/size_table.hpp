// What the tables of OMB and IMB have in common: titled columns, and one row for each size.
#pragma once

#include "formats/importers/log_table.hpp"

namespace collscope::importers {

/// OMB and IMB print no mark at a table's end, and each size once, in ascending order.
class SizeOrder {
 public:
  /// Why a row of this size cannot be the table's next; empty if it can.
  std::string_view refusal(Count size, const TableLine& line);
  bool has_repeats() const { return has_repeats_; }

 private:
  Count last_ = -1;
  std::size_t width_ = 0;
  bool has_ended_ = false;
  bool has_repeats_ = false;
};

/// The call of a benchmark in which rank i of the first half pairs up with rank i of the second.
Call among_pairs(Call call, int ranks);

class SizeTable : public LogTable {
 public:
  std::optional<ImportedLaunch> finish() override;

 protected:
  SizeTable(TableSite site, ImportedLaunch launch, Call call, std::vector<std::string> columns);

  bool has(std::string_view title) const;
  /// Of the row in `cells_`; empty if it has no such cell.
  std::string_view cell(std::string_view title) const;
  double time_ns(std::string_view title) const;
  /// Of one message of a `stream`, from the rate of all its pairs: in messages per second if the
  /// table has that column, and otherwise in bytes per microsecond. 0 if the rate is printed as 0.
  double message_time_ns(std::string_view messages, std::string_view megabytes) const;
  /// Enters the row in the account, and returns whether it is to be used. A garbled row has no
  /// size.
  bool admit(const TableLine& line, std::optional<Count> size, bool agrees_with_itself);
  /// The same for a row of a `stream`.
  bool admit_rate(const TableLine& line, std::optional<Count> size, double message_ns);

  TableSite site_;
  ImportedLaunch launch_;
  Call call_;
  std::vector<std::string> columns_;
  /// The column that is imported.
  std::string time_title_;
  Words cells_;

 private:
  // By IMB's group, where each has rows of its own.
  std::map<std::string, SizeOrder> orders_;
};

}  // namespace collscope::importers
