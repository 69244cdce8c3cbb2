// The whole likelihood as an operation of the framework, on one process and on several.

#include <barrier>
#include <cmath>
#include <thread>

#include "test/support/problems.h"

namespace felsen {
namespace {

using ad::Values;
using testing::all_near;
using testing::error_of;
using testing::near;
using testing::says;

std::vector<Partition> two_partitions(const Alignment& alignment, const Tree& tree) {
  return make_partitions(alignment, tree.tip_names(),
                         {{"p", {0}, Model::parse("HKY{3}+FU{.1/.2/.3/.4}+I{0.2}")},
                          {"q", {1, 2, 3, 4, 5, 6, 7}, Model::parse("K80{2}+G2{0.7}"), 1.5}});
}

class Primitive : public ::testing::Test {
 protected:
  testing::Random random{1};
  const Tree tree = testing::random_tree(random, 5);
  const Alignment alignment = testing::random_alignment(random, tree, 8);
  const Likelihood likelihood{two_partitions(alignment, tree)};
  const Topology topology = likelihood.topology(tree);
  const Values values = likelihood.parameters(tree).tensors();
};

TEST_F(Primitive, HasDerivativesBeyondThoseOfItsKernel) {
  const auto f = [&](const Values& x) {
    Values all = values;
    all[0] = x[0];
    all[1] = x[1];
    return Values{likelihood(topology, all)};
  };
  EXPECT_EQ(ad::check_gradients(f, {values[0], values[1]}, {.order = 3, .step = 1e-6}), "");
}

TEST_F(Primitive, IsOneOperationHoweverManyPartitionsItHas) {
  const std::string graph =
      ad::Function(ad::grad([&](const Values& x) { return likelihood(topology, x); })).dump(values);
  EXPECT_THAT(graph, says("= likelihood("));
  EXPECT_EQ(graph.find("= likelihood("), graph.rfind("= likelihood("));
  EXPECT_THAT(graph, ::testing::Not(says("pruning")));
}

TEST_F(Primitive, RulesOutWhatEvaluateRefuses) {
  for (const auto& [name, wrong] :
       {std::pair("branch_lengths", -0.1), std::pair("q.shape", 1e9), std::pair("p.invariant", 1.0),
        std::pair("p.kappa", std::nan(""))}) {
    Parameters changed = likelihood.parameters(tree);
    changed[name][0] = wrong;
    const Values both = ad::value_and_grad(
        [&](const Values& x) { return likelihood(topology, x); })(changed.tensors());
    EXPECT_EQ(both[0].item(), -INFINITY) << name;
    EXPECT_TRUE(std::isnan(both[1].doubles()[0])) << name;
    EXPECT_THROW(likelihood.evaluate(topology, changed), InputError) << name;
  }
}

TEST_F(Primitive, OneTraceAndOneMapServeEveryTopology) {
  const ad::Function traced(ad::value_and_grad([&](const Values& x) {
    Values all = values;
    all[0] = x[1];
    return likelihood(x[0], all);
  }));
  Values topologies;
  Values lengths;
  std::vector<double> wanted;
  for (int i = 0; i < 10; ++i) {
    const Tree other = testing::random_tree(random, 5);
    const Evaluation alone = likelihood.evaluate(other, {.gradient = true});
    std::vector<double> padded = other.lengths();
    padded.resize(8, 1);
    std::vector<double> slopes = alone.gradient["branch_lengths"];
    slopes.resize(8);
    topologies.push_back(likelihood.topology(other).tensor());
    lengths.push_back(ad::tensor(padded));
    wanted.push_back(alone.log_likelihood);
    EXPECT_TRUE(near(traced({topologies.back(), lengths.back()})[2], slopes));
  }
  EXPECT_EQ(traced.trace_count(), 1);
  EXPECT_TRUE(near(ad::map([&](const Values& x) { return Values{traced(x)[0]}; },
                           {ad::stack(topologies), ad::stack(lengths)})[0],
                   wanted));
  EXPECT_THAT(error_of([&] { traced({topologies[0], ad::ones({2})}); }), says("has a branch"));
}

TEST_F(Primitive, IsTheSumOfItsPartitionsPruningsOfTheirProcesses) {
  double total = 0;
  for (const std::size_t i : {0, 1}) {
    const Pruning& pruning = likelihood.pruning(i);
    const Process process = likelihood.process(values, i).along(values[0]);
    total += pruning.log_likelihood(pruning.topology(tree), process).item();
  }
  EXPECT_TRUE(near(likelihood(topology, values), {total}));
}

/// Runs `work` on a thread for each rank.
void on_processes(std::size_t size, const std::function<void(const ProcessGroup&)>& work) {
  std::barrier all_are_here(static_cast<std::ptrdiff_t>(size));
  std::vector<std::vector<double>> terms(size);
  std::vector<std::jthread> threads;
  for (std::size_t rank = 0; rank < size; ++rank) {
    const auto sum = [&, rank](std::span<double> numbers) {
      terms[rank].assign(numbers.begin(), numbers.end());
      all_are_here.arrive_and_wait();
      std::ranges::fill(numbers, 0);
      for (const std::vector<double>& own : terms) {
        std::ranges::transform(numbers, own, numbers.begin(), std::plus());
      }
      all_are_here.arrive_and_wait();
    };
    threads.emplace_back(work, ProcessGroup{rank, size, sum});
  }
}

// The first partition has fewer patterns than there are processes.
TEST_F(Primitive, EachOfSeveralProcessesGetsTheResultsOfAll) {
  const auto results_of = [&](const Likelihood& own) {
    const Evaluation all =
        own.evaluate(tree, {true, own.parameters(tree), true, true, true, true, true});
    Values results = ad::hvp([&](const Values& x) { return own(topology, x); }, values, values);
    for (const auto& numbers :
         {all.gradient.entries(), all.hvp.entries(), all.hessian.entries,
          all.score_products.entries, all.sites[0].ancestral_states, all.sites[1].ancestral_states,
          all.sites[1].rates, all.sites[1].log_likelihoods}) {
      results.push_back(ad::tensor(numbers));
    }
    results.emplace_back(IncrementalLikelihood::sharing(own, tree).derivatives(0).second);
    return results;
  };
  const Values wanted = results_of(likelihood);
  on_processes(3, [&](const ProcessGroup& processes) {
    EXPECT_TRUE(all_near(results_of({likelihood.partitions(), {}, {}, processes}), wanted, 1e-10));
  });
}

}  // namespace
}  // namespace felsen
