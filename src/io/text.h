// The layer under every reader: UTF-8 with plain line feeds, whatever the file had, and with the
// number of the current line.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <string>
#include <string_view>

#include "src/io/bytes.h"
#include "src/support/fail.h"

namespace felsen {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

class Text {
 public:
  static constexpr int kEnd = -1;

  /// For a file whose content is kept, and so is limited in size.
  static Text open(const std::filesystem::path& path);
  /// For a file of which only a part is held at any time.
  static Text stream(const std::filesystem::path& path);
  static Text standard_input();
  static Text of(std::string_view text, std::string name);

  const std::string& name() const { return name_; }
  std::size_t line() const { return line_; }
  bool is_at_line_start() const { return is_at_line_start_; }
  /// After an error in the bytes themselves, there is nothing more to read.
  bool is_broken() const { return is_broken_; }

  int peek() {
    return at_ < buffer_.size() || fill() ? static_cast<unsigned char>(buffer_[at_]) : kEnd;
  }
  int get() {
    const int c = peek();
    if (c != kEnd) ++at_;
    if (c == '\n') ++line_;
    is_at_line_start_ = c == '\n';
    return c;
  }
  /// Reads `c` if it comes next.
  bool accept(char c) { return peek() == static_cast<unsigned char>(c) && get() != kEnd; }
  void skip_space();
  void skip_line();

  static constexpr std::size_t kLookahead = 4096;
  /// The next characters, or those of `kLookahead` in this line, without reading them.
  std::string_view peek_ahead(std::size_t count = kLookahead);
  std::string_view peek_line();
  /// Without its line feed. False at the end.
  bool read_line(std::string& line);
  std::string read_all();

  /// Throws an `InputError` for a line, or for the whole text if that is zero.
  template <class... Arguments>
  [[noreturn]] void fail_at(std::size_t line, fmt::format_string<Arguments...> format,
                            Arguments&&... arguments) const {
    felsen::fail("{}: {}", place_in(name_, line),
                 fmt::format(format, std::forward<Arguments>(arguments)...));
  }
  template <class... Arguments>
  [[noreturn]] void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments) const {
    fail_at(line_, format, std::forward<Arguments>(arguments)...);
  }

 private:
  Text(ByteSource bytes, std::string name, std::size_t limit);

  /// Appends at least one character, or returns false.
  bool fill();
  void normalize_from(std::size_t start);

  ByteSource bytes_;
  std::string name_;
  std::size_t limit_;
  std::size_t total_ = 0;
  std::string buffer_;
  std::size_t at_ = 0;
  std::size_t line_ = 1;
  bool is_at_line_start_ = true;
  bool follows_return_ = false;
  bool is_broken_ = false;
};

}  // namespace felsen
