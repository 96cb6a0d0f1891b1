#include "formats/importers/log_table.hpp"

#include <fmt/format.h>

namespace collscope::importers {
namespace {

class LeftOutTable : public LogTable {
 public:
  LeftOutTable(std::string reason, TableSite site)
      : reason_(std::move(reason)), site_(std::move(site)) {}

  Part read(const TableLine& line) override {
    const Words words = words_of(line.text);
    const bool is_lone_figure = !has_rows_ && words.size() == 1 && amount_in(words[0]);
    if (!is_lone_figure && !looks_like_data(line.text)) return Part::none;
    has_rows_ = true;
    site_.leave_out_row(reason_, line.number);
    return Part::row;
  }

  std::optional<ImportedLaunch> finish() override { return std::nullopt; }

 private:
  std::string reason_;
  TableSite site_;
  bool has_rows_ = false;
};

}  // namespace

void TableSite::leave_out_row(std::string_view reason, int row_line) const {
  imported.account.see();
  imported.account.leave_out(reason, place_in(file.path, row_line));
}

void TableSite::leave_out_rows(std::string_view reason, std::int64_t rows) const {
  imported.account.leave_out(reason, place(), rows);
}

std::unique_ptr<LogTable> left_out_table(std::string reason, TableSite site) {
  return std::make_unique<LeftOutTable>(std::move(reason), std::move(site));
}

std::string other_pattern(std::string_view benchmark) {
  return fmt::format("{} has another pattern of messages than pingpong, stream and sendrecv",
                     benchmark);
}

}  // namespace collscope::importers
