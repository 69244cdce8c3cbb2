// For processes that work on trees of their own: what each has to say goes through the first.
#pragma once

#include <string>
#include <string_view>

#include "src/job/commands.h"

namespace felsen::job {

class Relay {
 public:
  explicit Relay(const Console& outer);
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;

  /// One for a team of one, which keeps what it is told.
  const Console& console() const { return inner_; }
  /// All call this together. It passes on what they have kept, by rank, and returns whether that
  /// held no error.
  bool deliver();

 private:
  enum Kind : char { kResult = 'r', kWarning = 'w', kError = 'e' };

  void keep(Kind kind, std::string_view text);

  const Console& outer_;
  Console inner_;
  /// For each message: its kind, its length and a line feed, then its text.
  std::string kept_;
};

}  // namespace felsen::job
