#include "host/symbol_table.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <vector>

namespace collscope::host {
namespace {

// Empty if the file ends too early.
template <class Entry>
std::vector<Entry> read_table(const fs::path& file, std::uint64_t offset, std::uint64_t bytes) {
  std::error_code error;
  const std::uint64_t size = fs::file_size(file, error);
  if (error || offset > size || bytes > size - offset) return {};
  std::vector<Entry> entries(bytes / sizeof(Entry));
  std::ifstream stream(file, std::ios::binary);
  stream.seekg(static_cast<std::streamoff>(offset));
  stream.read(reinterpret_cast<char*>(entries.data()),
              static_cast<std::streamsize>(entries.size() * sizeof(Entry)));
  return stream ? entries : std::vector<Entry>{};
}

}  // namespace

bool defines_function(const fs::path& file, std::string_view name) {
  const auto header = read_table<Elf64_Ehdr>(file, 0, sizeof(Elf64_Ehdr));
  if (header.empty() || std::memcmp(header[0].e_ident, ELFMAG, SELFMAG) != 0 ||
      header[0].e_ident[EI_CLASS] != ELFCLASS64) {
    return false;
  }
  const auto sections =
      read_table<Elf64_Shdr>(file, header[0].e_shoff, header[0].e_shnum * sizeof(Elf64_Shdr));
  const auto table = std::ranges::find(sections, Elf64_Word{SHT_SYMTAB}, &Elf64_Shdr::sh_type);
  if (table == sections.end() || table->sh_link >= sections.size()) return false;
  const Elf64_Shdr& strings = sections[table->sh_link];
  std::vector<char> names = read_table<char>(file, strings.sh_offset, strings.sh_size);
  names.push_back('\0');
  return std::ranges::any_of(
      read_table<Elf64_Sym>(file, table->sh_offset, table->sh_size), [&](const Elf64_Sym& it) {
        return it.st_shndx != SHN_UNDEF && it.st_name < names.size() && &names[it.st_name] == name;
      });
}

}  // namespace collscope::host
