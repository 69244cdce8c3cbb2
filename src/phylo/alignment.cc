#include "felsen/alignment.h"

#include <string_view>
#include <unordered_set>

#include "src/support/fail.h"
#include "src/support/limits.h"
#include "src/support/strings.h"

namespace felsen {

std::vector<std::string> Alignment::names() const {
  std::vector<std::string> all;
  for (const Sequence& sequence : sequences) all.push_back(sequence.name);
  return all;
}

void Alignment::validate() const {
  if (sequences.empty()) fail("{}: there are no sequences", source);
  if (sequences.size() > limits::kTaxa) fail("{}: there are over {} taxa", source, limits::kTaxa);
  if (length() > limits::kSites) fail("{}: there are over {} sites", source, limits::kSites);
  std::unordered_set<std::string_view> names;
  for (const auto& [name, characters, line] : sequences) {
    if (name.empty()) fail("{}: a sequence has no name", place_in(source, line));
    if (!names.insert(name).second) {
      fail("{}: there is a second sequence named {}", place_in(source, line), shown(name));
    }
    if (characters.empty()) {
      fail("{}: the sequence {} is empty", place_in(source, line), shown(name));
    }
    if (characters.size() != length()) {
      fail("{}: the sequence {} has {} characters, but {} has {}; are they aligned?",
           place_in(source, line), shown(name), characters.size(), shown(sequences[0].name),
           length());
    }
  }
}

}  // namespace felsen
