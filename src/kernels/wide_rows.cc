#include "src/kernels/wide_rows.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>
#include <span>

#include "src/support/limits.h"

namespace felsen::kernels {
namespace {

/// States within this many powers of two share a scale, and then stay safe however it is set.
constexpr std::int32_t kNarrow = 240;

std::size_t offset_in(const Layout& layout, const Table& table, std::size_t row,
                      std::size_t category) {
  return layout.offset_of(category, table.slab_stride) + row * layout.row_size;
}

/// The plain numbers of one row and category of a step. `right` is null for a tip.
struct Numbers {
  Numbers(const Layout& layout, const Step& step, std::size_t row, std::size_t category)
      : layout(layout),
        own(step.own.messages.value + offset_in(layout, step.own, row, category)),
        left(step.left.table.messages.value +
             offset_in(layout, step.left.table, step.left.rows[row], category)),
        right(step.right.rows
                  ? step.right.table.messages.value +
                        offset_in(layout, step.right.table, step.right.rows[row], category)
                  : nullptr) {}

  /// Whether the kernel's cannot stand. No entry of the matrix is between 0 and `least_entry`.
  bool are_in_doubt(double least_entry) const {
    const auto [smallest, largest] = std::ranges::minmax(layout.states_at(own));
    if (smallest >= kSafeMessage) return false;
    if (least_of(own) < std::min(kSafeMessage, largest * power_of_two(-kNarrow))) return true;
    return smallest < kNearUnderflow &&
           least_entry * least_of(left) * least_of(right) < kNearUnderflow;
  }

  /// How far the step may move the derivatives of the row's zeros from its largest number, if it
  /// has any. Above a branch they cannot fall, since its length adds to them from that number.
  std::optional<std::int32_t> drift(bool only_joins) const {
    const auto [smallest, largest] = std::ranges::minmax(layout.states_at(own));
    if (smallest > 0 || largest == 0 || !right) return std::nullopt;
    const double highest =
        std::ranges::max(layout.states_at(left)) * std::ranges::max(layout.states_at(right));
    return std::max(binary_exponent(highest) -
                        binary_exponent(only_joins ? least_of(left) * least_of(right) : largest),
                    0);
  }

  double least_of(const double* numbers) const {
    double least = 1;
    if (!numbers) return least;
    for (const double x : layout.states_at(numbers)) least = std::min(least, x > 0 ? x : 1);
    return least;
  }

  const Layout& layout;
  const double* own;
  const double* left;
  const double* right;
};

ExtendedDual entry_of(const Step& step, std::size_t place) {
  return ExtendedDual::load(step.matrices + place, step.own.messages.has_tangent());
}

}  // namespace

/// A child's row, wherever its numbers are. That of a child that is not there is all ones.
class WideRows::Input {
 public:
  Input(const Layout& layout, const Child& child, const WideRows& wide, const Rescaling& row)
      : layout_(layout),
        child_(child),
        start_(child.rows ? wide.start_of(child.rows[row.row], row.category) : -1),
        offset_(child.rows ? offset_in(layout, child.table, child.rows[row.row], row.category)
                           : 0) {
    const Out plain = child.table.messages;
    for (std::size_t j = 0; j < layout.states; ++j) {
      numbers[j] = start_ >= 0  ? wide.numbers_[start_ + j]
                   : child.rows ? ExtendedDual::load(plain + (offset_ + layout.place_of(j)),
                                                     plain.has_tangent())
                                : ExtendedDual{Extended::of(1)};
    }
  }

  void add_adjoint(std::size_t state, const ExtendedDual& adjoint, WideRows& wide) const {
    if (start_ < 0)
      return adjoint.add_to(child_.table.adjoints + (offset_ + layout_.place_of(state)));
    wide.adjoints_[start_ + state] = wide.adjoints_[start_ + state] + adjoint;
  }

  std::array<ExtendedDual, limits::kStates> numbers;

