#include "formats/importers/sources.hpp"

#include <array>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "formats/archives/walker.hpp"
#include "support/text_file.hpp"

namespace collscope {
namespace {

constexpr std::size_t file_limit_mib = 256;

void visit_member(const ArchiveMember& member, const VisitFile& visit) {
  const auto require_room = [&](std::int64_t bytes) {
    if (bytes <= std::int64_t{file_limit_mib} << 20U) return;
    throw InputError(
        fmt::format("{} is beyond the limit of {} MiB for one file (and 8 GiB in all); import the "
                    "files that you need by themselves",
                    member.path.string(), file_limit_mib));
  };
  require_room(member.declared_bytes);
  std::string bytes;
  std::array<char, 1 << 16> block;  // NOLINT(*-member-init): filled before it is read
  std::ptrdiff_t got = 0;
  while ((got = member.read(block.data(), block.size())) > 0) {
    bytes.append(block.data(), got);
    require_room(std::ssize(bytes));
  }
  // A log is of use as far as it goes.
  if (got == 0 || member.is_bare) visit(member.path, std::move(bytes));
}

void walk_file(const fs::path& path, ImportResult& harvest, const VisitFile& visit) {
  const ArchiveVisitor visitor{
      [&](const ArchiveMember& member) { visit_member(member, visit); },
      [&](const fs::path& archive, const std::string& cause) {
        harvest.warn(archive, fmt::format("the archive is truncated or damaged ({}); its complete "
                                          "files are kept",
                                          cause));
      }};
  // A pipe can be read only once.
  if (fs::is_regular_file(path) &&
      is_archive(read_file(path, 0, archive_magic_bytes).value_or(""))) {
    return walk_archive(path, {}, visitor);
  }
  std::string bytes = read_users_file(path, file_limit_mib);
  if (is_archive(bytes)) return walk_archive(path, bytes_from(std::move(bytes)), visitor);
  visit(path, std::move(bytes));
}

}  // namespace

void for_each_file(const fs::path& path, ImportResult& harvest, const VisitFile& visit) {
  if (!fs::is_directory(path)) return walk_file(path, harvest, visit);
  for (const fs::path& file : files_in(path)) walk_file(file, harvest, visit);
}

}  // namespace collscope
