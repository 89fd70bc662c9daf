#pragma once

// The steps of `load`, in their order, and what they pass on.

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "io/data_file.hpp"
#include "io/layout.hpp"

namespace viewfold::io {

/// Where labels, groups or splits are. Several tables may each hold a copy.
struct Annotation {
  const DataFile* file = nullptr;
  std::string selector;                ///< for a table that holds no view
  std::vector<Index> columns;          ///< for a table that does
  const Variable* variable = nullptr;  ///< for any other file
};

/// Rows from one place, before they are matched with the others.
struct Rows {
  std::string origin;
  Index count = 0;
  std::vector<std::string> names;  ///< empty, or one per row
  std::vector<Index> order;        ///< the row of each sample; empty if that is all, in order
};

/// A view on its way in.
struct Piece {
  View view;
  Rows rows;
  const DataFile* file = nullptr;
  const Variable* variable = nullptr;  ///< null for a table
  std::string columns;                 ///< a choice still to be made, once it is oriented
  bool name_given = false;
  bool name_telling = true;  ///< false for a name that only says "the second"
  bool transposed = false;
};

/// Labels, groups or splits, as text or as numbers, with a row per sample.
struct Values {
  Rows rows;
  std::string heading;                          ///< of a table's one column, if it has any
  std::vector<std::vector<std::string>> texts;  ///< per column
  NumberStyle style;
  bool parse_texts = false;  ///< whether text that looks like numbers is numbers
  Matrix numbers;
};

struct Loading {
  const LoadOptions& options;
  const Model* model = nullptr;

  DataFiles files;
  std::vector<const DataFile*> view_files;  ///< each once
  std::vector<Annotation> labels;
  std::vector<Annotation> groups;
  std::vector<Annotation> splits;
  std::vector<Piece> pieces;
  std::vector<std::string> notes;

  [[nodiscard]] std::set<Index> claimed_columns(const DataFile& file) const;
  [[nodiscard]] std::set<const Variable*> claimed_variables() const;
  [[nodiscard]] std::string spell(std::string_view option, std::string_view value) const;
};

/// Finds what the option of that name refers to.
std::vector<Annotation> locate(Loading& loading, std::string_view option, const std::string& value);

/// The column of a table that names its rows.
std::optional<Index> names_column(const Loading& loading, const DataFile& file);

Piece table_piece(Loading& loading, const DataFile& file, const std::string& selector);

/// Turns the pieces so that rows are samples, and then makes their choices of columns.
void orient(Loading& loading);

/// Looks in .mat and .npz files for the labels and splits that no option names.
void find_annotations(Loading& loading);

/// The numbers of samples that it could describe.
std::set<Index> possible_lengths(const Loading& loading, const Annotation& annotation);

Values read_annotation(const Loading& loading, const Annotation& annotation, bool one_column);

/// Sets each `order`, and returns the samples' names.
std::vector<std::string> join(Loading& loading, const std::vector<Rows*>& parts);

Labels to_labels(const Values& values);
SplitMatrix to_splits(const Values& values);

/// Removes the features that have the heading of one of `sources`, and the values of `labels`.
void drop_copies(Loading& loading, const std::vector<Values>& sources, const Labels& labels);

/// Gives each piece the name of the model's view that it stands for.
void name_after_model(Loading& loading);

}  // namespace viewfold::io
