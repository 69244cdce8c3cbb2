#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>

#include <fstream>

#include "src/io/bytes.h"
#include "test/support/problems.h"

namespace felsen {
namespace {

using testing::error_of;
using testing::says;
using testing::write_file;

constexpr std::string_view kClean =
    ">one\nACGTACGTAC-T\n>two\nACGAACGTTCGT\n>three\nAGGTACNTACGA\n";

std::string as_fasta(std::string_view text) { return to_fasta(parse_alignment(text)); }

TEST(Alignments, EveryLayoutReadsLikeItsCleanTwin) {
  // NOLINTBEGIN(bugprone-suspicious-missing-comma): long files are joined literals.
  const std::vector<std::string> files = {
      "\n\n>one\r\nACGTAC GTAC-T \r\n\r\n> "
      "two\r\nACGAAC\r\nGTTCGT\r\n;note\r\n>three\r\nAGGTACNTACGA\x1A",
      "Three taxa, 12 sites\n>one\r1 ACGTAC\r7 GTAC-T\r>two\rACGAAC 6\rGTTCGT "
      "12\r\xEF\xBB\xBF>three\rAGGTACNTACGA",
      "3 12\none ACGTACGTAC-T\ntwo\tACGAACGTTCGT\nthree AGGTAC NTACGA\n",
      "  3  12\none       ACGTAC\ntwo       ACGAAC\nthree     AGGTAC\n\n  GTAC-T\n  GTTCGT\n  "
      "NTACGA\n",
      "3 12\none ACGTAC\ntwo ACGAAC\nthree AGGTAC\none GTAC-T\ntwo GTTCGT\nthree NTACGA\n",
      "3 12\none ACGTAC\nGTAC-T\ntwo ACGAAC\nGTTCGT\nthree AGGTAC\nNTACGA\n\nFrom a note, "
      "1982\n1\n(one,two,three);\n",
      "2024 03 multiple sequence "
      "alignment\n\n>one\nACGTACGTAC-T\n>two\nACGAACGTTCGT\n>three\nAGGTACNTACGA\n//\n\nMade in "
      "March\nOK\n",
      "3 12\nS\n[a comment]\none ACGTACGTAC-T\n# another\ntwo ACGAACGTTCGT\nthree AGGTACNTACGA\n",
      "CLUSTAL\n\none ACGTACGTAC-T\ntwo ACGAACGTTCGT\nthree AGGTACNTACGA\n\nMade in March\n",
      "3 12 I\none\ntwo\nthree\n1\nACGTAC\n...A..\n.G....\n7\nGTAC-T\n..T.G.\nN...GA\n",
      "3 12 G\nG 2 6 6\none\nACG TAC GTA C-T  12\ntwo\nACG AAC GTT CGT\nthree\nAGG TAC NTA CGA\n",
      "CLUSTAL W\n\none ACGTAC 6\ntwo ACGAAC 6\nthree AGGTAC 6\n    * * **\n\none GTAC-T 11\ntwo "
      "GTTCGT 12\nthree NTACGA 12\n",
      "MUSCLE (3.8) multiple sequence alignment\n\none ACGTACGTAC-T\ntwo ACGAACGTTCGT\nthree "
      "AGGTACNTACGA\n",
      "#nexus [a [nested] note]\nBEGIN TAXA; DIMENSIONS NTAX = 3; TAXLABELS one two three; END;\n"
      "begin notes; text taxon=1 text='it''s; here' it's; endblock;\n"
      "Begin Characters; Dimensions nchar=12; Format datatype=RNA gap=~ interleave=no; Matrix\n"
      "'one' ACGTAC[6]\nGTAC~T\n\"two\" ACGAACGTTCGT three AGGTACNTACGA;end;",
      "#NEXUS\nbegin data; dimensions ntax=3 nchar=12; format interleave matchchar=: "
      "equate=\"Z=N\";\nmatrix\n"
      "one ACGTAC\ntwo :::A::\nthree :G::::\n\none GTAC-T\ntwo ::T:G:\nthree Z:::GA\nend;\n",
      "#NEXUS\nbegin taxa; taxlabels one two three; end; begin characters; dimensions nchar=12; "
      "format nolabels;\n"
      "matrix ACGTACGTAC-T\nACGAACGTTCGT\nAGGTACNTACGA\n;\n",
  };
  // NOLINTEND(bugprone-suspicious-missing-comma)
  for (const std::string& file : files) {
    EXPECT_EQ(error_of([&] { EXPECT_EQ(as_fasta(file), kClean) << file; }), "no error") << file;
  }
}

TEST(Alignments, PhylipNamesMayHaveSpacesOrTouchTheirSequences) {
  EXPECT_EQ(as_fasta("2 4\nBos taurusACGT\nMüs       ACGA\n"), ">Bos taurus\nACGT\n>Müs\nACGA\n");
  EXPECT_EQ(as_fasta("2 4\nHomo sapiens 2  AC GT\nPan  ACGA\n"),
            ">Homo sapiens 2\nACGT\n>Pan\nACGA\n");
  EXPECT_EQ(as_fasta("2 4\n1 01\n2 10\n\n11\n00\n"), ">1\n0111\n>2\n1000\n");
}

TEST(Alignments, NexusDeclaresTypesSymbolsAndSets) {
  const Alignment alignment = parse_alignment(
      "#NEXUS\nbegin data; dimensions nchar=4; format datatype=standard symbols=\"a~c x\"; "
      "matrix\nt a{ab}(b,x)?;");
  const SitePatterns patterns(alignment, Model::parse("Mk").alphabet_for(alignment), {"t"});
  for (std::size_t i = 0; const std::uint64_t set : {1, 3, 10, 15}) {
    EXPECT_EQ(testing::state_set(patterns, 0, i++), set);
  }
}

TEST(Alignments, WhatIsPassedOverIsWarnedOf) {
  const auto warning = [](const char* text) {
    std::string all;
    parse_alignment(text, "f", [&](const std::string& more) { all += more; });
    return all;
  };
  EXPECT_THAT(warning("1 2\na AC\nb, c AC\n"), says("f, line 3", "note"));
  EXPECT_THAT(warning("2 8\na ACGTACGT\nb ACG.ACGT\n"), says("a dot"));
  EXPECT_THAT(
      warning("#NEXUS\nbegin data; dimensions nchar=1; matrix a A; end; begin paup; exclude 1;"),
      says("EXCLUDE"));
  EXPECT_EQ(warning("2 2\na AC\nb .T\n"), "");
}

TEST(Alignments, FaultsAreNamedWithTheirLine) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {" \n", "f: it is empty"},
      {"\n(a,b);", "f, line 2: '(a,b);' starts no"},
      {">a\nAC\n>b\nA\n", "f, line 3: the sequence 'b' has 1 characters, but 'a' has 2"},
      {">a\nAC\n\n>a\nAC\n", "f, line 4: there is a second sequence named 'a'"},
      {">\nAC\n", "f, line 1: a sequence has no name"},
      {std::string(">abcdef\n\0", 9), "zero byte"},
      {"PK\x03\x04...", "zip archive"},
      {"9000000 900000000\na ACGT\n", "9000000 sequences, but there are 1"},
      {"2 2\na AC\nb AC\n\nGT\nGT\nGT\n", "go on past the 2 sites"},
      {"2 4\na ACGT\nb ACGTA\n", "f, line 3: the sequence 'b' does not end"},
      {"2 2\na AC\nb AC\n2 2\na GT\nb GT\n", "f, line 4: a second alignment"},
      {"2 3\nA A\nC C\nC A\nA C\n", "two ways"},
      {"2 2\na AC\nbb AC\n3\na G-\nbb GN\n", "go on past"},
      {"#NEXUS\nbegin data; format gap=- matrix a A;", "no semicolon"},
      {"CLUSTAL\n\na AC\nb AC\n\na GT\nc GT\n", "f, line 7: 'c' stands where"},
      {"#NEXUS\nbegin data; dimensions ntax=2 nchar=2; matrix\na AC\n;",
       "1 sequences, but NTAX is 2"},
      {"#NEXUS\nbegin data; dimensions nchar=2; matrix\na ACG\nb AC;",
       "f, line 3: the sequence 'a' does not end"},
      {"#NEXUS\nbegin data; dimensions nchar=99999999999;", "NCHAR must be from 1"},
      {"#NEXUS\nbegin data; format transpose;", "TRANSPOSE"},
      {"#NEXUS\n\n[never closed", "f, line 3: a comment's bracket"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(error_of([&, &t = text] { parse_alignment(t, "f"); }), says(message)) << text;
  }
}

std::string widened(std::string_view ascii, std::size_t width, bool is_big_endian) {
  std::string wide(ascii.size() * width, '\0');
  for (std::size_t i = 0; i < ascii.size(); ++i) {
    wide[i * width + (is_big_endian ? width - 1 : 0)] = ascii[i];
  }
  return wide;
}

std::filesystem::path write_gzip(const std::string& name, std::string_view content) {
  const std::filesystem::path path = write_file(name, "");
  gzFile file = gzopen(path.c_str(), "wb");
  gzwrite(file, content.data(), content.size());
  gzclose(file);
  return path;
}

// The text is long, so that characters and line ends fall across the reader's chunks.
TEST(Text, EncodingsAndCompressionMakeNoDifference) {
  std::string windows = ">a\r\n";
  for (int i = 0; i < 100000; ++i) windows += "A\r\n";
  windows += ">b\r\n" + std::string(100000, 'C');
  const std::string clean = as_fasta(windows);
  for (const std::string& bytes :
       {"\xEF\xBB\xBF" + windows, "\xFF\xFE" + widened(windows, 2, false),
        "\xFE\xFF" + widened(windows, 2, true), widened(windows, 2, false),
        std::string("\xFF\xFE\0\0", 4) + widened(windows, 4, false)}) {
    for (const std::filesystem::path& path :
         {write_file("plain", bytes), write_gzip("packed", bytes)}) {
      const Alignment alignment = read_alignment(path);
      EXPECT_TRUE(to_fasta(alignment) == clean);
      EXPECT_EQ(alignment.sequences[1].line, 100002);
    }
  }
  EXPECT_EQ(
      parse_alignment(std::string("\xFF\xFE>\0\x3D\xD8\x12\xDC\n\0A\0", 12)).sequences[0].name,
      "🐒");
}

TEST(Text, EachCompressionIsReadWholeOrNotAtAll) {
  for (const char* filter : {"xz", "zstd", "bzip2", "gzip"}) {
    const std::filesystem::path path = write_file(filter, "");
    archive* writer = archive_write_new();
    archive_entry* entry = archive_entry_new();
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_write_add_filter_by_name(writer, filter);
    archive_write_set_format_raw(writer);
    archive_write_open_filename(writer, path.c_str());
    archive_write_header(writer, entry);
    archive_write_data(writer, std::string(kClean).data(), std::string(kClean).size());
    archive_write_free(writer);
    archive_entry_free(entry);
    EXPECT_EQ(to_fasta(read_alignment(path)), kClean) << filter;
    std::filesystem::resize_file(path, std::filesystem::file_size(path) - 5);
    EXPECT_THAT(error_of([&] { read_alignment(path); }), says("cut short")) << filter;
  }
}

TEST(Text, DamagedAndOversizedFilesAreRefused) {
  const std::filesystem::path path =
      write_gzip("cut.gz", std::string(kClean) + std::string(5'000'000, '\n'));
  const auto error_within = [&](std::size_t limit) {
    return error_of([&] {
      const ByteSource bytes = bytes_of_file(path, limit);
      for (std::string all; bytes(all);) ASSERT_LT(all.size(), limit);
    });
  };
  EXPECT_THAT(error_within(4'000'000), says("over 4000000 bytes"));
  EXPECT_EQ(error_within(5'000'100), "no error");
  std::string packed(std::istreambuf_iterator<char>(std::ifstream(path).rdbuf()), {});
  packed.end()[-8] ^= 1;  // The checksum.
  EXPECT_THAT(error_of([&] { read_alignment(write_file("bad.gz", packed)); }), says("damaged"));
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 9);
  EXPECT_THAT(error_of([&] { read_alignment(path); }), says("cut.gz", "cut short"));
  EXPECT_THAT(error_of([&] { read_alignment(path.parent_path()); }), says("directory"));
  EXPECT_THAT(error_of([] { parse_alignment(std::string("\xFF\xFE>\0\x12\xDC", 6)); }),
              says("not valid UTF-16"));
}

}  // namespace
}  // namespace felsen
