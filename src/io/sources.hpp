#pragma once

// From what the user typed to open files.

#include <list>
#include <string>
#include <vector>

#include "io/container.hpp"

namespace viewfold::io {

/// Where one or more views are.
struct Source {
  DataFile* file = nullptr;
  std::string selector;
  const Member* member = nullptr;  ///< if the file is part of a container
  std::string name;                ///< for a view that the user did not name
};

/// Opens each file once, however often it is named.
class DataFiles {
 public:
  DataFiles(const std::vector<std::string>& specs, const LoadOptions& options, const Model* model);

  /// One for a plain file, and one for each view that is taken from a container.
  std::vector<Source> open_views(const Spec& spec, bool alone);

  /// The table or the variables that hold labels and the like.
  Source open_annotation(const Spec& spec);

  /// The only table that has such a column among the containers that are open; null if none has.
  DataFile* open_part_with(const std::string& heading);

  [[nodiscard]] const std::list<DataFile>& all() const { return files_; }

  /// A line for each container whose members are not all in use.
  [[nodiscard]] std::vector<std::string> notes() const;

 private:
  DataFile& open(const std::string& path);
  DataFile& open(const Container& container, std::size_t part);
  const Container& open_container(const std::string& path);
  [[nodiscard]] std::vector<std::string> selectors_of(const std::string& path) const;
  [[nodiscard]] std::vector<const Member*> choose(const Container& container,
                                                  std::string& selector) const;

  const std::vector<std::string>& specs_;
  const LoadOptions& options_;
  const Model* model_;
  std::list<DataFile> files_;
  std::list<Container> containers_;
  std::vector<const Member*> used_;
};

}  // namespace viewfold::io
