# Makes a test of each C++ block in Markdown files. A line `EXPRESSION;  // is NUMBER` is checked.
BEGIN {
  print "#include <algorithm>\n#include <cmath>\n#include <gtest/gtest.h>\n#include \"felsen/c.h\"\n#include \"felsen/analyses.h\""
  print "using namespace felsen;\nusing namespace felsen::ad;"
}
/^```cpp$/ {
  inside = 1
  printf "TEST(Manual, Block%d) {\n#line %d \"%s\"\n", ++blocks, FNR + 1, FILENAME
  next
}
inside && /^```$/ {
  inside = 0
  print "}"
}
inside && split($0, sides, /; +\/\/ is /) == 2 {
  printf "EXPECT_NEAR(%s, %s, 1e-4);\n", sides[1], sides[2]
  next
}
inside { print }
