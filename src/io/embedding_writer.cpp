#include <algorithm>
#include <cctype>
#include <deque>
#include <set>

#include "archive/npy.hpp"
#include "io/output.hpp"
#include "io/package.hpp"
#include "io/wording.hpp"

namespace viewfold::io {

namespace fs = std::filesystem;
using Part = EmbeddingWriter::Part;

namespace {

/// Names that are safe in a file's name and valid in MATLAB, and still differ.
std::vector<std::string> safe_names(const std::vector<Part>& parts, bool for_matlab) {
  constexpr std::size_t kLongestInMatlab = 56;  // of 63, leaving room for a number
  std::vector<std::string> names;
  std::set<std::string> used{"samples"};
  for (const Part& part : parts) {
    std::string name = part.name.empty() ? "embedding" : part.name;
    for (char& character : name) {
      const auto code = static_cast<unsigned char>(character);
      const bool plain = code < 0x80 && std::isalnum(code) != 0;
      character = plain || (!for_matlab && (code >= 0x80 || code == '-')) ? character : '_';
    }
    if (for_matlab) {
      name.insert(name.begin(), std::isalpha(name.front()) != 0 ? 0 : 1, 'v');
      name.resize(std::min(name.size(), kLongestInMatlab));
    }
    while (!used.insert(lower_case(name)).second) {
      name += fmt::format("_{}", names.size() + 1);
    }
    names.push_back(name);
  }
  return names;
}

std::vector<std::string> headings_of(const Part& part) {
  std::vector<std::string> headings = part.headings;
  for (Index col = std::ssize(headings); col < part.cols; ++col) {
    headings.push_back(fmt::format("{}{}", part.name.empty() ? "z" : part.name + '_', col + 1));
  }
  return headings;
}

}  // namespace

class EmbeddingWriter::Format {
 public:
  Format(fs::path path, Index rows, std::vector<Part> parts, std::vector<std::string> sample_names)
      : path_(std::move(path)),
        rows_(rows),
        parts_(std::move(parts)),
        names_(std::move(sample_names)) {
    check_output_path(path_);
    check_names(names_, rows_);
    if (parts_.empty() ||
        std::any_of(parts_.begin(), parts_.end(), [](const Part& part) { return part.cols < 1; })) {
      fail("an embedding needs at least one column");
    }
    if (is_table(output_of(path_))) {
      start_table();
    } else if (output_of(path_) == Output::npy) {
      start_npy_files();
    } else {
      for (const Part& part : parts_) {
        require_memory(24.0 * static_cast<double>(rows_) * static_cast<double>(part.cols),
                       "this output, unlike .csv and .npy,");
        whole_.emplace_back(rows_, part.cols);
      }
    }
  }

  [[nodiscard]] std::vector<fs::path> paths() const {
    if (npy_files_.empty()) {
      return {path_};
    }
    std::vector<fs::path> paths;
    paths.reserve(npy_files_.size() + 1);
    for (const archive::AtomicFile& file : npy_files_) {
      paths.push_back(file.path());
    }
    if (names_file_ && !names_.empty()) {
      paths.push_back(names_file_->path());
    }
    return paths;
  }

  void append(std::span<const Matrix> blocks) {
    const Index rows = blocks.empty() ? 0 : blocks.front().rows();
    if (written_ + rows > rows_ ||
        !std::equal(blocks.begin(), blocks.end(), parts_.begin(), parts_.end(),
                    [&](const Matrix& block, const Part& part) {
                      return block.rows() == rows && block.cols() == part.cols;
                    })) {
      fail("a block of embedded rows does not have the shape that was announced");
    }
    if (table_) {
      append_text(*table_, blocks);
    }
    for (std::size_t part = 0; part < npy_files_.size(); ++part) {
      if (parts_[part].float32) {
        const MatrixF single = blocks[part].cast<float>();
        npy_files_[part].write(
            {reinterpret_cast<const char*>(single.data()), single.size() * sizeof(float)});
      } else {
        npy_files_[part].write(archive::array_of(blocks[part]).bytes.data);
      }
    }
    for (std::size_t part = 0; part < whole_.size(); ++part) {
      whole_[part].middleRows(written_, rows) = blocks[part];
    }
    written_ += rows;
  }

  std::vector<fs::path> finish() {
    if (written_ != rows_) {
      fail("only {} of {} embedded rows were written", written_, rows_);
    }
    if (names_file_) {
      for (archive::AtomicFile& file : npy_files_) {
        file.commit();
      }
      names_file_->commit();
    } else if (table_) {
      table_->commit();
    } else if (is_by_package(output_of(path_))) {
      write_by_package(path_, results(), names_);
    } else {
      archive::NamedArrays arrays;
      for (const std::string& name : safe_names(parts_, output_of(path_) == Output::mat)) {
        arrays.emplace_back(name, archive::array_of(whole_[arrays.size()]));
      }
      write_arrays(path_, std::move(arrays), names_);
    }
    return paths();
  }

 private:
  void start_table() {
    std::vector<std::string> columns;
    for (const Part& part : parts_) {
      std::ranges::move(headings_of(part), std::back_inserter(columns));
    }
    table_.emplace(path_, columns, names_);
  }

  [[nodiscard]] std::vector<Result> results() const {
    std::vector<Result> results;
    for (const std::string& name : safe_names(parts_, false)) {
      const Part& part = parts_[results.size()];
      const std::string key = part.key.empty() ? "X_viewfold" : part.key;
      results.push_back({part.name.empty() ? key : fmt::format("{}_{}", key, name),
                         archive::array_of(whole_[results.size()]),
                         output_of(path_) == Output::parquet ? headings_of(part) : part.headings});
    }
    return results;
  }

  static void append_text(TableFile& table, std::span<const Matrix> blocks) {
    table.append(blocks.front().rows(), [&](std::string& text, Index row, char delimiter) {
      for (const Matrix& block : blocks) {
        for (const double number : block.row(row)) {
          append_number(text, number);
          text += delimiter;
        }
      }
    });
  }

  void start_npy_files() {
    for (const std::string& name : safe_names(parts_, false)) {
      const Part& part = parts_[npy_files_.size()];
      npy_files_
          .emplace_back(part.name.empty() ? path_
                                          : fs::path(path_).replace_extension(name + ".npy"))
          .write(archive::npy_header(
              {.item_bytes = part.float32 ? 4 : 8, .shape = {rows_, part.cols}}));
    }
    names_file_.emplace(path_, npy_files_.front().path(), names_);
  }

  fs::path path_;
  Index rows_;
  std::vector<Part> parts_;
  std::vector<std::string> names_;
  std::optional<NamesFile> names_file_;  // beside .npy files
  Index written_ = 0;

  // One of these three is in use.
  std::optional<TableFile> table_;
  std::deque<archive::AtomicFile> npy_files_;
  std::vector<Matrix> whole_;
};

EmbeddingWriter::EmbeddingWriter(const fs::path& path, Index rows, std::vector<Part> parts,
                                 std::vector<std::string> sample_names)
    : format_(std::make_unique<Format>(path, rows, std::move(parts), std::move(sample_names))) {}

EmbeddingWriter::~EmbeddingWriter() = default;

std::vector<fs::path> EmbeddingWriter::paths() const { return format_->paths(); }

void EmbeddingWriter::append(std::span<const Matrix> blocks) { format_->append(blocks); }

std::vector<fs::path> EmbeddingWriter::finish() { return format_->finish(); }

}  // namespace viewfold::io
