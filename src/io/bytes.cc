#include "src/io/bytes.h"

#include <fcntl.h>
#include <iconv.h>
#include <unistd.h>
#include <zlib.h>

#include <array>
#include <cerrno>
#include <memory>
#include <optional>
#include <system_error>
#include <utility>

#include "src/support/fail.h"

namespace felsen {
namespace {

using namespace std::string_view_literals;

constexpr unsigned kChunk = 1U << 16U;

std::string last_system_error() { return std::generic_category().message(errno); }

ByteSource bytes_of_descriptor(int descriptor) {
  if (descriptor < 0) fail("cannot be opened: {}", last_system_error());
  const std::shared_ptr<gzFile_s> file(gzdopen(descriptor, "rb"), gzclose);
  if (!file) throw std::bad_alloc();
  return [file](std::string& out) {
    const std::size_t before = out.size();
    out.resize(before + kChunk);
    const int count = gzread(file.get(), out.data() + before, kChunk);
    out.resize(before + std::max(count, 0));
    if (count > 0) return true;
    int status = Z_OK;
    gzerror(file.get(), &status);
    if (status == Z_ERRNO) fail("cannot be read: {}", last_system_error());
    if (status != Z_OK) fail("the gzip data are damaged or cut short");
    return false;
  };
}

struct Signature {
  std::string_view start;
  const char* name;
};

constexpr auto kEncodings = std::to_array<Signature>({
    {"\xFF\xFE\0\0"sv, "UTF-32LE"},
    {"\0\0\xFE\xFF"sv, "UTF-32BE"},
    {"\xFF\xFE", "UTF-16LE"},
    {"\xFE\xFF", "UTF-16BE"},
    {"\xEF\xBB\xBF", nullptr},
});

constexpr auto kArchives = std::to_array<Signature>({
    {"BZh91AY", "bzip2"},
    {"\xFD"
     "7zXZ",
     "xz"},
    {"\x28\xB5\x2F\xFD", "zstd"},
    {"PK\x03\x04", "zip"},
});

/// Removes the mark from `start`, and returns the encoding to convert from, or null.
const char* take_encoding(std::string& start) {
  for (const auto& [signature, name] : kArchives) {
    if (start.starts_with(signature)) fail("it is compressed with {}; only gzip is read", name);
  }
  for (const auto& [mark, name] : kEncodings) {
    if (!start.starts_with(mark)) continue;
    start.erase(0, mark.size());
    return name;
  }
  // Every format here starts in ASCII, so UTF-16 without a mark starts with every other byte zero.
  if (start.size() < 4 || (start[0] == 0) == (start[1] == 0)) return nullptr;
  if (start[1] == 0 && start[3] == 0) return "UTF-16LE";
  return start[0] == 0 && start[2] == 0 ? "UTF-16BE" : nullptr;
}

class Decoder {
 public:
  explicit Decoder(ByteSource bytes) : bytes_(std::move(bytes)) {}

  bool operator()(std::string& out) {
    if (!std::exchange(has_started_, true)) start();
    if (!converter_) {
      if (pending_.empty()) return bytes_(out);
      out += std::exchange(pending_, {});
      return true;
    }
    const bool has_more = bytes_(pending_);
    if (pending_.empty()) return has_more;
    std::string converted(2 * pending_.size(), '\0');
    char* from = pending_.data();
    char* to = converted.data();
    std::size_t left = pending_.size();
    std::size_t room = converted.size();
    const bool is_whole =
        iconv(converter_.get(), &from, &left, &to, &room) != static_cast<std::size_t>(-1);
    if (!is_whole && (errno == EILSEQ || !has_more)) fail("it is not valid {}", encoding_);
    out.append(converted.data(), to);
    pending_.erase(0, pending_.size() - left);
    return true;
  }

 private:
  void start() {
    while (pending_.size() < 8 && bytes_(pending_)) {
    }
    encoding_ = take_encoding(pending_);
    if (!encoding_) return;
    iconv_t converter = iconv_open("UTF-8", encoding_);
    if (reinterpret_cast<std::intptr_t>(converter) == -1) {
      fail("this system cannot read {}", encoding_);
    }
    converter_.reset(converter, iconv_close);
  }

  ByteSource bytes_;
  bool has_started_ = false;
  const char* encoding_ = nullptr;
  std::shared_ptr<void> converter_;
  std::string pending_;
};

}  // namespace

ByteSource bytes_of(std::string_view text) {
  return [rest = std::optional<std::string>(text)](std::string& out) mutable {
    if (!rest) return false;
    out += *std::exchange(rest, std::nullopt);
    return true;
  };
}

ByteSource bytes_of_file(const std::filesystem::path& path) {
  return bytes_of_descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

ByteSource bytes_of_standard_input() { return bytes_of_descriptor(dup(STDIN_FILENO)); }

void require_size_within(const std::filesystem::path& path, std::size_t limit) {
  constexpr std::size_t kBestCompression = 1032;
  std::error_code is_not_regular;
  const std::size_t size = std::filesystem::file_size(path, is_not_regular);
  if (is_not_regular || size < limit / kBestCompression) return;
  if (size <= limit) {
    const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
    if (!file || gzdirect(file.get()) != 0) return;
    gzseek(file.get(), static_cast<z_off_t>(limit), SEEK_SET);
    if (gzgetc(file.get()) < 0) return;
  }
  fail("it holds over {} bytes of text, which is the limit", limit);
}

ByteSource as_utf8(ByteSource bytes) { return Decoder(std::move(bytes)); }

}  // namespace felsen
