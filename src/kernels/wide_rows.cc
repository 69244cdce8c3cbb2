#include "src/kernels/wide_rows.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "src/kernels/scaling.h"
#include "src/support/exponents.h"
#include "src/support/limits.h"

namespace felsen::kernels {
namespace {

/// States within this many powers of two share a scale, and then stay safe however it is set.
constexpr std::int32_t kNarrow = 240;
constexpr std::int32_t kNoExponent = std::numeric_limits<std::int32_t>::min();

struct Dual {
  Dual() = default;
  Dual(double number, double slope) : value(number), tangent(slope) {}
  explicit Dual(In from) : value(*from.value), tangent(*from.tangent) {}

  Dual operator+(Dual b) const { return {value + b.value, tangent + b.tangent}; }
  Dual operator*(Dual b) const { return {value * b.value, tangent * b.value + value * b.tangent}; }
  Dual operator*(double factor) const { return {value * factor, tangent * factor}; }
  Dual capped() const {
    return {std::clamp(value, -kLargestDerivative, kLargestDerivative),
            std::clamp(tangent, -kLargestDerivative, kLargestDerivative)};
  }
  void store(Out to) const {
    *to.tangent = tangent;
    *to.value = value;
  }
  void add_to(Out to) const { (Dual(to) + capped()).store(to); }

  double value = 0;
  double tangent = 0;
};

/// Where one row and category of a step begins in each table.
struct Places {
  Places(const Layout& layout, const Step& step, std::size_t row, std::size_t category)
      : matrix(category * layout.states * layout.states),
        own(layout.offset_of(category, step.own.slab_stride) + row * layout.row_size),
        left(in(layout, step.left, row, category)),
        right(step.right.rows ? in(layout, step.right, row, category) : 0) {}

  static std::size_t in(const Layout& layout, const Child& child, std::size_t row,
                        std::size_t category) {
    return layout.offset_of(category, child.table.slab_stride) + child.rows[row] * layout.row_size;
  }

  std::size_t matrix;
  std::size_t own;
  std::size_t left;
  std::size_t right;
};

/// Whether the kernel's numbers cannot stand. No entry of the matrix is between 0 and
/// `least_entry`.
bool is_in_doubt(const Step& step, const Places& at, std::size_t states, double least_entry) {
  const std::span own(step.own.messages.value + at.own, states);
  const auto [smallest, largest] = std::ranges::minmax(own);
  if (smallest >= kSafeMessage) return false;
  if (smallest_above_zero(own.data(), states) <
      std::min(kSafeMessage, largest * power_of_two(-kNarrow))) {
    return true;
  }
  return smallest < kNearUnderflow &&
         least_entry * smallest_above_zero(step.left.table.messages.value + at.left, states) *
                 (step.right.rows
                      ? smallest_above_zero(step.right.table.messages.value + at.right, states)
                      : 1) <
             kNearUnderflow;
}

/// How far this step may move the derivatives of a row's zeros from its largest number. Above a
/// branch they cannot fall, since its length adds to them from that number.
std::int32_t drift_in(const Step& step, const Places& at, std::size_t states) {
  const auto [smallest, largest] =
      std::ranges::minmax(std::span(step.own.messages.value + at.own, states));
  if (smallest > 0 || largest == 0 || !step.right.rows) return -1;
  std::int32_t highest = 0;
  std::int32_t lowest = 0;
  for (const double* input :
       {step.left.table.messages.value + at.left, step.right.table.messages.value + at.right}) {
    highest += binary_exponent(*std::max_element(input, input + states));
    if (step.only_joins) lowest += binary_exponent(smallest_above_zero(input, states));
  }
  return std::max(highest - (step.only_joins ? lowest : binary_exponent(largest)), 0);
}

/// The terms of one row: entry `i` is the sum of `weight(i, j) * partials[j]`.
class Terms {
 public:
  Terms(const Layout& layout, const Step& step, const Rescaling& row, const std::int32_t* of_inputs)
      : at(layout, step, row.row, row.category), step_(step), states_(layout.states) {
    for (std::size_t j = 0; j < states_; ++j) {
      const Dual product = left(j) * right(j);
      // The derivatives of a zero have the size of the other factor.
      const double size = product.value != 0 ? product.value : left(j).value + right(j).value;
      const std::int32_t own = size == 0 ? 0 : binary_exponent(size);
      units[j] = power_of_two(-own);
      partials[j] = product * units[j];
      exponents_[j] = of_inputs[j] + own;
    }
  }

