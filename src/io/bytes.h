// Where bytes come from, below the text layer.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace felsen {

/// Appends some more bytes to its argument, or returns false at the end. Throws `InputError`.
using ByteSource = std::function<bool(std::string&)>;

ByteSource bytes_of(std::string_view text);
/// Decompressed, if it is gzip, xz, zstd or bzip2. `-` is not special.
ByteSource bytes_of_file(const std::filesystem::path& path);
/// Throws for a regular file of more than `limit` bytes. One that turns out to expand greatly is
/// measured, without being held, before more of it is given.
ByteSource bytes_of_file(const std::filesystem::path& path, std::size_t limit);
ByteSource bytes_of_standard_input();

/// Drops a byte-order mark, and turns UTF-16 and UTF-32 into UTF-8. Other bytes pass unchanged.
ByteSource as_utf8(ByteSource bytes);

}  // namespace felsen
