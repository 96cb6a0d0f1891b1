// The process's environment, and the part of it that may be stored in a result.
#pragma once

#include <map>
#include <optional>
#include <string>

namespace collscope::host {

std::optional<std::string> environment_variable(const char* name);

std::map<std::string, std::string> whole_environment();

/// Whether a name suggests a credential.
bool looks_secret(const std::string& name);

/// The variables that bear on performance, chosen by allow-list: results get shared, and
/// environments hold tokens.
std::map<std::string, std::string> recordable_environment();
bool is_recordable(const std::string& name);

}  // namespace collscope::host
