#include "io/data_file.hpp"

#include <algorithm>
#include <array>

#include "archive/npy.hpp"
#include "io/streams.hpp"
#include "io/wording.hpp"
#include "model/model_file.hpp"

namespace viewfold::io {
namespace {

namespace fs = std::filesystem;

struct Foreign {
  std::string_view magic;
  std::string_view extensions;  // each followed by a space
  std::string_view advice;
};

constexpr std::array kForeign{
    Foreign{"\xD0\xCF\x11\xE0", ".numbers ", "a spreadsheet; save it as .xlsx, .xls or CSV"},
    Foreign{"PAR1", ".parquet ",
            "a Parquet file; end its name in .parquet, and do not compress that"},
    Foreign{"\x89HDF", ".h5 .hdf5 .loom .h5ad .h5mu ",
            "an HDF5 file; save it as .h5ad, .h5mu or .npz, and do not compress that"},
    Foreign{"RDX", ".rds .rda .rdata ", "an R file; end its name in .rds or .RData"},
    Foreign{"$FL2", ".sav .dta .sas7bdat ", "a statistics package's file; save it as CSV (UTF-8)"},
    Foreign{"\x80\x04\x95", ".pkl .pickle .pt .pth .joblib ",
            "a pickle, which is never loaded; save the arrays with numpy.savez"},
    Foreign{kGzipMagic, ".bz2 .xz .zst .tar .tgz .7z ", "an archive; unpack it, or use gzip alone"},
    Foreign{"%PDF", ".pdf .json .jsonl .xml .html .htm .docx .arff ",
            "not a plain table; save the data as CSV (UTF-8), .npy, .npz or .mat"}};

FileFormat format_of(const fs::path& path, std::string_view bytes) {
  const std::string extension = lower_case(path.extension().string());
  for (const Foreign& foreign : kForeign) {
    // A short magic of letters could be a column's name.
    const bool by_magic = bytes.starts_with(foreign.magic) &&
                          bytes.substr(0, 4096).find('\0') != std::string_view::npos;
    if (by_magic || (!extension.empty() &&
                     foreign.extensions.find(extension + ' ') != std::string_view::npos)) {
      fail("this is {}", foreign.advice);
    }
  }
  if (bytes.empty()) {
    fail("it is empty");
  }
  if (bytes.starts_with(archive::kNpyMagic)) {
    return FileFormat::npy;
  }
  if (bytes.starts_with(archive::kZipMagic) || extension == ".npz") {
    return FileFormat::npz;
  }
  if (extension == ".mat" || bytes.starts_with("MATLAB 5.0") || bytes.starts_with("MATLAB 7.3")) {
    return FileFormat::mat;
  }
  if (extension == ".npy") {
    return FileFormat::npy;
  }
  return FileFormat::table;
}

/// Any UTF-16 or UTF-32 table, and nearly any binary file, has a zero byte in its first line.
void require_text(std::string_view bytes) {
  const std::string_view start = bytes.substr(0, 4096);
  if (start.substr(0, line_end(start, 0) + 1).find('\0') != std::string_view::npos ||
      start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    fail("this is not UTF-8 text; if it is a table, {}", kEncodingAdvice);
  }
}

fs::path without_gz(const fs::path& path) {
  const std::string extension = lower_case(path.extension().string());
  return extension == ".gz" || extension == ".bgz" ? fs::path(path).replace_extension() : path;
}

/// The longest part before a colon that names a file.
Spec split_selector(const std::string& text) {
  std::error_code unreadable;
  for (std::size_t end = text.size(); end != std::string::npos && end > 0;
       end = text.rfind(':', end - 1)) {
    if (fs::exists(text.substr(0, end), unreadable)) {
      return {.path = text.substr(0, end),
              .selector = text.substr(std::min(end + 1, text.size())),
              .exists = true};
    }
  }
  return {.path = text.substr(0, text.find(':'))};
}

}  // namespace

DataFile read_data_file(const std::string& path, const std::string& encoding) {
  archive::Bytes bytes = archive::read_file(path);
  if (bytes.data.starts_with(kGzipMagic)) {
    bytes = gunzip(bytes);
  }
  DataFile file{.path = path, .format = format_of(without_gz(path), bytes.data)};
  switch (file.format) {
    case FileFormat::table:
      file.bytes = encoding.empty() ? bytes : recode_to_utf8(bytes, encoding);
      require_text(file.bytes.data);
      break;
    case FileFormat::npy:
      file.variables = {variable_from({}, archive::parse_npy(bytes))};
      break;
    case FileFormat::npz:
      file.variables = read_npz(bytes);
      break;
    case FileFormat::mat:
      file.variables = read_mat(bytes, path);
      break;
  }
  return file;
}

bool same_file(const std::string& one, const std::string& other) {
  std::error_code unknown;
  return one == other || fs::equivalent(one, other, unknown);
}

std::string stem_of(const std::string& path) {
  const fs::path name = path.ends_with('/') ? fs::path(path).parent_path() : fs::path(path);
  return archive::composed(without_gz(name).stem().string()).value_or("");
}

Spec parse_spec(const std::string& text) {
  Spec spec = split_selector(text);
  const std::size_t equals = text.find('=');
  if (!spec.exists && equals != std::string::npos && equals > 0 && equals < text.find('/')) {
    spec = split_selector(text.substr(equals + 1));
    spec.name = text.substr(0, equals);
  }
  return spec;
}

bool is_model_file(const fs::path& path) {
  try {
    return fs::is_regular_file(path) && archive::NpzReader(archive::read_file(path))
                                            .contains(std::string(archive::kModelMember));
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace viewfold::io
