// The blocks and commands of a NEXUS file.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "src/io/text.h"

namespace felsen {

bool is_nexus_start(std::string_view line);

/// Walks from command to command. The caller reads, or skips, the rest of each.
class NexusCommands {
 public:
  explicit NexusCommands(Text& text) : text_(text) {}

  /// The next command's name in upper case, or nothing at the end. A block need not be ended: the
  /// file of a run that is still going is not.
  std::optional<std::string> next();
  /// The name of the block that the command is in, in upper case.
  const std::string& block() const { return block_; }
  bool is_first_in_block() const { return commands_in_block_ == 1; }

  /// The rest of the command, as words.
  std::vector<std::string> read_words();
  /// The rest of the command, as upper-case keys with the values after their `=`, if any.
  std::vector<std::pair<std::string, std::string>> read_settings();

 private:
  bool is_at_end_of_command();

  Text& text_;
  std::string block_;
  std::size_t commands_in_block_ = 0;
};

}  // namespace felsen
