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

  /// For this process alone. It keeps what it is told until `deliver`.
  const Console& console() const { return inner_; }
  /// All call this together. It passes on what they have kept, by rank, and returns whether that
  /// held no error. At the first fault of the whole job, it throws that in all.
  bool deliver();
  void keep_fault_of_job(std::string_view message) { keep(kFault, message); }

 private:
  enum Kind : char { kResult = 'r', kWarning = 'w', kError = 'e', kFault = 'f' };

  void keep(Kind kind, std::string_view text);

  const Console& outer_;
  Console inner_;
  /// For each message: its kind, its length and a line feed, then its text.
  std::string kept_;
};

}  // namespace felsen::job
