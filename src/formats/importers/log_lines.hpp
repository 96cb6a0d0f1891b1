// The lines of a job's log, less what terminals, web pages and NCCL add to them.
#pragma once

#include <set>
#include <utility>

#include "formats/parsing/words.hpp"

namespace collscope::importers {

/// Consecutive lines of a log.
struct LogPart {
  std::string_view text;
  int first_line = 1;
};

class LogLines {
 public:
  /// The text must outlive this.
  explicit LogLines(LogPart part) { go_to(part); }
  void go_to(LogPart part);
  /// Reads the next line, blank or not. False at the end of the part.
  bool next();

  /// Without colours, Markdown's marks, a message of NCCL, or blanks at its end.
  std::string_view text() const { return text_; }
  /// What followed `NCCL INFO` or `NCCL WARN`.
  std::string_view nccl_message() const { return nccl_message_; }
  int number() const { return number_; }
  /// As it is in the log, with its line end if it has one.
  std::string_view source() const { return source_; }

 private:
  void take_nccl_message();

  std::string_view rest_;
  std::string_view source_;
  std::string line_;
  std::string_view text_;
  std::string_view nccl_message_;
  std::set<std::string, std::less<>> hosts_;
  int number_ = 0;
};

}  // namespace collscope::importers
