#include "python/native/xla.h"

#include <xla/ffi/api/ffi.h>

#include <algorithm>
#include <mutex>

namespace felsen::python {
namespace {

namespace ffi = xla::ffi;

std::mutex registry_mutex;
std::map<std::int64_t, std::weak_ptr<const FlatFunction>> registry;

std::shared_ptr<const FlatFunction> registered(std::int64_t number) {
  const std::scoped_lock lock(registry_mutex);
  const auto found = registry.find(number);
  if (found == registry.end() || found->second.expired())
    throw ad::Error("this likelihood no longer exists");
  return std::shared_ptr(found->second);
}

/// Gives `visit` the buffer's elements, in their own type.
template <class Visit>
void visit_reals(const ffi::AnyBuffer& buffer, const Visit& visit) {
  buffer.element_type() == ffi::F32
      ? visit(std::span(buffer.typed_data<float>(), buffer.element_count()))
      : visit(std::span(buffer.typed_data<double>(), buffer.element_count()));
}

std::vector<double> doubles_of(const ffi::AnyBuffer& buffer) {
  std::vector<double> numbers;
  visit_reals(buffer, [&](auto own) { numbers.assign(own.begin(), own.end()); });
  return numbers;
}

ffi::Error run(ffi::Buffer<ffi::S32> topologies, ffi::AnyBuffer points, ffi::RemainingArgs more,
               ffi::RemainingRets outputs, std::int64_t function, std::int64_t order) try {
  const auto extents = topologies.dimensions();
  const ad::Shape shape{extents[extents.size() - 2], extents.back()};
  const FlatResults results = (*registered(function))(
      {static_cast<int>(order),
       topologies.element_count() / shape.size(),
       shape,
       {topologies.typed_data(), topologies.element_count()},
       doubles_of(points),
       order == 2 ? doubles_of(more.get<ffi::AnyBuffer>(0).value()) : std::vector<double>()});
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    visit_reals(*outputs.get<ffi::AnyBuffer>(i).value(), [&](auto own) {
      std::ranges::copy(i == 0 && order < 2 ? results.values : results.vectors, own.begin());
    });
  }
  return ffi::Error::Success();
} catch (const std::exception& error) {
  return ffi::Error::InvalidArgument(error.what());
}

XLA_FFI_DEFINE_HANDLER(kHandler, run,
                       ffi::Ffi::Bind()
                           .Arg<ffi::Buffer<ffi::S32>>()
                           .Arg<ffi::AnyBuffer>()
                           .RemainingArgs()
                           .RemainingRets()
                           .Attr<std::int64_t>("function")
                           .Attr<std::int64_t>("order"));

}  // namespace

void* xla_handler() { return reinterpret_cast<void*>(kHandler); }

std::int64_t register_for_xla(const std::shared_ptr<const FlatFunction>& function) {
  static std::int64_t last = 0;
  const std::scoped_lock lock(registry_mutex);
  std::erase_if(registry, [](const auto& entry) { return entry.second.expired(); });
  registry[++last] = function;
  return last;
}

}  // namespace felsen::python
