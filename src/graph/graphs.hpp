#pragma once

#include <functional>

#include "data/scaled_view.hpp"
#include "graph/neighbours.hpp"

// Sparse n x n graphs over the samples, and their products with views.
namespace viewfold {

using Graph = SparseMatrix;

/// exp(-squared distance / bandwidth) between two rows of which either lists the other.
Graph heat_graph(const Neighbours& neighbours, double bandwidth);

/// 1 from each row to each of its neighbours.
Graph directed_graph(const Neighbours& neighbours);

Graph diagonal_graph(const Vector& diagonal);

/// a + weight * b
Graph graph_sum(const Graph& a, const Graph& b, double weight = 1);

/// The elementwise product.
Graph shared_edges(const Graph& a, const Graph& b);

Graph scaled(Graph graph, double factor);

Vector degrees(const Graph& graph);

/// diag(degrees) - graph
Graph laplacian(const Graph& graph);

/// a^T graph b
Matrix graph_product(const ScaledView& a, const Graph& graph, const ScaledView& b);

/// a^T symmetric a, at half the cost.
Matrix graph_scatter(const ScaledView& a, const Graph& symmetric);

/// (left a)^T (right b)
Matrix graph_product(const Graph& left, const ScaledView& a, const Graph& right,
                     const ScaledView& b);

}  // namespace viewfold