 private:
  const Layout& layout_;
  const Child& child_;
  std::ptrdiff_t start_;
  std::size_t offset_;
};

double smallest_above_zero(const double* numbers, std::size_t count) {
  return std::transform_reduce(
      numbers, numbers + count, 1.0, [](double a, double b) { return std::min(a, b); },
      [](double x) { return x > 0 ? x : 1; });
}

std::ptrdiff_t WideRows::start_of(std::size_t row, std::size_t category) const {
  const std::ptrdiff_t place = place_of_.empty() ? -1 : place_of_[row * categories_ + category];
  return place < 0 ? -1 : place * static_cast<std::ptrdiff_t>(states_);
}

std::int32_t WideRows::exponent_of(std::size_t row, std::size_t category, std::size_t state) const {
  const std::ptrdiff_t start = start_of(row, category);
  return start < 0 ? 0 : numbers_[start + state].value.exponent;
}

std::int32_t WideRows::drift_of(std::size_t row, std::size_t category) const {
  return drifts_.empty() ? 0 : drifts_[row * categories_ + category];
}

void WideRows::write(const Layout& layout, std::size_t place, const Table& own) const {
  const Rescaling& row = rows_[place];
  for (std::size_t i = 0; i < states_; ++i) {
    const Out plain = own.messages + (row.offset + layout.place_of(i));
    kernels::clear(plain, 1);
    const ExtendedDual& number = numbers_[place * states_ + i];
    if (start_of(row.row, row.category) < 0) {
      number.add_to(plain);
    } else {
      *plain.value = number.value.mantissa;
    }
  }
}

void WideRows::add(const Layout& layout, const Step& step, Rescaling row, const WideRows& left,
                   const WideRows& right) {
  Input partials(layout, step.left, left, row);
  const Input others(layout, step.right, right, row);
  for (std::size_t j = 0; j < states_; ++j)
    partials.numbers[j] = partials.numbers[j] * others.numbers[j];

  numbers_.resize(numbers_.size() + states_);
  const std::span own = std::span(numbers_).last(states_);
  std::optional<std::int32_t> largest;
  for (std::size_t i = 0; i < states_; ++i) {
    for (std::size_t j = 0; j < states_; ++j) {
      own[i] =
          own[i] + entry_of(step, (row.category * states_ + i) * states_ + j) * partials.numbers[j];
    }
    if (own[i].value.mantissa != 0)
      largest = std::max(largest, std::optional(own[i].value.exponent));
  }
  row.shift = std::max(-largest.value_or(0), 0);
  for (ExtendedDual& number : own) number = number.shifted(row.shift);

  const auto is_far = [&](const ExtendedDual& number) {
    return number.value.mantissa == 0 ? has_derivatives_ : number.value.exponent < -kNarrow;
  };
  if (largest && std::ranges::any_of(own, is_far)) {
    place_of_.resize(step.row_count * categories_, -1);
    place_of_[row.row * categories_ + row.category] = static_cast<std::int32_t>(rows_.size());
  }
  rows_.push_back(row);
  write(layout, rows_.size() - 1, step.own);
}

void WideRows::mend(const Layout& layout, const Step& step, const WideRows& left,
                    const WideRows& right, bool has_small) {
  rows_.clear();
  numbers_.clear();
  place_of_.clear();
  drifts_.clear();
  if (!has_small && left.place_of_.empty() && right.place_of_.empty()) return;
  states_ = layout.states;
  categories_ = layout.categories;
  for (std::uint32_t category = 0; category < categories_; ++category) {
    const double least_entry =
        smallest_above_zero(step.matrices.value + category * states_ * states_, states_ * states_);
    for (std::uint32_t row = 0; row < step.row_count; ++row) {
      const Numbers plain(layout, step, row, category);
      std::int32_t drift = 0;
      if (const auto own =
              has_derivatives_ && has_small ? plain.drift(step.only_joins) : std::nullopt) {
        drift = *own + left.drift_of(step.left.rows[row], category) +
                right.drift_of(step.right.rows[row], category);
        drifts_.resize(step.row_count * categories_);
        drifts_[row * categories_ + category] = std::min(drift, kNarrow);
      }
      if (left.start_of(step.left.rows[row], category) >= 0 ||
          (plain.right && right.start_of(step.right.rows[row], category) >= 0) ||
          drift >= kNarrow || (has_small && plain.are_in_doubt(least_entry))) {
        add(layout, step, {offset_in(layout, step.own, row, category), row, category, 0}, left,
            right);
      }
    }
  }
  if (has_derivatives_) adjoints_.assign(numbers_.size(), {});
}

void WideRows::repeat(const Layout& layout, const Table& own) const {
  for (std::size_t place = 0; place < rows_.size(); ++place) write(layout, place, own);
}

void WideRows::pull_back(const Layout& layout, const Step& step, WideRows& left, WideRows& right) {
  for (std::size_t place = 0; place < rows_.size(); ++place) {
    const Rescaling& row = rows_[place];
    const std::span own = std::span(adjoints_).subspan(place * states_, states_);
    for (std::size_t i = 0; i < states_; ++i) {
      const Out plain = step.own.adjoints + (row.offset + layout.place_of(i));
      own[i] = (own[i] + ExtendedDual::load(plain, plain.has_tangent())).shifted(row.shift);
      kernels::clear(plain, 1);
    }

    const Input a(layout, step.left, left, row);
    const Input b(layout, step.right, right, row);
    for (std::size_t j = 0; j < states_; ++j) {
      const ExtendedDual partial = a.numbers[j] * b.numbers[j];
      ExtendedDual of_partial;
      for (std::size_t i = 0; i < states_; ++i) {
        const std::size_t entry = (row.category * states_ + i) * states_ + j;
        const bool is_zero = step.matrices.value[entry] == 0;
        (own[i] * partial)
            .add_to(step.matrix_adjoints + entry,
                    is_zero ? kLargestExponentAtZero : kLargestExponentOfAll);
        of_partial = of_partial + own[i] * entry_of(step, entry);
      }
      if (!step.right.rows) continue;
      a.add_adjoint(j, of_partial * b.numbers[j], left);
      b.add_adjoint(j, of_partial * a.numbers[j], right);
    }
  }
}

}  // namespace felsen::kernels
