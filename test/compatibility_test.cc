// A program that wrote for itself what a later release has too.

#include <gtest/gtest.h>

#include "felsen/felsen.h"

using namespace felsen;
using namespace felsen::ad;

namespace {

Value sigmoid(Value x) { return std::move(x) + 1.0; }
Value softmax(const Value& x) { return x + 2.0; }
Value slice(const Value& x, int begin, int end) { return x + (end - begin); }

struct Sample {
  double value;
};

TEST(Compatibility, AProgramsOwnNamesKeepTheirMeaning) {
  const Sample own{slice(softmax(sigmoid(Value(0.0))), 0, 4).item()};
  EXPECT_EQ(own.value, 7);
  const std::function<Value(Values)> join = stack;
  EXPECT_EQ(join({1.0, 2.0}).shape(), Shape{2});
}

}  // namespace
