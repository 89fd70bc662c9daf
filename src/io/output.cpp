#include "io/output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "archive/csv_field.hpp"
#include "archive/npy.hpp"
#include "base/parallel.hpp"
#include "io/package.hpp"
#include "io/variables.hpp"
#include "io/wording.hpp"

namespace viewfold::io {

namespace fs = std::filesystem;

namespace {

std::string extension_of(const fs::path& path) { return lower_case(path.extension().string()); }

bool is_annotated(const fs::path& path) {
  return extension_of(path) == ".h5ad" || extension_of(path) == ".h5mu";
}

}  // namespace

Output output_of(const fs::path& path) {
  const std::string extension = extension_of(path);
  if (const std::string inner = extension_of(path.stem());
      extension == ".gz" && (inner == ".csv" || inner == ".tsv")) {
    return inner == ".csv" ? Output::csv : Output::tsv;
  }
  if (extension == ".parquet" || is_annotated(path)) {
    return is_annotated(path) ? Output::annotated : Output::parquet;
  }
  if (std::error_code unknown; path == "-" || extension == ".csv" || fs::is_other(path, unknown)) {
    return Output::csv;
  }
  if (extension == ".tsv") {
    return Output::tsv;
  }
  if (extension == ".npy" || extension == ".npz") {
    return extension == ".npy" ? Output::npy : Output::npz;
  }
  if (extension != ".mat") {
    fail(
        "cannot tell what to write to {}; end its name in .csv, .tsv, .csv.gz, .tsv.gz, "
        ".parquet, .npy, .npz or .mat, or name an .h5ad or .h5mu file to add to",
        path.string());
  }
  return Output::mat;
}

archive::Array as_integers(const archive::Array& numbers) {
  const Eigen::VectorX<std::int64_t> whole = numbers.numbers().cast<std::int64_t>();
  return {.kind = 'i',
          .shape = numbers.shape,
          .bytes = archive::Bytes::holding(std::string(reinterpret_cast<const char*>(whole.data()),
                                                       whole.size() * sizeof(std::int64_t)))};
}

void append_number(std::string& text, double number) {
  std::array<char, 32> digits{};  // the shortest that read back exactly
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

void check_names(const std::vector<std::string>& sample_names, Index rows) {
  if (!sample_names.empty() && std::ssize(sample_names) != rows) {
    fail("there are {} sample names for {} rows", sample_names.size(), rows);
  }
}

TableFile::TableFile(const fs::path& path, const std::vector<std::string>& columns,
                     const std::vector<std::string>& sample_names)
    : file_(path),
      delimiter_(output_of(path) == Output::tsv ? '\t' : ','),
      names_(sample_names),
      width_(std::ssize(columns)) {
  if (extension_of(path) == ".gz") {
    gzip_.emplace();
  }
  std::vector<std::string> header(names_.empty() ? 0 : 1, "sample");
  std::transform(columns.begin(), columns.end(), std::back_inserter(header), csv_field);
  write(fmt::format("{}\n", fmt::join(header, std::string(1, delimiter_))));
}

void TableFile::write(std::string_view text) {
  file_.write(gzip_ ? std::string_view(gzip_->pack(text, false)) : text);
}

void TableFile::commit() {
  if (gzip_) {
    file_.write(gzip_->pack({}, true));
  }
  file_.commit();
}

void TableFile::append(Index rows, const AddFields& add_fields) {
  constexpr Index kCellsPerTask = 1 << 14;
  constexpr Index kTasksAtOnce = 64;
  const Index step = ceil_div(kCellsPerTask, width_ + 1);
  for (Index first = 0; first < rows; first += step * kTasksAtOnce) {
    std::vector<std::string> texts(std::min(kTasksAtOnce, ceil_div(rows - first, step)));
    parallel_for(std::ssize(texts), [&](Index task) {
      std::string text;
      for (Index row = first + (task * step); row < std::min(rows, first + ((task + 1) * step));
           ++row) {
        if (!names_.empty()) {
          text.append(csv_field(names_[written_ + row])).push_back(delimiter_);
        }
        add_fields(text, row, delimiter_);
        text.back() = '\n';
      }
      texts[task] = std::move(text);
    });
    for (const std::string& text : texts) {
      write(text);
    }
  }
  written_ += rows;
}

NamesFile::NamesFile(const fs::path& output, fs::path array,
                     const std::vector<std::string>& sample_names)
    : path_(fs::path(output).replace_extension("samples.csv")), array_(std::move(array)) {
  constexpr std::string_view kHeader = "sample\n";
  std::string text(kHeader);
  for (const std::string& name : sample_names) {
    text.append(csv_field(name)).push_back('\n');
  }
  if (std::error_code unknown; fs::is_regular_file(path_, unknown)) {
    const archive::Bytes earlier = archive::read_file(path_);
    const bool lists_names = earlier.data.starts_with(kHeader);
    ours_ =
        lists_names && fs::last_write_time(path_, unknown) == fs::last_write_time(array_, unknown);
    if (!ours_ && (sample_names.empty() ? !lists_names : earlier.data == text)) {
      return;
    }
    if (!ours_) {
      fail(
          "{} is where the sample names of {} go, but it was not written with that file; move it, "
          "or choose another output",
          path_.string(), array_.string());
    }
  }
  if (!sample_names.empty()) {
    file_.emplace(path_).write(text);
  }
}

void NamesFile::commit() {
  std::error_code failure;
  if (file_) {
    file_->commit();
    fs::last_write_time(path_, fs::last_write_time(array_, failure), failure);
  } else if (ours_ && !fs::remove(path_, failure) && failure) {
    fail("cannot remove {}, which names the earlier rows: {}", path_.string(), failure.message());
  }
}

void write_arrays(const fs::path& path, archive::NamedArrays arrays,
                  const std::vector<std::string>& sample_names) {
  const Output output = output_of(path);
  if (output == Output::npy) {
    archive::AtomicFile file(path);
    NamesFile names(path, path, sample_names);
    file.write(archive::npy_header(arrays.front().second));
    file.write(arrays.front().second.bytes.data);
    file.commit();
    names.commit();
    return;
  }
  if (!sample_names.empty()) {
    arrays.emplace_back("samples", archive::text_array(sample_names));
  }
  archive::write_file(path, output == Output::mat ? mat_bytes(arrays).data
                                                  : std::string_view(archive::npz_bytes(arrays)));
}

void check_output_path(const fs::path& path) {
  std::error_code unknown;
  if (output_of(path) == Output::annotated && !fs::exists(path, unknown)) {
    fail(
        "results are added to an .h5ad or .h5mu file, and {} does not exist; name the data's file, "
        "or a copy of it",
        path.string());
  }
  if (fs::is_directory(path, unknown)) {
    fail("cannot write {}: it is a folder", path.string());
  }
  if (path != "-" && !fs::is_other(path, unknown)) {
    const archive::AtomicFile trial(path);
  }
}

namespace {

/// Which parts of some predictions are written.
struct PredictedColumns {
  PredictedColumns(const Predictions& predictions, const Labels& classes)
      : rows(classes.empty() ? predictions.means.size() : std::ssize(predictions.codes)),
        with_means(classes.numeric() && predictions.means.size() == rows),
        shown(predictions.probabilities.rows() == rows ? predictions.probabilities.cols() : 0) {}

  Index rows;
  bool with_means;
  Index shown;  // probabilities
};

void write_predicted_table(const fs::path& path, const Predictions& predictions,
                           const Labels& classes, const std::vector<std::string>& sample_names) {
  const PredictedColumns parts(predictions, classes);
  std::vector<std::string> columns{"predicted", "mean"};
  columns.resize(parts.with_means ? 2 : 1);
  for (Index code = 0; code < parts.shown; ++code) {
    columns.push_back("p_" + classes.classes.at(code));
  }
  TableFile table(path, columns, sample_names);
  table.append(parts.rows, [&](std::string& text, Index row, char delimiter) {
    if (!classes.empty()) {
      text.append(csv_field(classes.classes.at(predictions.codes[row]))).push_back(delimiter);
    }
    for (Index col = parts.with_means || classes.empty() ? -1 : 0; col < parts.shown; ++col) {
      append_number(text, col < 0 ? predictions.means[row] : predictions.probabilities(row, col));
      text += delimiter;
    }
  });
  table.commit();
}

/// `arrays` are those of a .npz file.
std::vector<Result> predicted_results(const archive::NamedArrays& arrays, const Labels& classes,
                                      const std::string& key, Output output) {
  const bool whole = classes.numeric() && std::ranges::all_of(classes.values, [](double value) {
                       return value == std::floor(value) && std::abs(value) < 0x1p53;
                     });
  std::vector<Result> results;
  for (const auto& [name, values] : arrays) {
    if (name == "predicted") {
      results.push_back({key, whole && !classes.empty() ? as_integers(values) : values, {name}});
    } else if (name == "mean") {
      results.push_back({"viewfold_mean", values, {name}});
    } else if (name == "probabilities") {
      results.push_back({"viewfold_probabilities", values, classes.classes});
      for (std::string& column : results.back().columns) {
        column.insert(0, output == Output::parquet ? "p_" : "");
      }
    }
  }
  return results;
}

}  // namespace

void write_predictions(const fs::path& path, const Predictions& predictions, const Labels& classes,
                       const std::vector<std::string>& sample_names, const std::string& key) {
  const PredictedColumns parts(predictions, classes);
  check_names(sample_names, parts.rows);
  if (is_table(output_of(path))) {
    write_predicted_table(path, predictions, classes, sample_names);
    return;
  }
  const bool as_text = !classes.empty() && !classes.numeric();
  std::vector<std::string> names;
  std::vector<double> values;
  for (Index row = 0; row < parts.rows; ++row) {
    if (as_text) {
      names.push_back(classes.classes.at(predictions.codes[row]));
    } else {
      values.push_back(classes.empty() ? predictions.means[row]
                                       : classes.values.at(predictions.codes[row]));
    }
  }
  archive::NamedArrays arrays{
      {"predicted", as_text ? archive::text_array(names) : archive::array_of(values)}};
  if (parts.with_means) {
    arrays.emplace_back("mean", archive::array_of(predictions.means));
  }
  if (parts.shown > 0) {
    if (path.extension() == ".npy") {
      fail("{} can hold one array, so probabilities need a table, .npz or .mat", path.string());
    }
    arrays.emplace_back("probabilities", archive::array_of(predictions.probabilities));
    arrays.emplace_back("classes", as_text ? archive::text_array(classes.classes)
                                           : archive::array_of(classes.values));
  }
  if (const Output output = output_of(path); is_by_package(output)) {
    write_by_package(path, predicted_results(arrays, classes, key, output), sample_names);
  } else {
    write_arrays(path, std::move(arrays), sample_names);
  }
}

void write_splits(const fs::path& path, const SplitRoles& splits,
                  const std::vector<std::string>& sample_names) {
  check_names(sample_names, splits.rows());
  if (splits.size() == 0) {
    fail("there are no splits to write");
  }
  std::vector<std::string> columns;
  for (Index split = 1; split <= splits.cols(); ++split) {
    columns.push_back(fmt::format("split{}", split));
  }
  if (!is_table(output_of(path))) {
    const Matrix numbers = splits.cast<double>();
    const archive::Array array = archive::array_of(numbers);
    if (is_by_package(output_of(path))) {
      write_by_package(path, {{"viewfold_splits", as_integers(array), columns}}, sample_names);
    } else {
      write_arrays(path, {{"splits", array}}, sample_names);
    }
    return;
  }
  TableFile table(path, columns, sample_names);
  table.append(splits.rows(), [&](std::string& text, Index row, char delimiter) {
    for (const std::int8_t code : splits.row(row)) {
      text.append(std::to_string(code)).push_back(delimiter);
    }
  });
  table.commit();
}

void write_text(const fs::path& path, std::string_view text) {
  if (is_annotated(
          path)) {  // protect_inputs lets these pass, since other results are added to them
    fail("{} cannot hold this output; choose another name", path.string());
  }
  archive::write_file(path, text);
}

void check_writable(const std::filesystem::path& path) {
  std::error_code ignored;
  // Opening a pipe and closing it again would end it for the reader.
  if (!std::filesystem::is_other(path, ignored)) {
    const archive::AtomicFile trial(path);
  }
}

void protect_inputs(const std::filesystem::path& output,
                    const std::vector<std::filesystem::path>& inputs) {
  for (const std::filesystem::path& input : inputs) {
    if (std::error_code ignored; !is_annotated(output) && fs::equivalent(output, input, ignored)) {
      fail("{} is an input, so it cannot be an output too; choose another name", output.string());
    }
  }
}

}  // namespace viewfold::io
