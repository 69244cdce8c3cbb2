// All that a search has reached, and its form as text.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "src/analyses/search/rounds.h"
#include "src/analyses/search/taxa.h"

namespace felsen {

struct SearchState {
  std::uint64_t seed = 0;
  /// Of what must be the same when it is resumed.
  std::uint32_t fingerprint = 0;
  /// For each partition whose model is chosen.
  std::vector<std::string> models;
  /// Whether a better tree has already changed them.
  bool has_chosen_again = false;
  std::vector<Climb> starts;
  std::vector<Climb> replicates;
};

std::uint32_t fingerprint_of(const Taxa& taxa, const PosteriorOptions& model);

/// JSON, in which tips are their places in `taxa`. Numbers keep all their bits.
std::string to_text(const SearchState& state, const std::vector<std::string>& taxa);
/// Throws `InputError` if the text is damaged, or has another fingerprint.
SearchState parse_state(const std::string& text, const std::vector<std::string>& taxa,
                        std::uint32_t fingerprint);

}  // namespace felsen
