// libFuzzer's entry points. The first argument names the target, and the second is its corpus.
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "test/fuzz/targets.h"

namespace {

const felsen::fuzz::Target* target = nullptr;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  const auto& targets = felsen::fuzz::targets();
  const auto found = *count > 2 ? targets.find((*arguments)[1]) : targets.end();
  if (found == targets.end()) {
    std::cerr << "usage: fuzzer TARGET CORPUS [libFuzzer's flags], where TARGET is one of:";
    for (const auto& [name, unused] : targets) std::cerr << ' ' << name;
    std::cerr << '\n';
    std::exit(2);
  }
  target = &found->second;
  const std::filesystem::path corpus = (*arguments)[2];
  if (!std::filesystem::is_regular_file(corpus)) {
    std::filesystem::create_directories(corpus);
    for (std::size_t i = 0; i < target->seeds.size(); ++i) {
      std::ofstream(corpus / ("seed" + std::to_string(i))) << target->seeds[i];
    }
  }
  (*arguments)[1] = (*arguments)[0];
  ++*arguments;
  --*count;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  felsen::fuzz::run(*target, {reinterpret_cast<const char*>(data), size});
  return 0;
}
