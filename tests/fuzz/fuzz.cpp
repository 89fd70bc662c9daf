// One libFuzzer program for every reader; VIEWFOLD_FUZZ names the one to try. A reader may refuse
// its input with InputError, in UTF-8. Anything else that stops it is a finding.
#include <array>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <tuple>

#include "archive/npy.hpp"
#include "archive/npz.hpp"
#include "archive/text.hpp"
#include "io/matlab/matio.hpp"
#include "viewfold/io.hpp"

namespace viewfold {
namespace {

const Control kOneThread{.threads = 1};

void expect(bool holds) {
  if (!holds) {
    throw std::logic_error("a reader broke its promise");
  }
}

/// The input's parts, between lines of `--`.
std::vector<std::string_view> parts_of(std::string_view input) {
  constexpr std::string_view kBreak = "\n--\n";
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; end != std::string_view::npos;) {
    end = input.find(kBreak);
    parts.push_back(input.substr(0, end));
    input.remove_prefix(end == std::string_view::npos ? 0 : end + kBreak.size());
  }
  return parts;
}

/// Checksums would stop nearly every mutation at the door, so pairs of a name and a .npy file are
/// zipped here. An input of one part goes in as it is.
std::string as_npz(std::string_view input) {
  const std::vector<std::string_view> parts = parts_of(input);
  archive::NamedArrays arrays;
  for (std::size_t at = 0; at + 1 < parts.size(); at += 2) {
    arrays.emplace_back(parts[at], archive::parse_npy({.data = parts[at + 1]}));
  }
  return arrays.empty() ? std::string(input) : archive::npz_bytes(arrays);
}

io::LoadOptions options_from(unsigned bits) {
  const auto choice = [](unsigned two_bits) {
    return two_bits < 2 ? std::nullopt : std::optional(two_bits == 3);
  };
  return {.labels = (bits & 1) != 0 ? "last" : "",
          .transpose = choice((bits >> 1) & 3),
          .header = choice((bits >> 3) & 3),
          .decimal = (bits & 32) != 0 ? std::optional(',') : std::nullopt,
          .join = (bits & 64) != 0 ? io::Join::inner : io::Join::exact};
}

void check(const io::Loaded& data) {
  expect(!data.views.empty() && data.rows() > 0);
  for (const Index count : {data.labels.size(), std::ssize(data.sample_names)}) {
    expect(count == 0 || count == data.rows());
  }
  for (const View& view : data.views) {
    expect(view.rows() == data.rows() && view.cols() > 0);
    if (!view.is_sparse()) {
      std::ignore = view.to_dense();
    }
  }
  for (const std::string& note : data.notes) {
    expect(archive::composed(note).has_value());
  }
}

/// The parts are a view, and then perhaps its columns, labels, a second view and splits.
void fuzz_table(std::string_view input, io::LoadOptions options) {
  std::vector<std::string_view> parts = parts_of(input);
  parts.resize(5);
  std::array<io::MemoryFile, 5> files;
  for (std::size_t at = 0; at < parts.size(); ++at) {
    files[at].write_at(0, parts[at]);
  }
  const bool typed = archive::composed(parts[1]).has_value();
  std::vector<std::string> specs{files[0].path() + ':' + std::string(typed ? parts[1] : "")};
  options.labels = parts[2].empty() ? options.labels : files[2].path();
  if (!parts[3].empty()) {
    specs.push_back(files[3].path());
  }
  options.splits = parts[4].empty() ? "" : files[4].path();
  check(io::load(specs, options, kOneThread));
}

void fuzz_binary(std::string_view bytes, const io::LoadOptions& options) {
  io::MemoryFile file;
  file.write_at(0, bytes);
  check(io::load({file.path()}, {.transpose = options.transpose}, kOneThread));
}

void fuzz_model(std::string_view bytes) {
  const Model model = Model::from_bytes(bytes);
  const std::string saved = model.to_bytes();
  expect(Model::from_bytes(saved).to_bytes() == saved);
  Views rows;
  for (const ViewModel& view : model.views) {
    rows.emplace_back(Matrix(Matrix::Constant(2, view.feature_count(), 0.5)));
  }
  expect(model.transform(rows, kOneThread).rows() == 2);
  expect(model.predict(rows, 1, kOneThread).codes.size() == 2);
}

void fuzz(std::string_view reader, std::string_view input, const io::LoadOptions& options) {
  if (reader == "table") {
    fuzz_table(input, options);
  } else if (reader == "numpy") {
    fuzz_binary(as_npz(input), options);
  } else if (reader == "mat") {
    fuzz_binary(input, options);
  } else {
    expect(reader == "model");
    fuzz_model(as_npz(input));
  }
}

}  // namespace
}  // namespace viewfold

/// The first byte chooses the options.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const reader = std::getenv("VIEWFOLD_FUZZ");
  if (size > 0) {
    try {
      viewfold::fuzz(reader != nullptr ? reader : "table",
                     {reinterpret_cast<const char*>(data) + 1, size - 1},
                     viewfold::options_from(data[0]));
    } catch (const viewfold::InputError& error) {
      viewfold::expect(viewfold::archive::composed(error.what()).has_value());
    }
  }
  return 0;
}
