#include "formats/parsing/csv.hpp"

#include "support.hpp"
#include "support/text_file.hpp"

namespace collscope {
namespace {

using Cells = CsvReader::Cells;

std::vector<Cells> rows_of(const std::string& bytes) {
  const std::string text = support::to_plain_text(bytes);
  CsvReader reader(text, [](const Cells& names) { return names == Cells{"job", "hosts"}; });
  std::vector<Cells> rows;
  for (Cells row; reader.next(row);) rows.push_back(row);
  return rows;
}

TEST(Csv, FilesAsSpreadsheetsSaveThemReadAlike) {
  for (const char* text :
       {"job,hosts\n7,\"n[1,3]\"\n", "\xef\xbb\xbfJob;Hosts\r\n7;n[1,3]\r\n;\r\n",
        "Jobs of May\n\njob\thosts\n\n 7 \tn[1,3]"}) {
    EXPECT_THAT(rows_of(text), ElementsAre(Cells{"7", "n[1,3]"})) << text;
  }
}

TEST(Csv, QuotesKeepSeparatorsLineEndsAndQuotes) {
  EXPECT_THAT(rows_of("job,hosts\n\"a \"\"b\"\",\nc\",n1\n"),
              ElementsAre(Cells{"a \"b\",\nc", "n1"}));
}

TEST(Csv, EachRowKnowsTheLineOnWhichItStarts) {
  CsvReader reader("Title\njob,hosts\n\"a\nb\",n1\n\n8,\"open\n",
                   [](const Cells& names) { return names.size() == 2; });
  std::vector<int> lines;
  for (Cells row; reader.next(row);) lines.push_back(reader.line());
  EXPECT_THAT(lines, ElementsAre(3, 6));
}

TEST(Csv, WithoutItsHeaderAFileHasNoRows) {
  EXPECT_THAT(rows_of("7,n1\n8,n2\n"), ElementsAre());
}

}  // namespace
}  // namespace collscope
