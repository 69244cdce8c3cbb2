// The numbers of the published protein models.
#pragma once

#include <span>
#include <string_view>

namespace felsen {

struct PublishedMatrix {
  std::string_view name;
  /// Parted by spaces.
  std::string_view aliases;
  std::string_view source;
  /// As in a PAML file: the lower triangle of the exchange rates by rows, then the frequencies.
  std::string_view numbers;
};

std::span<const PublishedMatrix> general_matrices();
std::span<const PublishedMatrix> qmaker_matrices();
std::span<const PublishedMatrix> organelle_matrices();
std::span<const PublishedMatrix> virus_matrices();
std::span<const PublishedMatrix> lg4_matrices();

struct PublishedProfiles {
  std::string_view name;
  /// For each class: its weight, then its frequencies.
  std::string_view numbers;
};

std::span<const PublishedProfiles> published_profiles();

}  // namespace felsen
