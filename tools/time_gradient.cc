// The C++ side of bench/python.py. For each count on standard input, it prints the seconds that one
// of so many gradients takes.
#include <chrono>
#include <iostream>

#include "felsen/felsen.h"

int main(int argc, char** argv) try {
  if (argc != 4) throw felsen::InputError("give an alignment, a tree and a model");
  const felsen::Tree tree = felsen::read_tree(argv[2]);
  const felsen::Likelihood likelihood(felsen::read_alignment(argv[1]), tree,
                                      felsen::Model::parse(argv[3]));
  const felsen::Topology topology = likelihood.topology(tree);
  const felsen::Parameters parameters = likelihood.parameters(tree);
  for (int count = 0; std::cin >> count;) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < count; ++i) likelihood.evaluate(topology, parameters, {.gradient = true});
    const std::chrono::duration<double> all = std::chrono::steady_clock::now() - start;
    std::cout << all.count() / count << '\n' << std::flush;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "time_gradient: " << error.what() << '\n';
  return 1;
}
