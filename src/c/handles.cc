#include "src/c/handles.h"

#include <algorithm>
#include <new>

#include "felsen/io.h"
#include "src/support/limits.h"

namespace felsen::c {

void describe(felsen_error* error, std::string_view message) noexcept {
  if (!error) return;
  std::size_t length = std::min(message.size(), sizeof error->message - 1);
  // It is cut between characters of UTF-8.
  while (length > 0 && length < message.size() && (message[length] & 0xC0) == 0x80) --length;
  error->message[message.copy(error->message, length)] = '\0';
}

felsen_status guarded(felsen_error* error, const std::function<void()>& action) noexcept {
  try {
    action();
    describe(error, "");
    return FELSEN_OK;
  } catch (const InputError& fault) {
    describe(error, fault.what());
    return FELSEN_BAD_INPUT;
  } catch (const std::bad_alloc&) {
    describe(error, "there is not enough memory");
    return FELSEN_NO_MEMORY;
  } catch (const std::exception& fault) {
    describe(error, fault.what());
  } catch (...) {
    describe(error, "an unknown failure");
  }
  return FELSEN_FAILED;
}

std::vector<std::string> names_of(const char* const* names, std::size_t count) {
  if (count > limits::kTaxa) fail("there are over {} taxa", limits::kTaxa);
  std::vector<std::string> all;
  for (std::size_t i = 0; i < count; ++i) {
    all.push_back(names ? std::string(&required(names[i], "a name")) : std::to_string(i));
  }
  return all;
}

namespace {

felsen_likelihood likelihood_of(const SitePatterns& patterns, const Model& model, int threads) {
  const std::vector<Partition> partitions = {{"", patterns, model}};
  felsen_likelihood handle{Likelihood(partitions, {.threads = threads})};
  handle.values = handle.likelihood.model_parameters().entries();
  for (const Parameter& parameter : handle.likelihood.model_parameters().list()) {
    for (std::size_t i = 0; i < parameter.values.size(); ++i)
      handle.labels.push_back(parameter.label(i));
  }
  return handle;
}

}  // namespace
}  // namespace felsen::c

using namespace felsen;
using namespace felsen::c;

const char* felsen_version() { return FELSEN_VERSION; }

felsen_status felsen_tree_read(const char* path, felsen_tree** tree, felsen_error* error) {
  return create(tree, error, [&] { return read_tree(&required(path, "path")); });
}

felsen_status felsen_tree_parse(const char* newick, felsen_tree** tree, felsen_error* error) {
  return create(tree, error, [&] { return parse_tree(&required(newick, "newick")); });
}

felsen_status felsen_tree_create(size_t branches, const int* parents, const double* lengths,
                                 size_t tips, const char* const* names, felsen_tree** tree,
                                 felsen_error* error) {
  return create(tree, error, [&] {
    if (branches >= limits::kTreeNodes) fail("the tree has over {} nodes", limits::kTreeNodes);
    Tree made(copy_of(parents, branches, "parents"), copy_of(lengths, branches, "lengths"),
              names_of(names, tips));
    if (const std::size_t count = made.tip_names().size(); count != tips) {
      fail("the tree has {} tips, not {}", count, tips);
    }
    return made;
  });
}

void felsen_tree_free(felsen_tree* tree) { delete tree; }

size_t felsen_tree_branch_count(const felsen_tree* tree) {
  return tree ? tree->tree.parents().size() : 0;
}

const int* felsen_tree_parents(const felsen_tree* tree) {
  return tree ? tree->tree.parents().data() : nullptr;
}

const double* felsen_tree_lengths(const felsen_tree* tree) {
  return tree ? tree->tree.lengths().data() : nullptr;
}

const char* felsen_tree_label(const felsen_tree* tree, size_t node) {
  return tree && node < tree->tree.labels().size() ? tree->tree.labels()[node].c_str() : nullptr;
}

felsen_status felsen_likelihood_read(const char* alignment_path, const felsen_tree* tree,
                                     const char* model, int threads, felsen_likelihood** likelihood,
                                     felsen_error* error) {
  return create(likelihood, error, [&] {
    const Model parsed = Model::parse(&required(model, "model"));
    const Alignment alignment = read_alignment(&required(alignment_path, "alignment_path"));
    return likelihood_of(
        {alignment, parsed.alphabet_for(alignment), required(tree, "tree").tree.tip_names()},
        parsed, threads);
  });
}

felsen_status felsen_likelihood_create(size_t taxa, size_t patterns, int states,
                                       const double* partials, const double* weights,
                                       const char* const* names, const char* model, int threads,
                                       felsen_likelihood** likelihood, felsen_error* error) {
  return create(likelihood, error, [&] {
    if (patterns > limits::kSites) fail("there are over {} patterns", limits::kSites);
    const std::size_t size = taxa * patterns * std::clamp(states, 0, limits::kStates);
    return likelihood_of(
        SitePatterns::from_partials(
            states, names_of(names, taxa), {&required(partials, "partials"), size},
            weights ? copy_of(weights, patterns, "weights") : std::vector<double>(patterns, 1)),
        Model::parse(model ? model : "Mk"), threads);
  });
}

void felsen_likelihood_free(felsen_likelihood* likelihood) { delete likelihood; }

int felsen_likelihood_state_count(const felsen_likelihood* likelihood) {
  return likelihood ? likelihood->likelihood.pruning().patterns().state_count() : 0;
}

size_t felsen_likelihood_parameter_count(const felsen_likelihood* likelihood) {
  return likelihood ? likelihood->values.size() : 0;
}

const char* felsen_likelihood_parameter_label(const felsen_likelihood* likelihood, size_t entry) {
  return entry < felsen_likelihood_parameter_count(likelihood) ? likelihood->labels[entry].c_str()
                                                               : nullptr;
}

const double* felsen_likelihood_parameters(const felsen_likelihood* likelihood) {
  return likelihood ? likelihood->values.data() : nullptr;
}
