#pragma once

// Data files. Link viewfold::io. docs/data-files.md states the rules and the limits.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "viewfold/dataset.hpp"
#include "viewfold/retrieval.hpp"

namespace viewfold::io {

/// How messages spell an option: `--header yes` or `header=True`.
enum class Spelling : std::uint8_t { command_line, python };

/// What becomes of samples that some file lacks.
enum class Join : std::uint8_t {
  exact,  ///< views with sample names must hold the same samples
  inner,  ///< keep the samples that every file holds
  outer   ///< keep the samples that any view holds; a view that lacks one gets a row of NaN
};

class Converter;

/// An empty option is worked out from the files; where they could be read two ways, the error
/// names the option that settles it.
struct LoadOptions {
  /// Which views to take from a file that holds several: names, or positions from 1.
  std::vector<std::string> views;

  /// `FILE[:COLUMN]`, or a column or variable of the data files: its name, its position from 1, or
  /// "last". If empty, they are looked for in a .mat or .npz file; "none" stops that.
  std::string labels;

  /// As `labels`. If empty, an identifier that repeats becomes the groups; "none" stops that.
  std::string groups;

  /// As `labels`, with a column per repeat.
  std::string splits;

  /// Each is `FILE[:COLUMNS]`, or columns or a variable of the other files. They are no features.
  std::vector<std::string> covariates;

  /// Headings of the column that names the samples; each table uses the first one that it has.
  std::vector<std::string> key;

  /// The files, or views by name, that hold a sample per column; the others then hold one per row.
  std::vector<std::string> transpose_only;

  /// Of the text tables, as iconv names it. Empty is UTF-8.
  std::string encoding;

  std::optional<bool> transpose;  ///< whether the views hold a sample per column
  std::optional<bool> header;     ///< whether a table's first row names its columns
  std::optional<bool> row_names;  ///< whether column 1 names the rows; false pairs by position
  std::optional<char> decimal;    ///< the decimal mark: '.' or ','
  Join join = Join::exact;        ///< what becomes of samples that some file lacks
  Spelling spelling = Spelling::command_line;  ///< of the options that messages suggest

  /// Reads the formats whose libraries are Python's. If null, the installed package is run.
  const Converter* converter = nullptr;
};

/// Where a view came from.
struct ViewSource {
  std::string origin;           ///< such as "mrna.csv" or "Yale.mat: X{2}"
  bool name_given = false;      ///< by the user, not taken from the file's or the variable's name
  bool transposed = false;      ///< whether the file holds a sample per column
  bool columns_chosen = false;  ///< by the user or a model, so that none counts as a non-feature
};

/// What `load` read, with the rows of all files paired.
/// A Dataset whose views are all present and named, with the story of how it was read.
struct Loaded : Dataset {
  std::vector<ViewSource> sources;           ///< one per view
  std::vector<std::string> notes;            ///< what was understood and ignored, a line each
  std::vector<std::filesystem::path> files;  ///< every file that was read
};

/// Reads one `[NAME=]FILE[:COLUMNS]` per view, or one .mat or .npz file that holds them all.
/// A large .npy file of floats is mapped into memory, not read.
Loaded load(const std::vector<std::string>& specs, const LoadOptions& options = {},
            const Control& control = {});

/// As `load`, for data that a model will transform: each view comes back under the name of the
/// model's view that it stands for. A name that the user gave must be one of the model's; other
/// views are recognised by their column names, their files' names, their order or their widths.
Loaded load_for(const Model& model, const std::vector<std::string>& specs,
                const LoadOptions& options = {}, const Control& control = {});

/// A column of numbers that measures nothing.
struct NonFeature {
  Index column = 0;    ///< in the view, from 0
  std::string reason;  ///< what it holds: "serial numbers", "a copy of the labels" and so on
};

/// The serial numbers, identifiers, dates and copies of the labels among a dense view's named
/// columns, which `load` leaves out of a table. `labels` may be empty.
std::vector<NonFeature> find_non_features(const View& view, const Labels& labels);

/// Whether `path` is a model file, of any format version, and not data. Never throws.
bool is_model_file(const std::filesystem::path& path);

// Writers choose the format by the extension (.csv or .tsv, either with .gz, .npy, .npz, .mat or
// .parquet; "-" is CSV on standard output), and replace a file atomically. They add to an .h5ad or
// .h5mu file. `sample_names` may be empty; beside `out.npy` they go to `out.samples.csv`, which
// never replaces a file of the user's.

/// Throws what a writer would for a wrong extension or folder, so that no work is wasted.
void check_output_path(const std::filesystem::path& path);

/// Refuses a path that cannot be written, whatever its extension.
void check_writable(const std::filesystem::path& path);

/// Refuses an output that would replace one of the files that were read, under any name.
void protect_inputs(const std::filesystem::path& output,
                    const std::vector<std::filesystem::path>& inputs);

/// Takes embeddings a block of rows at a time. Nothing replaces `path` before `finish`.
class EmbeddingWriter {
 public:
  /// One embedding of the output.
  struct Part {
    std::string name;                   ///< the view's, or empty for the fused embedding
    Index cols = 0;                     ///< its number of components
    bool float32 = false;               ///< whether a .npy file holds it in single precision
    std::vector<std::string> headings;  ///< empty, or those of a table's columns
    std::string key;  ///< in an .h5ad file's obsm, before any name; empty is X_viewfold
  };

