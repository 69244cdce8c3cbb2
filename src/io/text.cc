#include "src/io/text.h"

#include <algorithm>
#include <utility>

#include "src/support/limits.h"
#include "src/support/strings.h"

namespace felsen {

Text::Text(ByteSource bytes, std::string name, std::size_t limit)
    : bytes_(as_utf8(std::move(bytes))), name_(std::move(name)), limit_(limit) {}

Text Text::open(const std::filesystem::path& path) {
  return {at_place(path.string(), [&] { return bytes_of_file(path, limits::kTextBytes); }),
          path.string(), limits::kTextBytes};
}

Text Text::stream(const std::filesystem::path& path) {
  return {at_place(path.string(), [&] { return bytes_of_file(path); }), path.string(),
          std::numeric_limits<std::size_t>::max()};
}

Text Text::standard_input() {
  return {bytes_of_standard_input(), "standard input", limits::kTextBytes};
}

Text Text::of(std::string_view text, std::string name) {
  return {bytes_of(text), std::move(name), limits::kTextBytes};
}

void Text::normalize_from(std::size_t start) {
  constexpr char kEndOfFileMark = '\x1A';
  const std::string_view fresh = std::string_view(buffer_).substr(start);
  total_ += fresh.size();
  if (total_ > limit_) felsen::fail("it holds over {} bytes of text, which is the limit", limit_);
  if (fresh.find('\0') != std::string_view::npos) {
    felsen::fail("it is not text: it has a zero byte");
  }
  if (!follows_return_ && fresh.find('\r') == std::string_view::npos &&
      !fresh.ends_with(kEndOfFileMark)) {
    return;
  }
  for (const char c : fresh) {
    const bool ends_pair = std::exchange(follows_return_, c == '\r') && c == '\n';
    if (!ends_pair && c != kEndOfFileMark) buffer_[start++] = c == '\r' ? '\n' : c;
  }
  buffer_.resize(start);
}

bool Text::fill() {
  if (is_broken_) return false;
  // Erasing little from much would make repeated peeks near the end quadratic.
  if (at_ >= buffer_.size() / 2) buffer_.erase(0, std::exchange(at_, 0));
  const std::size_t before = buffer_.size();
  try {
    while (buffer_.size() == before && bytes_(buffer_)) normalize_from(before);
  } catch (const InputError& error) {
    is_broken_ = true;
    buffer_.resize(at_);
    fail_at(0, "{}", error.what());
  }
  return buffer_.size() > before;
}

void Text::skip_space() {
  while (is_space(peek())) get();
}

void Text::skip_line() {
  while (peek() != kEnd && get() != '\n') {
  }
}

std::string_view Text::peek_ahead(std::size_t count) {
  while (buffer_.size() - at_ < count && fill()) {
  }
  return std::string_view(buffer_).substr(at_, count);
}

std::string_view Text::peek_line() {
  const std::string_view ahead = peek_ahead();
  return ahead.substr(0, ahead.find('\n'));
}

bool Text::read_line(std::string& line) {
  line.clear();
  if (peek() == kEnd) return false;
  while (peek() != kEnd && !accept('\n')) {
    const std::size_t end = std::min(buffer_.find('\n', at_), buffer_.size());
    line.append(buffer_, at_, end - at_);
    at_ = end;
  }
  return true;
}

std::string Text::read_all() {
  while (fill()) {
  }
  return std::exchange(buffer_, {}).substr(std::exchange(at_, 0));
}

}  // namespace felsen
