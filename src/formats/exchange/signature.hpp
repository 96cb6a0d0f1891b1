#pragma once

namespace collscope::exchange {

/// An exported file has this as a comment, by which `export` knows that it may replace the file.
inline constexpr const char* export_signature = "Written by collscope export.";

}  // namespace collscope::exchange
