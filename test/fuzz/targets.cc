#include "test/fuzz/targets.h"

#include <stdexcept>

#include "felsen/io.h"
#include "src/io/dates.h"
#include "src/io/paml_matrix.h"
#include "src/io/partitions.h"
#include "src/job/job.h"
#include "src/models/catalog.h"
#include "src/models/published/matrices.h"
#include "src/models/site_model.h"

namespace felsen::fuzz {
namespace {

void alignment(std::string_view input) {
  const Alignment read = parse_alignment(input);
  const Model model{read.type == DataType::kStandard ? "Mk"
                    : input.size() % 2 == 0          ? "GTR"
                                                     : "GY94"};
  const SitePatterns patterns(read, model.alphabet_for(read), {read.sequences[0].name});
}

/// Whatever is read must also survive being written and read again.
void trees(std::string_view input) {
  TreeReader reader = TreeReader::from_text(input);
  bool has_error = false;
  for (std::size_t calls = 0; calls <= input.size() + 1; ++calls) {
    std::optional<Tree> tree;
    try {
      tree = reader.next();
    } catch (const InputError&) {
      has_error = true;
      continue;
    }
    if (!tree && has_error) throw InputError("a tree was refused");
    if (!tree) return;
    const std::string text = to_newick(*tree);
    if (to_newick(parse_tree(text)) != text) throw std::logic_error("no round trip: " + text);
  }
  throw std::logic_error("the reader does not come to an end");
}

/// Paths lead into a folder that does not exist.
bool has_absolute_path(std::string_view input) {
  for (const char* start : {"\"/", "{/", " /", "\\"}) {
    if (input.find(start) != std::string_view::npos) return true;
  }
  const std::size_t first = input.find_first_not_of(" \t\n\v\f\r");
  return first != std::string_view::npos && input[first] == '/';
}

void model(std::string_view input) {
  if (has_absolute_path(input)) return;
  const Model parsed = Model::parse(input, "no-such-folder");
  if (!find_substitution_model(parsed.substitution)) return;
  const Alphabet alphabet = parsed.alphabet_for({});
  const SiteModel checked(parsed, alphabet,
                          {[&] { return std::vector<double>(alphabet.states().size()); }}, {});
}

void job(std::string_view input) {
  if (!has_absolute_path(input)) job::parse_job(Text::of(input, "job"), "no-such-folder");
}

}  // namespace

const std::map<std::string, Target>& targets() {
  static const std::map<std::string, Target> all = {
      {"fasta",
       {alignment,
        {">a\nACGTAA\n>b\n..*!-.\n(a,b);\n", "title\n>a b\n1 ACG TAN\r\n;x\n>c\nacg-?u 6\n",
         std::string("\xFF\xFE>\0a\0\n\0A\0C\0G\0\n\0", 16)}}},
      {"phylip",
       {alignment,
        {"2 6 I\na  ACG\nb c  ..T\n4\nAAA\nCCC\nnote\n",
         "2 3 GS\nG 2 1 2\nabcdefghijAC\nG\nb\nACG 3\n"}}},
      {"stockholm",
       {alignment, {"# STOCKHOLM 1.0\n#=GF ID x\n\na ACG\nb A.!\n\na TAA\nb T-C\n//\n"}}},
      {"clustal", {alignment, {"CLUSTAL W\n\na ACG 3\nb A-G\n  * *\n\na TTT\nb TTC\n"}}},
      {"nexus",
       {alignment,
        {"#NEXUS\nbegin taxa; taxlabels a 'b c'; end; begin characters; dimensions ntax=2 "
         "nchar=3;\n"
         "format datatype=standard symbols=\"0~2\" gap=- missing=? matchchar=. equate=\"x={01}\" "
         "interleave;\n"
         "matrix\na 0{12}[c]\n'b c' .x\na (0,1)\n'b c' ?\n;end;",
         "begin data; dimensions nchar=3; taxlabels a; format datatype=dna nolabels; matrix "
         "ACG;"}}},
      {"trees",
       {trees,
        {"((((a)),(b:-1e-14)));",
         "2 1\nt = [&R] ((a b:1e-3,'c''d'[&x=\"]\"]:2 #1)90:3{1},\"e\":4)r;\n(a,b)\n// end",
         "#NEXUS\nbegin taxa; taxlabels a b; end; begin trees; translate 1 a, 2 'b'; tree * t = "
         "(1:1,2:2); end;"}}},
      {"partitions",
       {[](std::string_view input) {
          read_partitions(Text::of(input, "file"), 30,
                          [](const std::string&) { return ColumnBlock{30, 9}; });
        },
        {"#nexus\nbegin sets; charset a = 'x y.phy': DNA, *; charset b = z: 1-9;",
         "GTR{1,2}+G, a = 1-30\\3, 2 - . / 3\n",
         "#nexus\nbegin sets; charset 'a b' = 1-9; charset c = CODON, a_b 12; charpartition p = "
         "JC:c{2}, x:all; partition q = 1: c;"}}},
      {"dates",
       {[](std::string_view input) {
          dates_from_table(Text::of(input, "file"), {"a", "b c"}).middles({});
        },
        {"name age\nA [1:2]\nb_c 3\n", "a 2nd Jul 2003\nB_C [2001 TO 2002]\n",
         "a,2001/2002-03\nb c,2003\n", "Title;\nName;Date\n\"a\";2001,5\nb_c;2002-Feb-XX\n",
         "a,20010203\nb c,2001-02-03 10:00\n"}}},
      {"paml",
       {[](std::string_view input) { parse_paml_matrix(input, "file"); },
        {std::string(general_matrices()[0].numbers)}}},
      {"model",
       {model,
        {"GTR{1/2/3/4/5}+FU{.1,.2,.3,.4}+I{0.1}+G4m{0.5}+ASC", "MULTI3_MK+R2{1/2}{.5/.5}",
         "GY{1,2}+F3X4+GA2", "TN{1,2}+FO+W3", "UNREST+R{.5,1,.5,2}", "PROTGTR+FQ",
         "TNe+I+I{.2}+R2{.4,1,.4,2}+B+ASC_STAM{1/2/3/4}", "FLU+FU+ASC_FELS{3}"}}},
      {"job",
       {job,
        {R"({"format": 1, "alignment": {"sequences": {"a": "01"}, "type": "standard", "states": 2, "genetic_code": 2,
            "ambiguity": "sets"}, "tree": "(a:1);", "model": {"substitution": "GTR", "rates": [1], "frequencies": "equal",
            "rate_variation": "gamma", "categories": 2, "shape": 1e0, "ascertainment": "lewis"}, /* note */
            "partitions": [{"name": "p", "sites": "1-2", "model": "JC", "relative_rate": 2}], "outputs": ["hvp"],
            "direction": {"x": [1]}, "fixed": "x", "engine": "graph", "threads": 1, "seed": 7, "sites": 3})",
         R"({"tree": "(a,b);", "model": "JC", "clock": {"model": "relaxed", "rate_sigma": 1, "dates": {"pattern": "(.)$"}},
            "tree_prior": {"model": "skygrid", "cutoff": 2, "log_population_sizes": [1, 2]}, "parameters": {"x": 1},
            "priors": {"x": {"distribution": "dirichlet", "concentration": [1, 2]}}, "sampler": {"method": "hmc", "draws": 5},
            "calibrations": [{"tips": ["a", "b"], "distribution": "uniform", "low": 1, "high": 2}]})"}}},
  };
  return all;
}

bool run(const Target& target, std::string_view input) {
  try {
    target.parse(input);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace felsen::fuzz
