#pragma once

#include <string>
#include <vector>

#include "archive/npz.hpp"
#include "io/data_file.hpp"

namespace viewfold::io {

/// Something in a Container that may be a view: a part's table, or a matrix with that part's rows.
struct Member {
  std::string name;  ///< empty for the only one; parts of a name are joined by /
  std::size_t part = 0;
  View matrix;
  bool by_default = false;  ///< whether it is a view unless others are chosen
};

/// A file that the Python package has read: a workbook, an AnnData, R's objects and so on. Each
/// part has rows of its own, and is treated as a file.
struct Container {
  std::string path;
  std::vector<DataFile> parts;
  std::vector<Member> members;
  std::vector<std::string> unread;  ///< the names of members that nobody asked for

  /// The one of that name, or those whose names start or end with it.
  [[nodiscard]] std::vector<const Member*> find(std::string_view name) const;

  /// The members that the start of a selector names, which is then taken off.
  [[nodiscard]] std::vector<const Member*> take_named(std::string& selector) const;

  /// The typed tables that have a column of that name.
  [[nodiscard]] std::vector<std::size_t> parts_with(std::string_view heading) const;

  /// The names of all members but these.
  [[nodiscard]] std::vector<std::string> names_but(const std::vector<const Member*>& some) const;
};

/// python/viewfold/_formats/_parts.py says what the arrays mean.
Container container_from(const std::string& path, const archive::NamedArrays& arrays);

}  // namespace viewfold::io
