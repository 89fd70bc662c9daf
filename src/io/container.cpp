#include "io/container.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "archive/csv_field.hpp"
#include "base/system.hpp"
#include "io/wording.hpp"

namespace viewfold::io {
namespace {

std::vector<std::string> texts_in(const archive::Array& array) {
  return split_texts(array.bytes.data, std::numeric_limits<Index>::max());
}

template <class T, class Stored = T>
std::vector<T> elements_of(const archive::Array& array) {
  if (array.item_bytes != sizeof(Stored)) {
    fail("the Python package is of another version; install it with this program");
  }
  const auto* first = reinterpret_cast<const Stored*>(array.bytes.data.data());
  std::vector<T> elements;
  elements.reserve(array.size());
  advise_huge_pages(elements.data(), elements.capacity() * sizeof(T));
  elements.assign(first, first + array.size());
  return elements;
}

/// A sheet as its program would save it, so that titles and headers are found as in any table.
/// `texts` has one for each NaN in `grid`.
std::string sheet_as_csv(const Matrix& grid, const std::vector<std::string>& texts) {
  std::string csv;
  std::array<char, 32> digits{};
  std::size_t next = 0;
  for (Index row = 0; row < grid.rows(); ++row) {
    for (Index col = 0; col < grid.cols(); ++col) {
      const double value = grid(row, col);
      if (std::isnan(value)) {
        csv += csv_quoted(texts.at(next++));
      } else {
        csv.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), value));
      }
      csv += ',';
    }
    csv += '\n';  // the comma before it shows the delimiter, even of one column
  }
  return csv;
}

/// Some arrays give a matrix or texts, which a later one then puts to use.
class ContainerBuilder {
 public:
  explicit ContainerBuilder(Container& container) : container_(container) {}

  void add(const std::string& key, const archive::Array& array) {
    if (!hold(key, array)) {
      use(key, array);
    }
  }

 private:
  bool hold(const std::string& key, const archive::Array& array) {
    if (key == "dense") {
      matrix_ = array.view();
      dense_ = array;
    } else if (key == "starts") {
      sparse_.starts = elements_of<std::int64_t>(array);
    } else if (key == "columns") {
      sparse_.columns = elements_of<std::int32_t>(array);
    } else if (key == "values") {
      sparse_.values =
          array.item_bytes == 4 ? elements_of<double, float>(array) : elements_of<double>(array);
    } else if (key == "width") {
      sparse_.cols = elements_of<std::int64_t>(array).at(0);
      matrix_ = std::exchange(sparse_, {});
    } else if (key == "names") {
      names_ = texts_in(array);
    } else if (key == "texts") {
      columns_.push_back(array.bytes);
    } else {
      return false;
    }
    return true;
  }

  void use(const std::string& key, const archive::Array& array) {
    const std::string text(array.bytes.data);
    View matrix = std::exchange(matrix_, {});
    std::vector<std::string> names = std::exchange(names_, {});
    if (key == "part") {
      container_.parts.push_back({.path = container_.path + (text.empty() ? "" : ':' + text),
                                  .format = FileFormat::npz,
                                  .converted_from = container_.path});
    } else if (key == "unread") {
      container_.unread.push_back(text);
    } else if (key == "view" || key == "other") {
      matrix.feature_names = std::move(names);
      part().has_matrices = part().has_matrices || !matrix.absent();
      container_.members.push_back({.name = text,
                                    .part = container_.parts.size() - 1,
                                    .matrix = std::move(matrix),
                                    .by_default = key == "view"});
    } else if (key == "variable") {
      part().format = text.empty() ? FileFormat::npy : FileFormat::npz;
      part().variables.push_back(matrix.is_sparse() ? Variable{.name = text, .numbers = matrix}
                                                    : variable_from(text, dense_));
    } else if (key == "sheet") {
      part().format = FileFormat::table;
      part().bytes = archive::Bytes::holding(sheet_as_csv(matrix.to_dense(), names));
    } else {
      add_frame(text, {.headings = std::move(names), .numbers = std::move(matrix)});
    }
  }

  /// `kinds` has a letter per column: n for numbers and t for text.
  void add_frame(const std::string& kinds, Frame frame) {
    Index numbers = 0;
    std::size_t texts = 0;
    for (const char kind : kinds) {
      frame.columns.push_back(kind == 'n' ? Frame::Column{.number = numbers++}
                                          : Frame::Column{.texts = columns_.at(texts++)});
    }
    columns_.clear();
    part().format = FileFormat::table;
    part().frame = std::make_shared<const Frame>(std::move(frame));
  }

  DataFile& part() { return container_.parts.at(container_.parts.size() - 1); }

  Container& container_;
  View matrix_;
  archive::Array dense_;
  SparseMatrix sparse_;
  std::vector<std::string> names_;
  std::vector<archive::Bytes> columns_;
};

}  // namespace

std::vector<const Member*> Container::find(std::string_view name) const {
  std::vector<const Member*> found;
  for (const Member& member : members) {
    if (!name.empty() && member.name == name) {
      return {&member};
    }
    if (member.name.starts_with(fmt::format("{}/", name)) ||
        member.name.ends_with(fmt::format("/{}", name))) {
      found.push_back(&member);
    }
  }
  return found;
}

std::vector<const Member*> Container::take_named(std::string& selector) const {
  for (std::size_t end = selector.size(); end != std::string::npos && end > 0;
       end = selector.rfind(':', end - 1)) {
    if (std::vector<const Member*> found = find(selector.substr(0, end)); !found.empty()) {
      selector.erase(0, end + 1);
      return found;
    }
  }
  return {};
}

std::vector<std::size_t> Container::parts_with(std::string_view heading) const {
  std::vector<std::size_t> found;
  for (std::size_t at = 0; at < parts.size() && !heading.empty(); ++at) {
    if (const auto& frame = parts[at].frame;
        frame && std::count(frame->headings.begin(), frame->headings.end(), heading) > 0) {
      found.push_back(at);
    }
  }
  return found;
}

std::vector<std::string> Container::names_but(const std::vector<const Member*>& some) const {
  std::vector<std::string> names;
  for (const Member& member : members) {
    if (!member.name.empty() && std::find(some.begin(), some.end(), &member) == some.end()) {
      names.push_back(member.name);
    }
  }
  names.insert(names.end(), unread.begin(), unread.end());
  return names;
}

Container container_from(const std::string& path, const archive::NamedArrays& arrays) {
  Container container{.path = path};
  ContainerBuilder builder(container);
  for (const auto& [key, array] : arrays) {
    builder.add(key, array);
  }
  if (container.parts.empty()) {
    fail("it holds no table and no matrix{}",
         container.unread.empty() ? "" : " but " + listed(container.unread));
  }
  return container;
}

}  // namespace viewfold::io
