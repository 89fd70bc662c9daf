#pragma once

#include "viewfold/model.hpp"

// Finding the rows of one view by those of another, with a model that aligns them.
namespace viewfold {

struct SearchOptions {
  /// Results for each query; from 1 to the number of index rows.
  Index k = 10;
  /// Weight of the hubness correction; from 0 to 1. An index row's score is its cosine with the
  /// query, less this times the mean of its ten largest cosines with the queries of the call. Under
  /// 100 queries say too little about that, and get the plain cosine.
  double hubness = 0.5;
};

/// A row per query and k columns, best first. Of equal scores the lower row comes first.
struct SearchResult {
  MatrixOf<Index> rows;  ///< of the index, from 0
  MatrixF scores;
};

/// Exact search in float32. Each side is any of the model's views, whose embeddings are summed. The
/// index is read once, a block at a time, so it may be a mapped file larger than memory.
SearchResult search(const Model& model, const Views& queries, const Views& index,
                    const SearchOptions& options = {}, const Control& control = {});

/// The view named `target`, in its own units, from the views that are present; after the step, if
/// that is clr or tf-idf. It is a regression through the embedding. With unit_rows=views, as for
/// MFEDCH, it has the view's own variance instead, and is made to be compared with its rows by
/// cosine.
Matrix predict_view(const Model& model, const Views& views, std::string_view target,
                    const Control& control = {});

}  // namespace viewfold
