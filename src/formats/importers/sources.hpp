// The bytes of the files in a path: itself, a folder's, or an archive's.
#pragma once

#include <functional>

#include "formats/importers/import_result.hpp"

namespace collscope {

/// Given each file's path and bytes.
using VisitFile = std::function<void(const fs::path&, std::string)>;

/// Visits a folder's files in the order of their names. Throws InputError beyond the limits.
void for_each_file(const fs::path& path, ImportResult& harvest, const VisitFile& visit);

}  // namespace collscope
