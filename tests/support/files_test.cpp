#include "support/files.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "support.hpp"

namespace collscope::support {
namespace {

// The kernel reads this process's memory as far as the hole, and then gives an I/O error.
TEST(Files, AnErrorAfterSomeBytesIsNotTheEndOfTheFile) {
  const auto page_bytes = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  char* pages = static_cast<char*>(
      mmap(nullptr, 3 * page_bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_EQ(munmap(pages + page_bytes, page_bytes), 0);
  const auto address = reinterpret_cast<std::int64_t>(pages);
  EXPECT_EQ(read_file("/proc/self/mem", address, page_bytes), std::string(page_bytes, '\0'));
  EXPECT_THROW(read_file("/proc/self/mem", address, 2 * page_bytes), MachineError);
  munmap(pages, page_bytes);
  munmap(pages + 2 * page_bytes, page_bytes);
}

TEST(Files, WhatIsAbsentOrBeyondTheEndIsNoError) {
  const TemporaryDirectory directory;
  const fs::path file = directory.path() / "file";
  EXPECT_EQ(read_file(file), std::nullopt);
  EXPECT_EQ(read_file(directory.path()), std::nullopt);
  replace_file(file, "abcd");
  EXPECT_EQ(read_file(file, 1, 2), "bc");
  EXPECT_EQ(read_file(file, std::int64_t{1} << 56U), "");
}

}  // namespace
}  // namespace collscope::support
