// Which side of a stored matrix counts the samples.
#include <algorithm>

#include "io/loading.hpp"
#include "io/wording.hpp"

namespace viewfold::io {
namespace {

bool model_has_width(const Model& model, Index width) {
  return std::any_of(model.views.begin(), model.views.end(),
                     [&](const ViewModel& view) { return view.feature_count() == width; });
}

/// A table or a .npy matrix has a sample per row unless the user says otherwise.
bool may_turn(const Loading& loading, const Piece& piece) {
  return piece.variable != nullptr && (piece.file->format != FileFormat::npy ||
                                       (loading.model != nullptr && piece.view.cols() == 1));
}

/// Keeps the counts that pass, unless none does.
void narrow(std::set<Index>& counts, const auto& passes) {
  if (std::any_of(counts.begin(), counts.end(), passes)) {
    std::erase_if(counts, [&](Index count) { return !passes(count); });
  }
}

std::set<Index> shared_sides(const std::vector<Piece*>& pieces) {
  std::set<Index> counts{pieces.front()->view.rows(), pieces.front()->view.cols()};
  for (const Piece* piece : pieces) {
    std::erase_if(counts, [&](Index count) {
      return piece->view.rows() != count && piece->view.cols() != count;
    });
  }
  return counts;
}

/// The numbers of samples that the rest of the input points to.
std::set<Index> evidence(const Loading& loading) {
  std::set<Index> counts;
  for (const Piece& piece : loading.pieces) {
    if (!may_turn(loading, piece)) {
      counts.insert(piece.view.rows());
    }
  }
  for (const auto* annotations : {&loading.labels, &loading.groups, &loading.splits}) {
    if (counts.empty() && !annotations->empty()) {
      counts = possible_lengths(loading, annotations->front());
    }
  }
  if (counts.empty()) {
    for (const DataFile* file : loading.view_files) {
      counts.merge(label_lengths(file->variables, file->format != FileFormat::mat));
    }
  }
  return counts;
}

/// Empty where the pieces stay as they are stored.
std::optional<Index> sample_count(const Loading& loading, const std::vector<Piece*>& pieces) {
  std::set<Index> counts = shared_sides(pieces);
  const std::set<Index> pointed_to = evidence(loading);
  const auto is_pointed_to = [&](Index count) { return pointed_to.contains(count); };
  const auto fits_model = [&](Index count) {
    return loading.model != nullptr &&
           std::all_of(pieces.begin(), pieces.end(), [&](const Piece* piece) {
             const Index width = piece->view.rows() + piece->view.cols() - count;
             return piece->columns.empty() && model_has_width(*loading.model, width);
           });
  };
  narrow(counts, fits_model);
  narrow(counts, is_pointed_to);
  const bool from_matlab = std::any_of(pieces.begin(), pieces.end(), [](const Piece* piece) {
    return piece->file->format == FileFormat::mat;
  });
  if (from_matlab && loading.model == nullptr) {
    narrow(counts, [](Index count) { return count > 1; });
  }
  if (counts.size() == 1) {
    const Index count = *counts.begin();
    return from_matlab || is_pointed_to(count) || fits_model(count) ? std::optional(count)
                                                                    : std::nullopt;
  }
  // NumPy has a sample per row by custom; MATLAB has no such custom.
  if (counts.size() == 2 && from_matlab) {
    fail(
        "{} could hold {} or {} samples, and no labels tell which; pass {} if samples are rows, or "
        "{} if they are columns",
        pieces.front()->rows.origin, pieces.front()->view.rows(), pieces.front()->view.cols(),
        loading.spell("transpose", "no"), loading.spell("transpose", "yes"));
  }
  return std::nullopt;
}

void infer_orientation(Loading& loading) {
  std::vector<Piece*> pieces;
  for (Piece& piece : loading.pieces) {
    if (may_turn(loading, piece)) {
      pieces.push_back(&piece);
    }
  }
  const std::optional<Index> samples =
      pieces.empty() ? std::nullopt : sample_count(loading, pieces);
  if (!samples) {
    return;
  }
  const auto by_row = [&](const Piece* piece) { return piece->view.cols() != *samples; };
  const auto by_column = [&](const Piece* piece) { return piece->view.rows() != *samples; };
  const bool squares_turn = std::any_of(pieces.begin(), pieces.end(), by_column) &&
                            std::none_of(pieces.begin(), pieces.end(), by_row);
  for (Piece* piece : pieces) {
    piece->transposed = by_column(piece) || (!by_row(piece) && squares_turn);
  }
}

/// A run of a dense view's columns shares its numbers, so a mapped file stays mapped.
View choose_columns(const View& view, std::string_view selector) {
  const std::vector<Index> chosen = select_columns(selector, view.cols(), view.feature_names);
  if (view.is_sparse() || !view.feature_names.empty() ||
      !std::is_sorted(chosen.begin(), chosen.end()) ||
      chosen.back() - chosen.front() + 1 != std::ssize(chosen)) {
    return view.take_columns(chosen);
  }
  return view.transposed().row_range(chosen.front(), std::ssize(chosen)).transposed();
}

}  // namespace

void orient(Loading& loading) {
  if (!loading.options.transpose) {
    infer_orientation(loading);
  }
  for (Piece& piece : loading.pieces) {
    if (piece.variable != nullptr) {
      piece.transposed = loading.options.transpose.value_or(piece.transposed);
      piece.view = piece.transposed ? piece.view.transposed() : piece.view;
      if (const Variable* names = find_sample_names(piece.file->variables, piece.view.rows());
          names != nullptr && loading.options.row_names.value_or(true)) {
        piece.rows.names = names->texts;
      }
    }
    if (!piece.columns.empty()) {
      piece.view = archive::within(piece.rows.origin,
                                   [&] { return choose_columns(piece.view, piece.columns); });
    }
    piece.rows.count = piece.view.rows();
  }
}

}  // namespace viewfold::io
