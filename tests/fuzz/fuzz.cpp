// libFuzzer's entry points, for the parser that COLLSCOPE_PARSER names. Run it through
// scripts/fuzz.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <random>

#include "fuzz/parsers.hpp"

namespace {

constexpr std::array edge_values{"-1",
                                 "0",
                                 "1",
                                 "2",
                                 "3",
                                 "7",
                                 "64",
                                 "1048576",
                                 "2147483647",
                                 "2147483648",
                                 "-2147483648",
                                 "17592186044416",
                                 "9000000000000000",
                                 "9223372036854775807",
                                 "-9223372036854775808",
                                 "18446744073709551615",
                                 "1e308",
                                 "1e-308",
                                 "0.5",
                                 "nan",
                                 "inf",
                                 "null",
                                 "true",
                                 "[]",
                                 "{}",
                                 "\"\"",
                                 ""};

// Changes of single bytes mostly break the syntax, and so never reach what lies behind it. These
// replace a number by one at an edge, or repeat or remove a line.
void change_a_value(std::string& text, std::minstd_rand& random) {
  const std::size_t from = random() % (text.size() + 1);
  if (random() % 4 == 0) {
    const std::size_t start = text.rfind('\n', from) + 1;
    const std::string line = text.substr(start, text.find('\n', start) + 1 - start);
    random() % 2 == 0 ? text.insert(start, line) : text.erase(start, line.size());
  } else if (const auto start = text.find_first_of("0123456789", from); start != text.npos) {
    text.replace(start, text.find_first_not_of("0123456789.", start) - start,
                 edge_values.at(random() % edge_values.size()));
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most,
                                    unsigned seed) {
  std::minstd_rand random(seed);
  if (random() % 3 == 0) return LLVMFuzzerMutate(data, size, most);
  std::string text(data, data + size);
  change_a_value(text, random);
  return std::copy_n(text.begin(), std::min(text.size(), most), data) - data;
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const collscope::Parser parse = collscope::parsers().at(std::getenv("COLLSCOPE_PARSER"));
  parse({data, data + size});
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
