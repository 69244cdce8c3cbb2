#include "src/io/bytes.h"

#include <archive.h>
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

/// The content of a file, compressed or not. zlib reads it first, and passes on what is not gzip,
/// since libarchive does not test gzip's checksum.
class Decompressor {
 public:
  explicit Decompressor(int descriptor) {
    if (descriptor < 0) fail("cannot be opened: {}", last_system_error());
    file_.reset(gzdopen(descriptor, "rb"));
    if (!file_ || !archive_) throw std::bad_alloc();
    archive_read_support_filter_bzip2(archive_.get());
    archive_read_support_filter_xz(archive_.get());
    archive_read_support_filter_zstd(archive_.get());
    archive_read_support_format_raw(archive_.get());
    archive_read_support_format_empty(archive_.get());
  }

  bool append_to(std::string& out) {
    if (!has_content_) {
      archive_entry* entry = nullptr;
      require(archive_read_open(archive_.get(), this, nullptr, supply, nullptr) == ARCHIVE_OK);
      const int status = archive_read_next_header(archive_.get(), &entry);
      require(status == ARCHIVE_OK || status == ARCHIVE_EOF);
      has_content_ = status == ARCHIVE_OK;
    }
    if (!*has_content_) return false;
    const void* block = nullptr;
    std::size_t size = 0;
    la_int64_t offset = 0;
    const int status = archive_read_data_block(archive_.get(), &block, &size, &offset);
    require(status == ARCHIVE_OK || status == ARCHIVE_EOF);
    if (size > 0) out.append(static_cast<const char*>(block), size);
    return status == ARCHIVE_OK;
  }

 private:
  static la_ssize_t supply(archive* /*reader*/, void* self, const void** block) {
    auto& own = *static_cast<Decompressor*>(self);
    *block = own.chunk_.data();
    return gzread(own.file_.get(), own.chunk_.data(), kChunk);
  }

  void require(bool has_worked) const {
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) fail("cannot be read: {}", last_system_error());
    if (status != Z_OK || !has_worked) fail("the compressed data are damaged or cut short");
  }

  std::array<char, kChunk> chunk_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_{nullptr, gzclose};
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
  /// Unknown until the first read.
  std::optional<bool> has_content_;
};

ByteSource bytes_of_descriptor(int descriptor) {
  return std::bind_front(&Decompressor::append_to, std::make_shared<Decompressor>(descriptor));
}

void require_size(std::size_t size, std::size_t limit) {
  if (size > limit) fail("it holds over {} bytes of text, which is the limit", limit);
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

/// Removes the mark from `start`, and returns the encoding to convert from, or null.
const char* take_encoding(std::string& start) {
  if (start.starts_with("PK\x03\x04")) fail("it is a zip archive; unpack it first");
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

ByteSource bytes_of_file(const std::filesystem::path& path, std::size_t limit) {
  constexpr std::size_t kHarmless = std::size_t{256} << 20U;
  std::error_code is_not_regular;
  const std::size_t stored = std::filesystem::file_size(path, is_not_regular);
  if (is_not_regular) return bytes_of_file(path);
  require_size(stored, limit);
  return [=, bytes = bytes_of_file(path), unchecked = std::clamp(kHarmless, stored, limit),
          total = std::size_t{0}](std::string& out) mutable {
    const std::size_t before = out.size();
    const bool has_more = bytes(out);
    total += out.size() - before;
    if (total <= unchecked) return has_more;
    unchecked = 0;
    const ByteSource again = bytes_of_file(path);
    for (std::string chunk; again(chunk); chunk.clear()) {
      require_size(unchecked += chunk.size(), limit);
    }
    return has_more;
  };
}

ByteSource as_utf8(ByteSource bytes) { return Decoder(std::move(bytes)); }

}  // namespace felsen
