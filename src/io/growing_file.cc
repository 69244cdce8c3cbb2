#include "src/io/growing_file.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace felsen {

GrowingFile::GrowingFile(std::filesystem::path path, std::string_view start, std::string_view end)
    : path_(std::move(path)), end_(end), file_(nullptr, std::fclose) {
  const std::string draft = fmt::format("{}.{}.part", path_.string(), getpid());
  file_.reset(std::fopen(draft.c_str(), "wb"));
  require(file_ != nullptr);
  try {
    append(start);
    require(std::rename(draft.c_str(), path_.c_str()) == 0);
  } catch (const std::system_error&) {
    std::remove(draft.c_str());
    throw;
  }
}

void GrowingFile::append(std::string_view text) {
  const std::string whole = std::string(text) + end_;
  require(std::fwrite(whole.data(), 1, whole.size(), file_.get()) == whole.size() &&
          std::fflush(file_.get()) == 0 &&
          std::fseek(file_.get(), -std::ssize(end_), SEEK_CUR) == 0);
}

void GrowingFile::require(bool has_worked) const {
  if (!has_worked) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path_.string());
  }
}

}  // namespace felsen
