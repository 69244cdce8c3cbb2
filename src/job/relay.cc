#include "src/job/relay.h"

#include "src/support/strings.h"

namespace felsen::job {

Relay::Relay(const Console& outer) : outer_(outer), inner_(outer) {
  inner_.write = std::bind_front(&Relay::keep, this, kResult);
  inner_.warn = std::bind_front(&Relay::keep, this, kWarning);
  inner_.report_error = std::bind_front(&Relay::keep, this, kError);
  inner_.processes = {};
}

void Relay::keep(Kind kind, std::string_view text) {
  kept_ += fmt::format("{}{}\n{}", static_cast<char>(kind), text.size(), text);
}

bool Relay::deliver() {
  bool is_clean = true;
  for (const std::string& messages : outer_.processes.gather(std::exchange(kept_, {}))) {
    for (std::string_view rest = messages; !rest.empty();) {
      const std::size_t start = rest.find('\n') + 1;
      const std::string text(rest.substr(start, parse_count(rest.substr(1, start - 2)).value()));
      if (rest[0] == kFault) throw InputError(text);
      if (rest[0] == kResult) outer_.write(text);
      if (rest[0] == kWarning) tell(outer_.warn, "{}", text);
      if (rest[0] == kError) outer_.report_error(text);
      is_clean = is_clean && rest[0] != kError;
      rest.remove_prefix(start + text.size());
    }
  }
  return is_clean;
}

}  // namespace felsen::job
