#include "linalg/conjugate_gradients.hpp"

#include "linalg/large.hpp"

namespace viewfold {
namespace {

using PerColumn = Eigen::RowVectorXd;

PerColumn column_dots(const Matrix& a, const Matrix& b) {
  PerColumn sums = PerColumn::Zero(a.cols());
  for (Index row = 0; row < a.rows(); ++row) {
    sums += a.row(row).cwiseProduct(b.row(row));
  }
  return sums;
}

/// 0 for a column that is solved exactly.
PerColumn column_ratios(const PerColumn& above, const PerColumn& below) {
  return (below.array() > 0).select(above.cwiseQuotient(below), 0);
}

void add_columns(Matrix& total, const PerColumn& factors, const Matrix& columns) {
  parallel_rows(total.rows(), total.cols(), [&](Range rows) {
    for (Index row = rows.first; row < rows.end(); ++row) {
      total.row(row) += factors.cwiseProduct(columns.row(row));
    }
  });
}

}  // namespace

Matrix conjugate_gradients(const LinearSystem& system, double tolerance, Matrix start) {
  constexpr Index kMostSteps = 200;
  Matrix residual = system.right;
  const double goal =
      tolerance * tolerance * column_dots(residual, system.precondition(residual)).sum();
  Matrix solution = std::move(start);
  if (solution.size() == 0) {
    solution = zeros(residual.rows(), residual.cols());
  } else {
    residual -= system.apply(solution);
  }
  Matrix direction = system.precondition(residual);
  PerColumn squares = column_dots(residual, direction);
  Stage stage("conjugate gradients", 0);
  for (Index step = 0; step < kMostSteps && squares.sum() > goal; ++step) {
    const Matrix image = system.apply(direction);
    const PerColumn lengths = column_ratios(squares, column_dots(direction, image));
    add_columns(solution, lengths, direction);
    add_columns(residual, -lengths, image);
    Matrix next = system.precondition(residual);
    const PerColumn before = std::exchange(squares, column_dots(residual, next));
    add_columns(next, column_ratios(squares, before), direction);
    direction = std::move(next);
    stage.advance();
  }
  return solution;
}

}  // namespace viewfold
