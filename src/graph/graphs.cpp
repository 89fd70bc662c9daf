#include "graph/graphs.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "linalg/large.hpp"
#include "linalg/products.hpp"

namespace viewfold {
namespace {

/// Combines two graphs edge by edge; a missing edge counts as 0, and a result of 0 is no edge.
template <class Join>
Graph elementwise(const Graph& a, const Graph& b, Join join) {
  Graph result{.cols = a.cols};
  result.columns.reserve(a.columns.size() + b.columns.size());
  result.values.reserve(result.columns.capacity());
  for (Index row = 0; row < a.rows(); ++row) {
    merge_rows(sparse_row(a, row), sparse_row(b, row), [&](std::int32_t col, double x, double y) {
      if (const double value = join(x, y); value != 0) {
        result.columns.push_back(col);
        result.values.push_back(value);
      }
    });
    result.starts.push_back(std::ssize(result.columns));
  }
  return result;
}

Matrix sum_over_blocks(const ScaledView& a, const ScaledView& b,
                       const std::function<void(Range, Matrix&)>& add) {
  const Index blocks = ceil_div(a.rows(), std::max<Index>(b.block_rows(), 256));
  return parallel_sum<Matrix>(
      blocks, Matrix::Zero(a.cols(), b.cols()),
      [&](Matrix& total, Index block) { add(even_part(a.rows(), blocks, block), total); });
}

/// Whether pairing the entries of two sparse views takes fewer steps than dense rows of the second.
bool pair_by_entries(const ScaledView& a, const Graph& graph, const ScaledView& b) {
  constexpr double kStepCost = 4;  // in multiply-adds along a dense row
  return a.sparse() != nullptr && b.sparse() != nullptr &&
         kStepCost * static_cast<double>(graph.values.size()) * density(b.sparse()->entries) <
             static_cast<double>(graph.rows());
}

Matrix product_by_entries(const ScaledView& a, const Graph& graph, const ScaledView& b) {
  const SparseMatrix by_column = transposed(a.sparse()->entries);
  const Vector row_weights = degrees(graph);
  const Matrix of_offset = b.back_projection(b.all_rows(), Matrix(degrees(transposed(graph))));
  Matrix out = large_matrix(a.cols(), b.cols());
  parallel_ranges(a.cols(), 32, [&](Range columns) {
    for (Index col = columns.first; col < columns.end(); ++col) {
      out.row(col) = -a.sparse()->offset(col) * of_offset.reshaped<Eigen::RowMajor>().transpose();
      double total_weight = 0;
      for (auto at = by_column.starts[col]; at < by_column.starts[col + 1]; ++at) {
        const Index row = by_column.columns[at];
        total_weight += by_column.values[at] * row_weights(row);
        for (auto edge = graph.starts[row]; edge < graph.starts[row + 1]; ++edge) {
          add_sparse_row(b.sparse()->entries, graph.columns[edge],
                         by_column.values[at] * graph.values[edge], out.row(col).data());
        }
      }
      out.row(col) -= total_weight * b.sparse()->offset.transpose();
    }
  });
  return out;
}

}  // namespace

Graph heat_graph(const Neighbours& neighbours, double bandwidth) {
  Graph incoming = transposed(neighbours);
  for (double& value : incoming.values) {
    value = std::exp(-value / bandwidth);
  }
  return elementwise(incoming, transposed(incoming),
                     [](double a, double b) { return std::max(a, b); });
}

Graph directed_graph(const Neighbours& neighbours) {
  Graph graph = transposed(transposed(neighbours));  // sorts each row by column
  std::fill(graph.values.begin(), graph.values.end(), 1.0);
  return graph;
}

Graph diagonal_graph(const Vector& diagonal) {
  Graph graph{.cols = diagonal.size(),
              .starts = std::vector<std::int64_t>(diagonal.size() + 1),
              .columns = std::vector<std::int32_t>(diagonal.size()),
              .values = {diagonal.begin(), diagonal.end()}};
  std::iota(graph.starts.begin(), graph.starts.end(), 0);
  std::iota(graph.columns.begin(), graph.columns.end(), 0);
  return graph;
}

Graph graph_sum(const Graph& a, const Graph& b, double weight) {
  return elementwise(a, b, [weight](double x, double y) { return x + (weight * y); });
}

Graph shared_edges(const Graph& a, const Graph& b) {
  return elementwise(a, b, std::multiplies<>());
}

Graph scaled(Graph graph, double factor) {
  for (double& value : graph.values) {
    value *= factor;
  }
  return graph;
}

Vector degrees(const Graph& graph) {
  Vector sums(graph.rows());
  for (Index row = 0; row < graph.rows(); ++row) {
    sums(row) = std::accumulate(graph.values.begin() + graph.starts[row],
                                graph.values.begin() + graph.starts[row + 1], 0.0);
  }
  return sums;
}

Graph laplacian(const Graph& graph) { return graph_sum(diagonal_graph(degrees(graph)), graph, -1); }

Matrix graph_product(const ScaledView& a, const Graph& graph, const ScaledView& b) {
  if (pair_by_entries(a, graph, b)) {
    return product_by_entries(a, graph, b);
  }
  return sum_over_blocks(a, b, [&](Range rows, Matrix& total) {
    a.back_project<double>(rows, b.combine(graph, rows), total);
  });
}

Matrix graph_scatter(const ScaledView& a, const Graph& symmetric) {
  if (a.source().is_sparse()) {
    return graph_product(a, symmetric, a);
  }
  Matrix scatter = sum_over_blocks(a, a, [&](Range rows, Matrix& total) {
    lower_product<double>(a.load(rows), a.combine(symmetric, rows), Op::transpose, total, 1, 1);
  });
  mirror_lower(scatter);
  return scatter;
}

Matrix graph_product(const Graph& left, const ScaledView& a, const Graph& right,
                     const ScaledView& b) {
  return sum_over_blocks(a, b, [&](Range rows, Matrix& total) {
    multiply<double>(a.combine(left, rows), Op::transpose, b.combine(right, rows), Op::plain, total,
                     1, 1);
  });
}

}  // namespace viewfold
