// Where a function, a loop or a branch was written, for messages.
#pragma once

#include <cstdint>
#include <source_location>

#pragma GCC visibility push(default)
namespace felsen::ad {

/// It stands in for `std::source_location`, which clang has only from version 15.
class SourceLocation {
 public:
  static constexpr SourceLocation current(const char* file = __builtin_FILE(),
                                          std::uint32_t line = __builtin_LINE()) {
    return {file, line};
  }

#ifdef __cpp_lib_source_location
  constexpr SourceLocation(std::source_location place)  // NOLINT(google-explicit-constructor)
      : SourceLocation(place.file_name(), place.line()) {}
#endif

  constexpr const char* file_name() const { return file_; }
  constexpr std::uint32_t line() const { return line_; }

 private:
  constexpr SourceLocation(const char* file, std::uint32_t line) : file_(file), line_(line) {}

  const char* file_;
  std::uint32_t line_;
};

}  // namespace felsen::ad
#pragma GCC visibility pop