  Dual left(std::size_t j) const { return Dual(step_.left.table.messages + (at.left + j)); }
  Dual right(std::size_t j) const {
    return step_.right.rows ? Dual(step_.right.table.messages + (at.right + j)) : Dual(1, 0);
  }
  Dual entry(std::size_t i, std::size_t j) const {
    return Dual(step_.matrices + (at.matrix + i * states_ + j));
  }

  /// That of the largest term of an entry.
  std::int32_t exponent_of(std::size_t i) const {
    std::int32_t largest = kNoExponent;
    for (std::size_t j = 0; j < states_; ++j) {
      if (!is_zero(i, j))
        largest = std::max(largest, binary_exponent(entry(i, j).value) + exponents_[j]);
    }
    return largest;
  }

  /// For an entry that is zero: that of the largest term of its derivatives.
  std::int32_t exponent_of_zero(std::size_t i) const {
    std::int32_t largest = kNoExponent;
    for (std::size_t j = 0; j < states_; ++j) {
      if (const double weight = entry(i, j).value; weight != 0) {
        largest = std::max(largest, binary_exponent(weight) + exponents_[j]);
      } else if (partials[j].value != 0 && !step_.only_joins) {
        largest = std::max(largest, exponents_[j]);
      }
    }
    return largest;
  }

  /// What brings a term to the scale `unit`.
  double factor(std::size_t i, std::size_t j, std::int32_t unit) const {
    const std::int32_t exponent = exponents_[j] - unit;
    return power_of_two(is_zero(i, j) ? std::min(exponent, kLargestZeroTermExponent) : exponent);
  }

  const Places at;
  /// The children's products, each scaled near one by its unit.
  std::array<Dual, limits::kStates> partials;
  std::array<double, limits::kStates> units;

 private:
  bool is_zero(std::size_t i, std::size_t j) const {
    return entry(i, j).value == 0 || partials[j].value == 0;
  }

