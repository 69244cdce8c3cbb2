#include "src/io/nexus.h"

#include "src/io/tokens.h"
#include "src/support/strings.h"

namespace felsen {

bool is_nexus_start(std::string_view line) {
  const std::string upper = to_upper(trimmed(line));
  return upper.starts_with("#NEXUS") ||
         (upper.starts_with("BEGIN ") && upper.find(';') != std::string::npos);
}

std::optional<std::string> NexusCommands::next() {
  while (skip_blanks(text_) != Text::kEnd) {
    if (text_.accept(';')) continue;
    std::string command = to_upper(read_bare(text_, ";"));
    if (command == "BEGIN") {
      block_ = to_upper(read_word(text_, ";"));
      commands_in_block_ = 0;
    } else if (command == "END" || command == "ENDBLOCK") {
      block_.clear();
    } else if (!block_.empty()) {
      ++commands_in_block_;
      return command;
    }
  }
  return std::nullopt;
}

bool NexusCommands::is_at_end_of_command() {
  return skip_blanks(text_) == Text::kEnd || text_.accept(';');
}

std::vector<std::string> NexusCommands::read_words() {
  std::vector<std::string> words;
  while (!is_at_end_of_command()) {
    if (!text_.accept(',')) words.push_back(read_word(text_, ",;"));
  }
  return words;
}

std::vector<std::pair<std::string, std::string>> NexusCommands::read_settings() {
  std::vector<std::pair<std::string, std::string>> settings;
  while (!is_at_end_of_command()) {
    auto& [key, value] = settings.emplace_back(to_upper(read_word(text_, "=;")), "");
    skip_blanks(text_);
    if (text_.accept('=')) value = read_word(text_, ";");
  }
  return settings;
}

}  // namespace felsen
