#include <Eigen/Core>
#include <Eigen/LU>
#include <limits>

#include "src/ad/batching.h"
#include "src/ad/ops/derivatives.h"
#include "src/ad/ops/elementwise.h"
#include "src/ad/ops/thin_products.h"

namespace felsen::ad {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Shape batch_axes(const Shape& shape) { return shape.slice(0, shape.rank() - 2); }
std::int64_t rows_of(const Shape& shape) { return shape[shape.rank() - 2]; }
std::int64_t columns_of(const Shape& shape) { return shape[shape.rank() - 1]; }

Eigen::Map<Matrix> matrix_at(const Value& x, std::int64_t position) {
  const std::int64_t rows = rows_of(x.shape());
  const std::int64_t columns = columns_of(x.shape());
  return {elements<double>(x) + position * rows * columns, rows, columns};
}

void require_matrices(const Types& operands) {
  for (const Type& type : operands) {
    require(type.dtype == DType::kF64 && type.shape.rank() >= 2,
            "the operands must be real matrices");
  }
}

Types infer_matmul(const Attribute& attribute, const Types& operands) {
  require_matrices(operands);
  const auto [left, right] = attribute.as<Transposed>();
  const Shape& a = operands[0].shape;
  const Shape& b = operands[1].shape;
  require(
      compatible(Shape{left ? rows_of(a) : columns_of(a)}, {right ? columns_of(b) : rows_of(b)}),
      "the inner extents differ");
  const Shape matrix{left ? columns_of(a) : rows_of(a), right ? rows_of(b) : columns_of(b)};
  return {{DType::kF64, broadcast_shapes(batch_axes(a), batch_axes(b)) + matrix}};
}

void multiply(Eigen::Map<Matrix> c, const Eigen::Map<Matrix>& a, const Eigen::Map<Matrix>& b,
              Transposed transposed) {
  if (!transposed.right && is_thin(c.rows(), b.rows(), c.cols())) {
    const Eigen::Index row_stride = transposed.left ? 1 : a.cols();
    const Eigen::Index column_stride = transposed.left ? a.cols() : 1;
    for (Eigen::Index i = 0; i < c.rows(); ++i) {
      combine_rows(a.data() + i * row_stride, column_stride, {b.data(), b.rows(), b.cols()},
                   &c(i, 0));
    }
  } else if (transposed.right && !transposed.left && is_thin(a.rows(), b.rows(), a.cols())) {
    for (Eigen::Index i = 0; i < c.rows(); ++i) {
      dot_rows(a.data() + i * a.cols(), {b.data(), b.rows(), b.cols()}, &c(i, 0));
    }
  } else if (transposed.left && transposed.right) {
    c.noalias() = a.transpose() * b.transpose();
  } else if (transposed.left) {
    c.noalias() = a.transpose() * b;
  } else if (transposed.right) {
    c.noalias() = a * b.transpose();
  } else {
    c.noalias() = a * b;
  }
}

void matmul_kernel(Launch& launch) {
  const Value& a = launch.operands[0];
  const Value& b = launch.operands[1];
  const Shape batch = batch_axes(launch.types[0].shape);
  const std::array strides = {strides_in(batch_axes(a.shape()), batch),
                              strides_in(batch_axes(b.shape()), batch)};
  launch.allocate();
  std::int64_t position = 0;
  for_each_run(batch, strides, [&](const Run<2>& run) {
    for (std::int64_t i = 0; i < run.count; ++i) {
      multiply(matrix_at(launch.results[0], position++),
               matrix_at(a, run.start[0] + i * run.step[0]),
               matrix_at(b, run.start[1] + i * run.step[1]), launch.attribute.as<Transposed>());
    }
  });
}

Recorded matmul_vjp(Call call, const Mask& active) {
  auto pullback = [active, a = call.operands[0], b = call.operands[1],
                   t = call.attribute.as<Transposed>()](Cotangents& cotangents) {
    const Value& c = cotangents.outputs[0];
    if (active[0]) {
      Value term = t.left ? matmul(b, c, {t.right, true}) : matmul(c, b, {false, !t.right});
      cotangents.add(0, sum_to(std::move(term), Extents::of(a)));
    }
    if (active[1]) {
      Value term = t.right ? matmul(c, a, {true, t.left}) : matmul(a, c, {!t.left, false});
      cotangents.add(1, sum_to(std::move(term), Extents::of(b)));
    }
  };
  return {call.run(), std::move(pullback), {}};
}

const Primitive kMatmul(elementwise({
    .name = "matmul",
    .infer = infer_matmul,
    .kernel = matmul_kernel,
    .jvp =
        [](const Call& call, const Values& tangents) {
          const Values& x = call.operands;
          Value total;
          if (tangents[0].defined()) total = call.with({tangents[0], x[1]});
          if (tangents[1].defined()) accumulate(total, call.with({x[0], tangents[1]}));
          return Duals{{call.with(x)}, values(std::move(total))};
        },
    .vjp = matmul_vjp,
    .linear_in = {0, 1},
}));

void solve_kernel(Launch& launch) {
  launch.allocate();
  if (launch.types[0].shape.size() == 0) return;
  for (std::int64_t i = 0; i < batch_axes(launch.types[0].shape).size(); ++i) {
    const Eigen::PartialPivLU<Matrix> factors(matrix_at(launch.operands[0], i));
    Eigen::Map<Matrix> x = matrix_at(launch.results[0], i);
    if ((factors.matrixLU().diagonal().array() == 0).any()) {
      x.setConstant(std::numeric_limits<double>::quiet_NaN());
    } else {
      x = factors.solve(matrix_at(launch.operands[1], i));
    }
  }
}

const Primitive kSolve({
    .name = "solve",
    .infer =
        [](const Attribute&, const Types& operands) {
          require_matrices(operands);
          const Shape& b = operands[1].shape;
          require(compatible(operands[0].shape, batch_axes(b) + Shape{rows_of(b), rows_of(b)}),
                  "the first operand must be square, with the leading axes and rows of the second");
          return Types{operands[1]};
        },
    .kernel = solve_kernel,
    .jvp =
        [](const Call& call, Values tangents) {
          const Value x = call.with(call.operands);
          if (tangents[0].defined()) accumulate(tangents[1], -matmul(tangents[0], x));
          return Duals{{x}, {solve(call.operands[0], tangents[1])}};
        },
    .vjp =
        [](const Call& call, const Mask& active) {
          const Value x = call.with(call.operands);
          auto pullback = [active, x, a = call.operands[0]](Cotangents& cotangents) {
            const Value of_b = solve(transpose(a), cotangents.outputs[0]);
            if (active[0]) cotangents.add(0, -matmul(of_b, x, {.right = true}));
            if (active[1]) cotangents.add(1, of_b);
          };
          return Recorded{{x}, std::move(pullback), {}};
        },
    .batch =
        [](Call call, const Mask& batched, std::int64_t size) {
          return Batch{{call.with(broadcast_batch({std::move(call.operands), batched}, size))},
                       {true}};
        },
    .linear_in = {1},
});

}  // namespace

Value matmul(Value a, Value b, Transposed transposed) {
  return kMatmul(values(std::move(a), std::move(b)), Attribute::of(transposed));
}

Value solve(Value a, Value b) { return kSolve(values(std::move(a), std::move(b))); }

template <class>
Value eye(std::int64_t size) {
  if (size < 0) throw Error("eye: the size is negative");
  const Shape shape{size, size};
  std::vector<double> entries(shape.size());
  for (std::int64_t i = 0; i < size; ++i) entries[i * size + i] = 1;
  return tensor(entries, shape);
}
template Value eye<>(std::int64_t);

}  // namespace felsen::ad
