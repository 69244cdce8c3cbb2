// Seeded random trees and alignments, and files for them.
#pragma once

#include <filesystem>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "felsen/analyses.h"
#include "test/support/tensors.h"

namespace felsen::testing {

using Random = std::mt19937_64;

inline constexpr std::array kEngines = {Engine::kNative, Engine::kGraph, Engine::kEager};

double uniform(Random& random, double low, double high);

/// With tips t0, t1 and so on. Nodes have from `least` to `most` children.
Tree random_tree(Random& random, int tips, int least = 2, int most = 4);
Tree ladder(int tips, double length);

/// Characters drawn independently from `letters`, for each tip of the tree.
Alignment random_alignment(Random& random, const Tree& tree, std::size_t sites,
                           std::string_view letters = "AAACCGGTTRN-");

/// In the alphabet that the model has by itself.
Alignment simulated(const Tree& tree, const std::string& model, std::size_t sites,
                    std::uint64_t seed);

Evaluation evaluate(const Alignment& alignment, const Tree& tree, const std::string& model,
                    const Request& request = {}, const EngineOptions& options = {});

/// A bit for each state that a taxon allows in a pattern.
std::uint64_t state_set(const SitePatterns& patterns, std::size_t taxon, std::size_t pattern);

/// Writes a file in the test's temporary folder.
std::filesystem::path write_file(const std::string& name, std::string_view content);

}  // namespace felsen::testing
