#include "io/sources.hpp"

#include <algorithm>

#include "io/package.hpp"
#include "io/wording.hpp"
#include "viewfold/model.hpp"

namespace viewfold::io {
namespace {

namespace fs = std::filesystem;
using Members = std::vector<const Member*>;

double size_on_disk(const fs::path& path) {
  std::error_code unknown;
  double size = fs::is_regular_file(path, unknown) ? static_cast<double>(fs::file_size(path)) : 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path, unknown)) {
    size += entry.is_regular_file(unknown) ? static_cast<double>(entry.file_size()) : 0;
  }
  return size;
}

Members default_members(const Container& container) {
  Members found;
  for (const Member& member : container.members) {
    if (member.by_default) {
      found.push_back(&member);
    }
  }
  return found;
}

/// The last part of its name, unless that would not tell rna/X_pca from prot/X_pca.
std::string view_name_in(const Container& container, const Member& member) {
  const std::string last = member.name.substr(member.name.rfind('/') + 1);
  return member.by_default || member.matrix.absent() || container.parts.size() == 1 ? last
                                                                                    : member.name;
}

Members picked_members(const Container& container, const std::vector<std::string>& picks) {
  Members chosen;
  Members defaults = default_members(container);
  if (defaults.empty()) {
    std::transform(container.members.begin(), container.members.end(), std::back_inserter(defaults),
                   [](const Member& member) { return &member; });
  }
  for (const std::string& pick : picks) {
    Members found = container.find(pick);
    if (const auto at = parse_position(pick);
        found.empty() && at && *at >= 0 && *at < std::ssize(defaults)) {
      found = {defaults[*at]};
    }
    if (found.empty()) {
      fail("it has no view {}, only {}", shown(pick), listed(container.names_but({})));
    }
    chosen.insert(chosen.end(), found.begin(), found.end());
  }
  return chosen;
}

/// The model's views, if each has a member of its name.
Members members_for(const Container& container, const Model& model) {
  Members chosen;
  for (const ViewModel& view : model.views) {
    const Members found = container.find(view.name);
    if (found.size() != 1) {
      return {};
    }
    chosen.push_back(found.front());
  }
  return chosen;
}

/// The table whose heading starts a choice of columns, if there is just one.
Members table_named_in(const Container& container, const std::string& selector) {
  const std::vector<std::size_t> parts =
      container.parts_with(selector.substr(0, selector.find(',')));
  Members found;
  for (const Member& member : container.members) {
    if (member.matrix.absent() && parts == std::vector{member.part}) {
      found.push_back(&member);
    }
  }
  return found;
}

}  // namespace

DataFiles::DataFiles(const std::vector<std::string>& specs, const LoadOptions& options,
                     const Model* model)
    : specs_(specs), options_(options), model_(model) {}

DataFile& DataFiles::open(const std::string& path) {
  for (DataFile& file : files_) {
    if (same_file(file.path, path)) {
      return file;
    }
  }
  return files_.emplace_back(
      archive::within(path, [&] { return read_data_file(path, options_.encoding); }));
}

DataFile& DataFiles::open(const Container& container, std::size_t part) {
  const DataFile& unopened = container.parts[part];
  for (DataFile& file : files_) {
    if (file.path == unopened.path) {
      return file;
    }
  }
  return files_.emplace_back(unopened);
}

std::vector<std::string> DataFiles::selectors_of(const std::string& path) const {
  std::vector<std::string> mentions = specs_;
  mentions.insert(mentions.end(), {options_.labels, options_.groups, options_.splits});
  mentions.insert(mentions.end(), options_.covariates.begin(), options_.covariates.end());
  std::vector<std::string> selectors = options_.views;
  for (const std::string& mention : mentions) {
    const Spec spec = parse_spec(mention);
    if (same_file(spec.path, path) && (options_.views.empty() || !spec.selector.empty())) {
      selectors.push_back(spec.selector);
    }
  }
  if (model_ != nullptr && std::count(selectors.begin(), selectors.end(), "") > 0) {
    for (const ViewModel& view : model_->views) {
      selectors.push_back(view.name);
    }
  }
  return selectors;
}

