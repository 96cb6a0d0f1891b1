// The lines of a job's log, less what launchers and libraries add to them.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace collscope {

using Words = std::vector<std::string_view>;

Words words_of(std::string_view text);
/// Nothing unless the whole word is a finite number that is not negative.
std::optional<double> amount_in(std::string_view word);
/// Likewise for a whole number of at most 2^40.
std::optional<std::int64_t> count_in(std::string_view word);
/// The word after `key`; empty if there is none.
std::string_view word_after(const Words& words, std::string_view key);
bool contains(std::string_view text, std::string_view part);

class LogLines {
 public:
  /// The text must outlive this.
  explicit LogLines(std::string_view text) : rest_(text) {}
  /// False at the end. Blank lines are passed over.
  bool next();

  /// Without colours, a rank's prefix or a message of NCCL.
  std::string_view text() const { return text_; }
  /// Its words, without a leading `#`.
  const Words& words() const { return words_; }
  bool is_comment() const { return is_comment_; }
  /// What followed `NCCL INFO` or `NCCL WARN`.
  std::string_view nccl_message() const { return nccl_message_; }
  int number() const { return number_; }
  /// It opens the output of one of the known tools.
  bool is_banner() const;
  /// Rows have a fixed width, so a last line that lacks its line end and is narrower than the row
  /// before it has lost digits. Call it on each row and header of a table, in order.
  bool is_cut_short();

 private:
  void take_nccl_message();

  std::string_view rest_;
  std::string line_;
  std::string_view text_;
  std::string_view nccl_message_;
  Words words_;
  std::set<std::string, std::less<>> hosts_;
  bool is_comment_ = false;
  bool is_ended_ = true;
  int number_ = 0;
  std::size_t row_width_ = 0;
};

/// The warning for a row that cannot be read.
std::string incomplete_row(const LogLines& line);

}  // namespace collscope
