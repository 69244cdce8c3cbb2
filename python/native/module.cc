// The module felsen._native, which the package python/felsen gives its interface.
#include <system_error>

#include "felsen/version.h"
#include "python/native/bindings.h"

namespace felsen::python {
namespace {

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    PyErr_SetObject(PyExc_ValueError, to_text(error.what()).ptr());
  } catch (const ad::Error& error) {
    PyErr_SetObject(PyExc_ValueError, to_text(error.what()).ptr());
  } catch (const std::system_error& error) {
    PyErr_SetObject(PyExc_OSError,
                    nb::make_tuple(error.code().value(), to_text(error.what())).ptr());
  }
}

}  // namespace

nb::dict to_dict(const Parameters& parameters) {
  nb::dict named;
  for (const Parameter& own : parameters.list()) {
    named[to_text(own.name)] = own.is_list ? to_array(own.values) : to_array(own.values, {});
  }
  return named;
}

nb::str to_text(const std::string& text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

nb::list to_texts(const std::vector<std::string>& texts) {
  nb::list list;
  for (const std::string& text : texts) list.append(to_text(text));
  return list;
}

Warn Warnings::warn() {
  return [this](const std::string& message) {
    const std::scoped_lock lock(mutex_);
    messages_.push_back(message);
  };
}

}  // namespace felsen::python

NB_MODULE(_native, module) {
  using namespace felsen::python;
  // JAX's caches hold functions until the interpreter is gone.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("version") = FELSEN_VERSION;
  bind_trees(module);
  bind_likelihood(module);
  bind_functions(module);
  bind_incremental(module);
  bind_jobs(module);
}
