// Writing files that are whole after every step.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace felsen {

/// It replaces an older file only once its start is written. A failure throws `std::system_error`.
class GrowingFile {
 public:
  /// `end` stays at the end of the file.
  GrowingFile(std::filesystem::path path, std::string_view start, std::string_view end = {});

  void append(std::string_view text);

 private:
  void require(bool has_worked) const;

  std::filesystem::path path_;
  std::string end_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

inline void write_file(const std::filesystem::path& path, std::string_view content) {
  const GrowingFile file(path, content);
}

}  // namespace felsen