const Container& DataFiles::open_container(const std::string& path) {
  for (const Container& container : containers_) {
    if (same_file(container.path, path)) {
      return container;
    }
  }
  const ReadRequest request{
      .path = path,
      .most_bytes = std::min(archive::most_unpacked(size_on_disk(path)), memory_limit()),
      .selectors = selectors_of(path)};
  return containers_.emplace_back(archive::within(path, [&] {
    return container_from(path, options_.converter != nullptr ? options_.converter->read(request)
                                                              : read_by_package(request));
  }));
}

Members DataFiles::choose(const Container& container, std::string& selector) const {
  Members chosen = container.take_named(selector);
  if (chosen.empty() && container.members.size() > 1) {
    chosen = selector.empty() ? picked_members(container, options_.views)
                              : table_named_in(container, selector);
  }
  if (chosen.empty() && selector.empty() && model_ != nullptr) {
    chosen = members_for(container, *model_);
  }
  if (chosen.empty()) {
    chosen = default_members(container);
  }
  if (chosen.empty() || (chosen.size() > 1 && !selector.empty())) {
    const std::vector<std::string> names = container.names_but({});
    fail("it holds {}; name the one to read, as FILE:NAME[:COLUMNS], or the views, as in {}",
         listed(names), spell(options_.spelling, "views", names.empty() ? "NAME" : names.front()));
  }
  return chosen;
}

std::vector<Source> DataFiles::open_views(const Spec& spec, bool alone) {
  const std::string stem = stem_of(spec.path);
  if (!is_read_by_package(spec.path)) {
    return {{.file = &open(spec.path), .selector = spec.selector, .name = stem}};
  }
  const Container& container = open_container(spec.path);
  if (container.members.empty()) {
    return {{.file = &open(container, 0), .selector = spec.selector, .name = stem}};
  }
  std::string selector = spec.selector;
  const Members chosen = archive::within(spec.path, [&] { return choose(container, selector); });
  const bool by_file = !alone && chosen.size() == 1 && selector == spec.selector;
  std::vector<Source> sources;
  for (const Member* member : chosen) {
    used_.push_back(member);
    sources.push_back(
        {.file = &open(container, member->part),
         .selector = selector,
         .member = member,
         .name = by_file || member->name.empty() ? stem : view_name_in(container, *member)});
  }
  return sources;
}

Source DataFiles::open_annotation(const Spec& spec) {
  Source source{.selector = spec.selector};
  if (!is_read_by_package(spec.path)) {
    source.file = &open(spec.path);
    return source;
  }
  const Container& container = open_container(spec.path);
  const Members named = container.take_named(source.selector);
  std::vector<std::size_t> parts;
  for (const Member* member : named) {
    parts.push_back(member->part);
  }
  if (parts.empty()) {
    parts = container.parts_with(source.selector.substr(0, source.selector.find(',')));
  }
  if (parts.size() != 1 && container.parts.size() > 1) {
    fail("{} holds {}; name one, as FILE:NAME[:COLUMN]", spec.path,
         listed(container.names_but({})));
  }
  source.file = &open(container, parts.empty() ? 0 : parts.front());
  return source;
}

DataFile* DataFiles::open_part_with(const std::string& heading) {
  for (const Container& container : containers_) {
    const std::vector<std::size_t> parts = container.parts_with(heading);
    std::vector<std::string> paths;
    paths.reserve(parts.size());
    for (const std::size_t part : parts) {
      paths.push_back(container.parts[part].path);
    }
    if (parts.size() > 1) {
      fail("{} could be in any of {}; name one of them", shown(heading), listed(paths));
    }
    if (parts.size() == 1) {
      return &open(container, parts.front());
    }
  }
  return nullptr;
}

std::vector<std::string> DataFiles::notes() const {
  std::vector<std::string> lines;
  for (const Container& container : containers_) {
    Members in_use = used_;
    for (const Member& member : container.members) {
      const auto is_its_part = [&](const DataFile& file) {
        return file.path == container.parts[member.part].path;
      };
      if (member.matrix.absent() && std::any_of(files_.begin(), files_.end(), is_its_part)) {
        in_use.push_back(&member);
      }
    }
    if (const std::vector<std::string> names = container.names_but(in_use); !names.empty()) {
      lines.push_back(
          fmt::format("{}: ignored {}; FILE:NAME makes one a view", container.path, listed(names)));
    }
  }
  return lines;
}

}  // namespace viewfold::io
