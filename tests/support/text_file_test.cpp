#include "support/text_file.hpp"

#include "support.hpp"
#include "support/json_file.hpp"

namespace collscope::support {
namespace {

std::string utf16_bytes(std::u16string_view text, bool is_big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(is_big_endian ? unit >> 8U : unit);
    bytes += static_cast<char>(is_big_endian ? unit : unit >> 8U);
  }
  return bytes;
}

TEST(TextFile, Utf16IsDecodedInBothOrdersWithOrWithoutItsMark) {
  for (const bool is_big_endian : {false, true}) {
    for (const char16_t* text : {u"\ufeff1 \u00b5s\r\n\U0001f680", u"1 \u00b5s\r\n\U0001f680"})
      EXPECT_EQ(to_plain_text(utf16_bytes(text, is_big_endian)), "1 \u00b5s\n\U0001f680");
  }
}

TEST(TextFile, OtherBytesPassUnchanged) {
  for (const std::string bytes : {"", "a", "1 \xb5s in Latin-1"}) EXPECT_EQ(to_utf8(bytes), bytes);
}

TEST(JsonFile, OnlyRealBracketsCountTowardsTheNestingLimit) {
  const auto verdict = [](const std::string& text) {
    return rejection([&] { require_shallow(text); });
  };
  const std::string deep(65, '[');
  EXPECT_EQ(verdict("[{}," + deep.substr(2)), "accepted");
  EXPECT_EQ(verdict("/*" + deep + "*/ \"" + deep + "\""), "accepted");
  for (const char* start : {"", "\xef\xbb\xbf", "// mine\n", "[0e999,"})
    EXPECT_THAT(verdict(start + deep), HasSubstr("damaged")) << start;
}

}  // namespace
}  // namespace collscope::support
