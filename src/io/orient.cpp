// Which side of a stored matrix counts the samples.
#include <algorithm>

#include "data/dense.hpp"
#include "io/gather.hpp"
#include "io/loading.hpp"
#include "io/wording.hpp"

namespace viewfold::io {
namespace {

bool model_has_width(const Model& model, Index width) {
  return std::any_of(model.views.begin(), model.views.end(),
                     [&](const ViewModel& view) { return view.feature_count() == width; });
}

/// A table or a .npy matrix has a sample per row unless the user says otherwise.
bool may_turn(const Loading& loading, const PendingView& input) {
  return input.variable != nullptr && (input.rows.file->format != FileFormat::npy ||
                                       (loading.model != nullptr && input.view.cols() == 1));
}

/// Keeps the counts that pass, unless none does.
void narrow(std::set<Index>& counts, const auto& passes) {
  if (std::any_of(counts.begin(), counts.end(), passes)) {
    std::erase_if(counts, [&](Index count) { return !passes(count); });
  }
}

std::set<Index> shared_sides(const std::vector<PendingView*>& pending) {
  std::set<Index> counts{pending.front()->view.rows(), pending.front()->view.cols()};
  for (const PendingView* input : pending) {
    std::erase_if(counts, [&](Index count) {
      return input->view.rows() != count && input->view.cols() != count;
    });
  }
  return counts;
}

/// The numbers of samples that the rest of the input points to.
std::set<Index> evidence(const Loading& loading) {
  std::set<Index> counts;
  for (const PendingView& input : loading.pending) {
    if (!may_turn(loading, input)) {
      counts.insert(input.view.rows());
    }
  }
  for (const auto* annotations : loading.annotations()) {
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

/// Empty where the pending stay as they are stored.
std::optional<Index> sample_count(const Loading& loading,
                                  const std::vector<PendingView*>& pending) {
  std::set<Index> counts = shared_sides(pending);
  const std::set<Index> pointed_to = evidence(loading);
  const auto is_pointed_to = [&](Index count) { return pointed_to.contains(count); };
  const auto fits_model = [&](Index count) {
    return loading.model != nullptr &&
           std::all_of(pending.begin(), pending.end(), [&](const PendingView* input) {
             const Index width = input->view.rows() + input->view.cols() - count;
             return input->selector.empty() && model_has_width(*loading.model, width);
           });
  };
  narrow(counts, fits_model);
  narrow(counts, is_pointed_to);
  // Files that are joined by name may differ in their length.
  narrow(counts, [&](Index count) {
    return find_sample_names(pending.front()->rows.file->variables, count) != nullptr;
  });
  const bool from_matlab = std::any_of(
      pending.begin(), pending.end(),
      [](const PendingView* input) { return input->rows.file->format == FileFormat::mat; });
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
        pending.front()->rows.origin, pending.front()->view.rows(), pending.front()->view.cols(),
        loading.spell("transpose", "no"), loading.spell("transpose", "yes"));
  }
  return std::nullopt;
}

void infer_orientation(Loading& loading) {
  std::vector<PendingView*> pending;
  for (PendingView& input : loading.pending) {
    if (may_turn(loading, input)) {
      pending.push_back(&input);
    }
  }
  const std::optional<Index> samples =
      pending.empty() ? std::nullopt : sample_count(loading, pending);
  if (!samples) {
    return;
  }
  const auto by_row = [&](const PendingView* input) { return input->view.cols() != *samples; };
  const auto by_column = [&](const PendingView* input) { return input->view.rows() != *samples; };
  const bool squares_turn = std::any_of(pending.begin(), pending.end(), by_column) &&
                            std::none_of(pending.begin(), pending.end(), by_row);
  for (PendingView* input : pending) {
    input->transposed = by_column(input) || (!by_row(input) && squares_turn);
  }
}

}  // namespace

void orient(Loading& loading, const std::set<const DataFile*>& named) {
  if (!loading.options.transpose && named.empty()) {
    infer_orientation(loading);
  }
  for (PendingView& input : loading.pending) {
    if (input.variable != nullptr) {
      input.transposed =
          loading.options.transpose.value_or(input.transposed) || named.contains(input.rows.file);
      input.view = input.transposed ? input.view.transposed() : input.view;
      if (const Variable* names = find_sample_names(input.rows.file->variables, input.view.rows());
          names != nullptr && loading.options.row_names.value_or(true)) {
        input.rows.names = names->texts;
      }
    }
    if (!input.selector.empty()) {
      input.view = archive::within(input.rows.origin, [&] {
        return keep_columns(input.view, select_columns(input.selector, input.view.cols(),
                                                       input.view.feature_names));
      });
    }
    input.rows.count = input.view.rows();
  }
}

}  // namespace viewfold::io
