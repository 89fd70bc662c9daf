#pragma once

// The steps of `load`, in their order, and what they pass on.

#include <array>
#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "io/identifiers.hpp"
#include "io/layout.hpp"
#include "io/sources.hpp"

namespace viewfold::io {

/// What a file gives each sample.
enum class Content : std::uint8_t { view, labels, groups, splits, covariates };

/// Where labels, groups, splits or covariates are. Several tables may each hold a copy.
struct Annotation {
  const DataFile* file = nullptr;
  std::string selector;                ///< for a table that holds no view
  std::vector<Index> columns;          ///< for a table that does
  const Variable* variable = nullptr;  ///< for any other file
};

/// Rows from one place, before they are matched with the others.
struct Rows {
  std::string origin;  ///< for messages
  const DataFile* file = nullptr;
  Index count = 0;
  std::vector<std::string> names;  ///< empty, or one per row
  std::vector<Index> order;  ///< each sample's row or kNoRow; empty if that is all rows, in order
  Content content = Content::view;

  [[nodiscard]] Index samples() const { return order.empty() ? count : std::ssize(order); }
  [[nodiscard]] Index row_of(Index sample) const { return order.empty() ? sample : order[sample]; }
};

/// Parsed, but not yet oriented or joined.
struct PendingView {
  View view;
  Rows rows;
  const Variable* variable = nullptr;  ///< null for a table, or for a container's matrix
  bool from_table = false;
  std::vector<Index> table_columns;  ///< of each feature, in a table with a sample per row
  std::string selector;              ///< columns still to be chosen, once it is oriented
  bool columns_chosen = false;       ///< by the user or the model, so that none is left out
  bool name_given = false;
  bool name_is_meaningful = true;  ///< false for a name that only says "the second"
  bool transposed = false;
};

/// Labels, groups, splits or covariates, as text or as numbers, with a row per sample.
struct Values {
  Rows rows;
  std::vector<std::string> headings;  ///< of a table's columns, or a variable's name; may be empty
  std::vector<std::vector<std::string>> texts;  ///< per column
  NumberStyle style;
  bool parse_texts = false;    ///< whether text that looks like numbers is numbers
  std::set<Index> categories;  ///< the columns that their file types as text, which they stay
  Matrix numbers;
};

/// The state of one call of `load`.
struct Loading {
  const LoadOptions& options;
  const Model* model = nullptr;

  DataFiles files;
  std::vector<DataFile*> view_files;  ///< each once
  std::vector<Annotation> labels;
  std::vector<Annotation> groups;
  std::vector<Annotation> splits;
  std::vector<Annotation> covariates;
  std::vector<PendingView> pending;
  std::list<FileRows> file_rows;
  std::vector<std::string> notes;

  [[nodiscard]] std::array<const std::vector<Annotation>*, 4> annotations() const {
    return {&labels, &groups, &splits, &covariates};
  }

  /// Null until the file's rows have been read.
  [[nodiscard]] const FileRows* rows_of(const DataFile* file) const;
  [[nodiscard]] std::set<Index> claimed_columns(const DataFile& file) const;
  [[nodiscard]] std::set<const Variable*> claimed_variables() const;
  [[nodiscard]] std::string spell(std::string_view option, std::string_view value) const;
};

/// Finds what the option of that name refers to.
std::vector<Annotation> locate(Loading& loading, std::string_view option, const std::string& value);

/// Those of the option or, without it, those that the model has and the files hold.
std::vector<Annotation> locate_covariates(Loading& loading);

/// Sets `transposed` for the tables that hold views. `named` are the files of the views that
/// LoadOptions::transpose_only names.
void turn_tables(Loading& loading, const std::set<const DataFile*>& named);

/// The column that names a table's rows, unless another file shows better.
std::optional<Index> names_column(const Loading& loading, const Table& table,
                                  const std::set<Index>& claimed);

/// Returns the features. The first call for a file also reads its identifiers, and matches them.
View read_table(Loading& loading, const DataFile& file, const Table& table,
                const std::vector<Index>& features, const std::set<Index>& claimed);

/// As `read_table` does for identifiers, for rows that are not a table's.
void add_named_rows(Loading& loading, const Rows& part);

/// Names `rows` after the earlier file with which it shares a key, if there is one.
void match_keys(Loading& loading, FileRows& rows);

PendingView table_view(Loading& loading, const DataFile& file, const std::string& selector);

/// Turns the variables so that rows are samples, and then makes every choice of columns that is
/// left. `named` is as for turn_tables.
void orient(Loading& loading, const std::set<const DataFile*>& named);

/// Looks in .mat and .npz files for the labels and splits that no option names.
void find_annotations(Loading& loading);

/// The numbers of samples that it could describe.
std::set<Index> possible_lengths(const Loading& loading, const Annotation& annotation);

Values read_annotation(Loading& loading, const Annotation& annotation, Content content);

/// Sets each `order`, and returns the samples' names.
std::vector<std::string> join(Loading& loading, const std::vector<Rows*>& parts);

/// A sample without a value is unlabelled.
Labels to_labels(const Values& values);

/// One list from the copies in several files, each of which may lack some samples. Empty if two of
/// them disagree.
std::optional<Labels> merged(const Labels& first, const Labels& second);
std::optional<SplitRoles> merged(const SplitRoles& first, const SplitRoles& second);

SplitRoles to_splits(const Values& values);

/// A covariate for each column, but none for one that holds the `labels`.
Covariates to_covariates(Loading& loading, const std::vector<Values>& places,
                         const std::vector<Values>& labels);

/// A repeating identifier, unless an option says otherwise; empty if there is none.
Labels find_groups(Loading& loading, const std::vector<Rows*>& parts, const Labels& labels);

/// Removes what a joined table's values show to be no features. `annotations` pairs the labels and
/// the groups with the headings that they have.
void drop_non_features(Loading& loading, PendingView& input, const Labels& labels,
                       const std::multimap<std::string, const Labels*>& annotations);

/// Notes the variables that serve no purpose.
void note_unused_variables(Loading& loading);

/// Gives each input the name of the model's view that it stands for.
void name_after_model(Loading& loading);

}  // namespace viewfold::io
