// Dates in the names of tips.

#include <boost/regex.hpp>

#include "src/io/dates.h"
#include "src/support/limits.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

/// Boost reads Perl's syntax, in which these few parts of ECMAScript mean something else.
std::string in_perl_syntax(const std::string& pattern, bool is_in_class = false) {
  static const boost::regex kParts(
      R"(\\u00([[:xdigit:]]{2})|\\([<>`'])|(\\[dswDSW])-|\\.|\[(\^?)((?:\\.|[^\]\\])*)\])");
  return boost::regex_replace(pattern, kParts, [&](const boost::smatch& part) -> std::string {
    if (part[1].matched) return "\\x" + part.str(1);
    if (part[2].matched) return part.str(2);
    if (part[3].matched && is_in_class) return part.str(3) + "\\-";
    if (!part[5].matched) return part.str();
    if (part.length(5) == 0) return part.length(4) > 0 ? R"([\s\S])" : "(?!)";
    return "[" + part.str(4) + in_perl_syntax(part.str(5), true) + "]";
  });
}

boost::regex compiled(const std::string& pattern, const std::string& source) {
  try {
    boost::regex expression(in_perl_syntax(pattern),
                            boost::regex::ECMAScript | boost::regex::no_mod_m);
    if (expression.mark_count() == 1) return expression;
    fail("{} must have one group in parentheses, and has {}", source, expression.mark_count());
  } catch (const boost::regex_error& error) {
    fail("{} is not a regular expression: {}", source, error.what());
  }
}

}  // namespace

DateCollector dates_from_names(const std::string& pattern, const std::vector<std::string>& tips,
                               bool are_ages) {
  const std::string source = "the pattern " + shown(pattern);
  if (pattern.size() > limits::kPatternBytes) fail("{} is too long", source);
  const boost::regex expression = compiled(pattern, source);
  DateCollector dates(tips, are_ages, source);
  for (std::size_t i = 0; i < tips.size(); ++i) {
    boost::smatch match;
    try {
      if (!boost::regex_search(tips[i], match, expression) || match.length(1) == 0) continue;
    } catch (const std::runtime_error&) {
      fail("{} backtracks without end on the name {}; remove its nested repeats", source,
           shown(tips[i]));
    }
    at_place(source, [&] { dates.add(i, match.str(1)); });
  }
  return dates;
}

}  // namespace felsen
