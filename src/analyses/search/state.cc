#include "src/analyses/search/state.h"

#include <boost/crc.hpp>
#include <nlohmann/json.hpp>

#include "src/phylo/names.h"
#include "src/phylo/pattern_data.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

using Json = nlohmann::json;

constexpr int kFormat = 1;

class Fingerprint {
 public:
  template <class List>
  void add(const List& list) {
    crc_.process_bytes(std::data(list), std::size(list) * sizeof *std::data(list));
    crc_.process_byte(0);
  }
  void add_values(const std::map<std::string, std::vector<double>>& values) {
    for (const auto& [name, numbers] : values) {
      add(name);
      add(numbers);
    }
  }
  std::uint32_t value() const { return crc_.checksum(); }

 private:
  boost::crc_32_type crc_;
};

Json climbs_json(const std::vector<Climb>& climbs, const std::vector<std::string>& taxa) {
  const auto places = places_of(taxa);
  Json list = Json::array();
  for (const Climb& climb : climbs) {
    Json& own = list.emplace_back(Json{{"parents", climb.tree.parents()},
                                       {"lengths", climb.tree.lengths()},
                                       {"values", climb.values},
                                       {"log_likelihood", climb.log_likelihood},
                                       {"stage", climb.stage},
                                       {"rounds", climb.rounds},
                                       {"kicks", climb.kicks},
                                       {"idle_kicks", climb.idle_kicks}});
    for (const std::string& label : climb.tree.labels())
      own["taxa"].push_back(label.empty() ? -1 : places.at(label));
  }
  return list;
}

std::vector<Climb> parse_climbs(const Json& list, const std::vector<std::string>& taxa) {
  std::vector<Climb> climbs;
  for (const Json& own : list) {
    std::vector<std::string> labels;
    for (const int place : own.at("taxa")) labels.push_back(place < 0 ? "" : taxa.at(place));
    climbs.push_back({Tree(own.at("parents"), own.at("lengths"), std::move(labels)),
                      own.at("values"), own.at("log_likelihood"), own.at("stage"), own.at("rounds"),
                      own.at("kicks"), own.at("idle_kicks")});
  }
  return climbs;
}

std::uint32_t checksum_of(const Json& body) {
  Fingerprint print;
  print.add(body.dump());
  return print.value();
}

}  // namespace

std::uint32_t fingerprint_of(const Taxa& taxa, const PosteriorOptions& model) {
  Fingerprint print;
  for (const Partition& partition : taxa.moved()) {
    const PatternData& data = PatternData::of(partition.patterns);
    print.add(data.codes);
    print.add(data.partials);
    print.add(data.weights);
    print.add(partition.name);
    print.add(partition.model.name());
    print.add_values(partition.model.values);
    for (const std::string& name : partition.model.held) print.add(name);
    for (const std::string& name : partition.linked) print.add(name);
  }
  for (const std::string& name : taxa.moved()[0].patterns.taxa()) print.add(name);
  print.add(std::array{taxa.constraints().size()});
  for (const Tree& tree : taxa.start_constraints()) {
    print.add(tree.parents());
    for (const std::string& label : tree.labels()) print.add(label);
  }
  print.add_values(model.values);
  for (const std::string& label : model.fixed) print.add(label);
  return print.value();
}

std::string to_text(const SearchState& state, const std::vector<std::string>& taxa) {
  const Json body = {{"seed", state.seed},
                     {"fingerprint", state.fingerprint},
                     {"models", state.models},
                     {"has_chosen_again", state.has_chosen_again},
                     {"starts", climbs_json(state.starts, taxa)},
                     {"replicates", climbs_json(state.replicates, taxa)}};
  return Json{{"format", kFormat}, {"checksum", checksum_of(body)}, {"search", body}}.dump() + "\n";
}

SearchState parse_state(const std::string& text, const std::vector<std::string>& taxa,
                        std::uint32_t fingerprint) {
  try {
    const Json root = Json::parse(text);
    if (root.at("format") != kFormat) fail("the stored search is of a later format");
    const Json& body = root.at("search");
    if (root.at("checksum") != checksum_of(body)) fail("the stored search is damaged");
    if (body.at("fingerprint") != fingerprint) {
      fail("the stored search had other sequences, models, or starting or constraint trees");
    }
    return {body.at("seed"),
            fingerprint,
            body.at("models"),
            body.at("has_chosen_again"),
            parse_climbs(body.at("starts"), taxa),
            parse_climbs(body.at("replicates"), taxa)};
  } catch (const Json::exception&) {
    fail("the stored state is damaged, or is not that of a search");
  }
}

}  // namespace felsen
