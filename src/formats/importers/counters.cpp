#include "formats/importers/counters.hpp"

#include <algorithm>

#include "formats/parsing/words.hpp"
#include "support/text.hpp"

namespace collscope::importers {
namespace {

// Digits and separators: `10:15:00.123`, `2026-03-01`, `1772360100`.
bool is_clock_reading(std::string_view run) {
  // Sizes such as 1073741824 and ranges such as 4:1024 are none.
  return support::glob_matches("[0-9][0-9]:[0-5][0-9]", run) ||
         support::glob_matches("*[0-9]:[0-5][0-9]:[0-5][0-9]*", run) ||
         std::ranges::count(run, '/') == 2 ||
         (run.size() >= 10 && run[4] == '-' && run[7] == '-') ||
         (run.find_first_not_of("0123456789") >= 10 && run.size() >= 10 && run >= "14" &&
          run < "21");
}

bool is_calendar_word(std::string_view word) {
  return is_one_of(word,
                   {"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun", "Jan", "Feb", "Mar", "Apr",
                    "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec", "AM",  "PM"});
}

bool is_counter_word(const std::string& word) {
  return is_one_of(
      word, {"iteration", "iter",  "i",      "run",     "r",   "trial",  "repetition", "repeat",
             "rep",       "round", "launch", "attempt", "job", "jobid",  "id",         "pid",
             "cycle",     "pass",  "sample", "log",     "out", "output", "slurm"});
}

// One number of a text, with what stands around it.
struct Number {
  // The text before it, in which earlier counters have been replaced already.
  std::string_view before;
  std::string_view after;

  // The word that it follows, in lower case; empty if another number stands between.
  std::string word() const {
    const std::string_view rest = before.substr(0, before.find_last_not_of(" _-=#:./") + 1);
    const auto start = std::find_if_not(rest.rbegin(), rest.rend(), is_letter);
    return support::to_lower({start.base(), rest.end()});
  }
  // `Run 64 ranks` gives a size.
  bool is_counter() const {
    const Words next = words_of(after.substr(0, 16));
    const bool has_unit =
        !next.empty() && support::glob_matches("@(rank|node|gpu|proc|task|host|thread|rail)*",
                                               support::to_lower(next[0]), true);
    return is_counter_word(word()) && !has_unit;
  }
  bool touches_word() const {
    return (!before.empty() && is_letter(before.back())) || (!after.empty() && is_letter(after[0]));
  }
};

template <class IsCounter>
std::string replacing(std::string_view text, IsCounter is_counter) {
  std::string kept;
  while (!text.empty()) {
    const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
    const bool is_replaced = digits > 0 && is_counter(Number{kept, text.substr(digits)});
    kept += is_replaced ? "#" : text.substr(0, std::max<std::size_t>(digits, 1));
    text.remove_prefix(std::max<std::size_t>(digits, 1));
  }
  return kept;
}

}  // namespace

std::string without_clock(std::string_view text) {
  std::string kept;
  while (!text.empty()) {
    std::size_t end = 1;
    if (is_digit(text[0])) {
      end =
          text.substr(0, text.find_first_not_of("0123456789:.,/-")).find_last_of("0123456789") + 1;
    }
    const std::string_view run = text.substr(0, end);
    kept += is_digit(run[0]) && is_clock_reading(run) ? "#" : run;
    text.remove_prefix(end);
  }
  return kept;
}

std::string without_counters(std::string_view line) {
  Words words = words_of(line);
  // `date` prints the day of the month before the time, and the year last.
  const bool has_date = std::ranges::any_of(words, is_calendar_word);
  std::erase_if(words, is_calendar_word);
  const std::string text = without_clock(joined(words));
  const bool is_dated = has_date && contains(text, "#");
  const bool is_about_job = contains(support::to_lower(text), "job ");
  // A line about a job also names its hosts.
  return replacing(is_about_job ? without_host_numbers(text) : text, [&](const Number& it) {
    // `[1/3]` counts runs, and `prog[812]:` is a process.
    const bool is_process = it.before.size() > 1 && it.after.starts_with("]:");
    const bool is_in_brackets =
        it.before.ends_with("[#/") ||
        (it.before.ends_with('[') && (is_process || it.after.starts_with('/')));
    return (is_dated && (it.after.starts_with(" #") || it.after.empty())) || is_in_brackets ||
           it.is_counter() || it.before.ends_with("# of ");
  });
}

std::string without_host_numbers(std::string_view line) {
  return replacing(line, [](const Number& it) {
    return !it.before.empty() &&
           (is_letter(it.before.back()) || contains("-[", it.before.substr(it.before.size() - 1)));
  });
}

std::string path_without_counters(std::string_view path) {
  return replacing(without_clock(path),
                   [](const Number& it) { return !it.touches_word() || it.is_counter(); });
}

}  // namespace collscope::importers
