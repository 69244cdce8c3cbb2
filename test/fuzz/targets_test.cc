// Keeps the fuzz targets working without libFuzzer.
#include "test/fuzz/targets.h"

#include <gtest/gtest.h>

namespace felsen::fuzz {
namespace {

TEST(FuzzTargets, AcceptTheirSeedsAndSurviveEachCutAndEachLostByte) {
  for (const auto& [name, target] : targets()) {
    for (const std::string& seed : target.seeds) {
      // An alignment's target reads an input of even length as DNA, and the others as codons.
      EXPECT_TRUE(run(target, seed) || run(target, seed + "\n")) << name << ": " << seed;
      for (std::size_t i = 0; i < seed.size(); ++i) {
        EXPECT_NO_THROW(run(target, seed.substr(0, i))) << name << " cut at " << i;
        EXPECT_NO_THROW(run(target, std::string(seed).erase(i, 1))) << name << " without " << i;
      }
    }
  }
}

}  // namespace
}  // namespace felsen::fuzz