  /// A table holds the parts side by side, and .npz and .mat hold a variable each. Named parts of
  /// `out.npy` go to `out.NAME.npy`.
  EmbeddingWriter(const std::filesystem::path& path, Index rows, std::vector<Part> parts,
                  std::vector<std::string> sample_names = {});
  ~EmbeddingWriter();
  EmbeddingWriter(const EmbeddingWriter&) = delete;
  EmbeddingWriter& operator=(const EmbeddingWriter&) = delete;
  EmbeddingWriter(EmbeddingWriter&&) = delete;
  EmbeddingWriter& operator=(EmbeddingWriter&&) = delete;

  /// The files that it will create or replace.
  [[nodiscard]] std::vector<std::filesystem::path> paths() const;

  /// The next rows: a matrix per part. Tables and .npy go straight to disk.
  void append(std::span<const Matrix> blocks);

  /// Returns the files that were written.
  std::vector<std::filesystem::path> finish();

  class Format;

 private:
  std::unique_ptr<Format> format_;
};

/// Writes a model's embedding of `data`, fused or of each view, a block of rows at a time. Refuses
/// to replace one of `data.files`. Returns the files that were written. With a `target`, and not
/// `per_view`, it writes predict_view of that view instead.
std::vector<std::filesystem::path> write_embedding(const std::filesystem::path& path,
                                                   const Model& model, const Loaded& data,
                                                   bool per_view, const Control& control = {},
                                                   const std::string& target = {});

/// Writes Model::impute of `data`, as write_embedding does each view's embedding.
std::vector<std::filesystem::path> write_imputed(const std::filesystem::path& path,
                                                 const Model& model, const Loaded& data,
                                                 const Control& control = {});

/// Each sample's predicted class or number. Classes that are numbers add their mean, and any
/// probabilities a column each. `classes` are Model::classes. `key` names their column in the obs
/// of an .h5ad or .h5mu file.
void write_predictions(const std::filesystem::path& path, const Predictions& predictions,
                       const Labels& classes, const std::vector<std::string>& sample_names = {},
                       const std::string& key = "viewfold_predicted");

/// A table has a line for each result: query, rank, row and score, with the samples' names or else
/// their numbers from 0. Other files hold the arrays `rows` and `scores`, and .npy the first alone.
void write_search_result(const std::filesystem::path& path, const SearchResult& found,
                         const std::vector<std::string>& query_names = {},
                         const std::vector<std::string>& index_names = {});

/// Writes what LoadOptions::splits reads.
void write_splits(const std::filesystem::path& path, const SplitRoles& splits,
                  const std::vector<std::string>& sample_names = {});

/// Replaces `path` with `text` atomically. Any extension will do but .h5ad and .h5mu.
void write_text(const std::filesystem::path& path, std::string_view text);

}  // namespace viewfold::io
