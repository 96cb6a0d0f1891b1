// What became of everything in other tools' files that looks like data.
//
// A test that is looser than any reader, and separate from it, says what looks like data (`see`).
// The reader then says what it used, and what it left out and why. Whatever it says nothing of is
// reported as not understood, so a reader cannot lose data in silence.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace collscope::support {

class Account {
 public:
  /// The unit is what is counted, in the singular, such as "row" or "event".
  explicit Account(std::string unit) : unit_(std::move(unit)) {}

  void see(std::int64_t count = 1) { seen_ += count; }
  void use(std::int64_t count = 1) { used_ += count; }
  /// The place is a file or a file's line. The first one given for each reason is reported.
  void leave_out(std::string_view reason, std::string_view place = {}, std::int64_t count = 1);
  void merge(const Account& other);

  std::int64_t used() const { return used_; }
  /// Includes what was seen and not accounted for.
  std::int64_t left_out() const;

  /// "used 40 of 43 rows", and then "left out 3 rows: REASON (PLACE)" for each reason.
  std::vector<std::string> lines() const;

 private:
  struct Omission {
    std::string reason;
    std::string first_place;
    std::int64_t count = 0;
  };

  std::int64_t explained() const;

  std::string unit_;
  std::int64_t seen_ = 0;
  std::int64_t used_ = 0;
  std::vector<Omission> omissions_;
};

}  // namespace collscope::support