  const Step& step_;
  std::size_t states_;
  std::array<std::int32_t, limits::kStates> exponents_;
};

void write(const Terms& terms, const Step& step, std::span<const std::int32_t> exponents,
           std::int32_t shift) {
  for (std::size_t i = 0; i < exponents.size(); ++i) {
    Dual sum(0, 0);
    for (std::size_t j = 0; j < exponents.size(); ++j) {
      const Dual weight = (terms.entry(i, j) * terms.factor(i, j, exponents[i] - shift)).capped();
      sum = sum + (weight * terms.partials[j]).capped();
    }
    sum.store(step.own.messages + (terms.at.own + i));
  }
}

}  // namespace

double smallest_above_zero(const double* numbers, std::size_t count) {
  double smallest = 1;
  for (std::size_t i = 0; i < count; ++i)
    smallest = std::min(smallest, numbers[i] > 0 ? numbers[i] : 1);
  return smallest;
}

const std::int32_t* WideRows::exponents_of(std::size_t row, std::size_t category) const {
  const std::int32_t place = any() ? place_of_[row * categories_ + category] : -1;
  return place < 0 ? nullptr : &exponents_[place * states_];
}

void WideRows::clear() {
  rows_.clear();
  of_inputs_.clear();
  exponents_.clear();
  place_of_.clear();
  drifts_.clear();
}

std::int32_t WideRows::drift_of(std::size_t row, std::size_t category) const {
  return drifts_.empty() ? 0 : drifts_[row * categories_ + category];
}

void WideRows::add(const Layout& layout, const Step& step, Rescaling row, const std::int32_t* left,
                   const std::int32_t* right) {
  const std::size_t first = of_inputs_.size();
  for (std::size_t j = 0; j < states_; ++j) {
    of_inputs_.push_back((left ? left[j] : 0) + (right ? right[j] : 0));
  }
  const Terms terms(layout, step, row, &of_inputs_[first]);
  for (std::size_t i = 0; i < states_; ++i) exponents_.push_back(terms.exponent_of(i));

  const std::span own = std::span(exponents_).subspan(first);
  const std::int32_t largest = std::ranges::max(own);
  row.shift = largest == kNoExponent ? 0 : std::max(-largest, 0);
  for (std::size_t i = 0; i < states_; ++i) {
    if (own[i] != kNoExponent) {
      own[i] = own[i] + row.shift >= -kNarrow ? 0 : own[i] + row.shift;
    } else {
      const bool is_followed = follows_zeros_ && largest != kNoExponent;
      own[i] = is_followed ? terms.exponent_of_zero(i) + row.shift : 0;
    }
  }
  write(terms, step, own, row.shift);

  if (std::ranges::any_of(own, std::identity())) {
    place_of_.resize(step.row_count * categories_, -1);
    place_of_[row.row * categories_ + row.category] = static_cast<std::int32_t>(rows_.size());
  }
  rows_.push_back(row);
}

void WideRows::mend(const Layout& layout, const Step& step, const WideRows& left,
                    const WideRows& right, bool has_small) {
  clear();
  if (!has_small && !left.any() && !right.any()) return;
  states_ = layout.states;
  categories_ = layout.categories;
  for (std::uint32_t category = 0; category < categories_; ++category) {
    const double least_entry =
        smallest_above_zero(step.matrices.value + category * states_ * states_, states_ * states_);
    for (std::uint32_t row = 0; row < step.row_count; ++row) {
      const std::int32_t* of_left = left.exponents_of(step.left.rows[row], category);
      const std::int32_t* of_right =
          step.right.rows ? right.exponents_of(step.right.rows[row], category) : nullptr;
      const Places at(layout, step, row, category);
      std::int32_t drift = follows_zeros_ && has_small ? drift_in(step, at, states_) : -1;
      if (drift >= 0) {
        drift += left.drift_of(step.left.rows[row], category) +
                 right.drift_of(step.right.rows[row], category);
      }
      if (drift > 0) {
        drifts_.resize(step.row_count * categories_);
        drifts_[row * categories_ + category] = std::min(drift, kNarrow);
      }
      if (of_left || of_right || drift >= kNarrow ||
          (has_small && is_in_doubt(step, at, states_, least_entry))) {
        add(layout, step, {at.own, row, category, 0}, of_left, of_right);
      }
    }
  }
}

void WideRows::repeat(const Layout& layout, const Step& step) const {
  for (std::size_t place = 0; place < rows_.size(); ++place) {
    write({layout, step, rows_[place], &of_inputs_[place * states_]}, step,
          std::span(exponents_).subspan(place * states_, states_), rows_[place].shift);
  }
}

void WideRows::pull_back(const Layout& layout, const Step& step) const {
  for (std::size_t place = 0; place < rows_.size(); ++place) {
    const Terms terms(layout, step, rows_[place], &of_inputs_[place * states_]);
    const Out adjoints = step.own.adjoints + terms.at.own;
    for (std::size_t j = 0; j < states_; ++j) {
      Dual of_partial(0, 0);
      for (std::size_t i = 0; i < states_; ++i) {
        const double factor =
            terms.factor(i, j, exponents_[place * states_ + i] - rows_[place].shift);
        const Dual adjoint = Dual(adjoints + i).capped();
        ((adjoint * terms.partials[j]).capped() * factor)
            .add_to(step.matrix_adjoints + (terms.at.matrix + i * states_ + j));
        of_partial = of_partial + (adjoint * (terms.entry(i, j) * factor).capped()).capped();
      }
      if (!step.right.rows) continue;
      (of_partial * (terms.right(j) * terms.units[j]))
          .add_to(step.left.table.adjoints + (terms.at.left + j));
      (of_partial * (terms.left(j) * terms.units[j]))
          .add_to(step.right.table.adjoints + (terms.at.right + j));
    }
    kernels::clear(adjoints, states_);
  }
}

}  // namespace felsen::kernels
