#include "src/io/dates.h"

#include "test/support/problems.h"

namespace felsen {
namespace {

using testing::error_of;
using testing::near;
using testing::says;

TEST(Dates, ADayIsItsMiddayAndASpanItsMiddle) {
  for (const char* text : {"2004-03-01", "2004/3/1", "2004.03.01", "20040301", "2004-Mar-01",
                           "2004-03-01 00:00:00", "2004-03-01T09:30Z"}) {
    EXPECT_DOUBLE_EQ(parse_date(text).middle(), 2004 + 60.5 / 366) << text;
  }
  EXPECT_DOUBLE_EQ(parse_date("2003-02").middle(), 2003 + 45.0 / 365);
  EXPECT_DOUBLE_EQ(parse_date("2003-02-XX").middle(), 2003 + 45.0 / 365);
  EXPECT_EQ(parse_date("2003-XX-XX").middle(), 2003.5);
  EXPECT_TRUE(parse_date("2003-02").is_span());
  EXPECT_EQ(parse_date("2003").middle(), 2003);
  EXPECT_EQ(parse_date("-450,25").middle(), -450.25);
  for (const char* text : {"1900-02-29", "2003-13", "2003-04-31", "2003-1-257", "2003-XX-12"}) {
    EXPECT_THAT(error_of([&] { parse_date(text); }), says("calendar has no", text));
  }
  for (const char* text : {"02/07/2004", "04-07-02", "NA", "nan", "", "2001-2-3-4"}) {
    EXPECT_THAT(error_of([&] { parse_date(text); }), says("year first"));
  }
}

std::vector<double> read(const std::string& table, const Warn& warn = {}) {
  return dates_from_table(Text::of(table, "f.csv"), {"a_1", "b,\"2"}).middles(warn);
}

TEST(Dates, TablesAreReadAsSpreadsheetsSaveThem) {
  for (const char* table : {
           "a_1\t2001.5\nb,\"2\t2002\n",
           "2\na_1   2001.5\nb,\"2 2002",
           "\xEF\xBB\xBFSampling dates;\r\n;\r\nName;Date\r\na "
           "1;2001,5\r\n\"b,\"\"2\";2002\r\n;\r\n",
           "sep=,\nlength,date,note,strain\n1700,\"2001,5\",\"two\nlines\",a_1\n1701,2002,,\"b,"
           "\"\"2\"\n",
           "#name\tdate submitted\tCollection "
           "date\nother\t?\t?\na_1\t2010\t2001.5\nb,\"2\t2011\t2002\n",
           "strain;collected;submission_date;last_updated\na_1;2001.5;2010;2011\nb,\"2;2002;2010;"
           "2011\n",
           "contact;name;date\nb,\"2;a_1;2001.5\na_1;b,\"2;2002\n",
           "Flu study;dates of 2024\nname;length;when\na_1;1700;2001-07-02\nb,\"2;1700;2002.0\n",
           "\"name\" \"length\" \"date\"\n\"1\" \"a_1\" 1700 2001.5\n\"2\" b,\"2 1700 2002\n",
           "1;a_1;Peru;2001-07-02\n2;b,\"2;Chad;2002.0\n3;a_1;Peru;2001.5\n",
       }) {
    EXPECT_TRUE(near(read(table), {2001.5, 2002})) << table;
  }
}

TEST(Dates, AYearTakesItsMonthAndDay) {
  EXPECT_TRUE(near(read("name;year;month;day\na_1;2001;7;2\nb,\"2;2002;;\n"), {2001.5, 2002.5}));
}

TEST(Dates, FaultsNameTheFileAndTheTip) {
  const auto error = [](const char* table) { return error_of([&] { read(table); }); };
  EXPECT_THAT(error("name;date\na_1;2001\n"), says("f.csv", "no date for 'b,\"2'"));
  EXPECT_THAT(error("name;date\n\na_1;2001-02-30\n"), says("f.csv, line 3", "'a_1'"));
  EXPECT_THAT(error("a_1;2001\na_1;2002\n"), says("line 2", "two different dates"));
  EXPECT_THAT(error("a_1;2001;1700\n"), says("columns 2 and 3"));
  EXPECT_THAT(error("name,date\na_1,2001,5\n"), says("line 2", "decimal comma"));
  EXPECT_THAT(error(""), says("no date"));
  std::string warning;
  read("a_1;2001-03\nb,\"2;2002", [&](const std::string& text) { warning = text; });
  EXPECT_THAT(warning, says("middle", "'a_1'"));
}

TEST(Dates, APatternFindsThemInNames) {
  const auto from = [](const char* pattern) {
    return dates_from_names(pattern, {"x|2001.5|y", "z|2002-07-02|"}).middles({});
  };
  EXPECT_TRUE(near(from(R"(\|(.*)\|)"), {2001.5, 2002.5}));
  EXPECT_THAT(error_of([&] { from(R"((\d+\.\d))"); }), says("no date for 'z|2002"));
  EXPECT_THAT(error_of([&] { from(R"(\d+)"); }), says("one group"));
  EXPECT_THAT(error_of([&] { from("(["); }), says("not a regular expression"));
  for (const char* pattern : {R"([_[](\d+))", R"([[]?_(\d+))", R"(_([\d-.]+)$)"}) {
    EXPECT_EQ(dates_from_names(pattern, {"a_2001"}).middles({})[0], 2001) << pattern;
  }
  EXPECT_THAT(
      error_of([] { dates_from_names(R"(^(?:\w+)+_(\d+)$)", {std::string(60, 'a') + "!"}); }),
      says("backtracks without end", "'aaa"));
}

TEST(Dates, PatternsAreEcmaScript) {
  for (const char* pattern : {R"(\u003c(\d+))", R"(([^]{4})>)", R"(\<(\d+)\>)", R"([]|(\d{4}))"}) {
    EXPECT_EQ(dates_in_names(pattern, {"a1<2001>"}).at("a1<2001>"), 2001) << pattern;
  }
}

}  // namespace
}  // namespace felsen
