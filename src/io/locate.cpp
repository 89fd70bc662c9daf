// Where the labels, groups and splits are.
#include <algorithm>

#include "io/loading.hpp"
#include "io/wording.hpp"

namespace viewfold::io {
namespace {

/// A cell of labels holds a copy per view.
const Variable* one_variable(const VariableList& found) {
  for (const Variable* other : found) {
    if (other != found.front() && !same_contents(*found.front(), *other)) {
      fail("{} differ; name one of them", describe(found));
    }
  }
  return found.front();
}

/// In a file that holds a view.
std::optional<Annotation> look_in(const DataFile& file, const std::string& name, bool one_column) {
  if (file.table) {
    const Table& table = *file.table;
    if (const auto col = find_column(name, table.width(), table.names())) {
      return Annotation{.file = &file, .columns = {*col}};
    }
    if (!one_column && table.has_header() && name.ends_with('*')) {
      return Annotation{.file = &file,
                        .columns = select_columns(name, table.width(), table.names())};
    }
  } else if (const VariableList found = find_variables(file.variables, name); !found.empty()) {
    return Annotation{.file = &file, .variable = one_variable(found)};
  }
  return std::nullopt;
}

VariableList variables_of(const DataFile& file) {
  VariableList list;
  for (const Variable& variable : file.variables) {
    list.push_back(&variable);
  }
  return list;
}

const Variable* only_variable(const DataFile& file, bool splits) {
  VariableList found = variables_of(file);
  if (found.size() > 1) {
    std::erase_if(found, [&](const Variable* variable) {
      return !(splits ? means_splits : means_labels)(variable->base_name());
    });
  }
  if (found.empty()) {
    fail("it holds {}; choose one with FILE:NAME", describe(variables_of(file)));
  }
  return one_variable(found);
}

Annotation in_named_file(const DataFile& file, const std::string& selector, bool splits) {
  if (file.table) {
    if (selector.empty()) {
      fail("it holds a view too; name the column, as FILE:COLUMN");
    }
    return {.file = &file,
            .columns = select_columns(selector, file.table->width(), file.table->names())};
  }
  if (file.format == FileFormat::table) {
    return {.file = &file, .selector = selector};
  }
  if (selector.empty()) {
    return {.file = &file, .variable = only_variable(file, splits)};
  }
  const auto found = look_in(file, selector, !splits);
  if (!found) {
    fail("it has no array {}, only {}", shown(selector), describe(variables_of(file)));
  }
  return *found;
}

/// Text columns first, since labels are likeliest there.
std::vector<std::string> names_on_offer(const Loading& loading) {
  std::vector<std::string> texts;
  std::vector<std::string> others;
  for (const DataFile* file : loading.view_files) {
    for (Index col = 0; file->table && col < std::ssize(file->table->names()); ++col) {
      (file->table->columns()[col].numeric() ? others : texts).push_back(file->table->names()[col]);
    }
    for (const Variable& variable : file->variables) {
      (variable.is_matrix() ? others : texts).push_back(variable.describe());
    }
  }
  texts.insert(texts.end(), others.begin(), others.end());
  return texts;
}

/// A table without a view that has such a column: the labels' file, or another part of a container.
const DataFile* sheet_with(Loading& loading, const std::string& name) {
  for (const DataFile& file : loading.files.all()) {
    if (file.format == FileFormat::table && !file.table && !parse_position(name) &&
        name != "last") {
      const Table table =
          archive::within(file.path, [&] { return file.parse(false, loading.options); });
      const std::vector<Field>& first = table.head().rows.front().fields;
      if (std::any_of(first.begin(), first.end(), [&](Field cell) { return cell.text == name; })) {
        return &file;
      }
    }
  }
  return loading.files.open_part_with(name);
}

bool is_on_offer(Loading& loading, const std::string& name) {
  return std::any_of(
             loading.view_files.begin(), loading.view_files.end(),
             [&](const DataFile* file) { return look_in(*file, name, false).has_value(); }) ||
         sheet_with(loading, name) != nullptr;
}

VariableList unused_variables(const Loading& loading, const DataFile& file) {
  std::set<const Variable*> used = loading.claimed_variables();
  for (const PendingView& input : loading.pending) {
    used.insert(input.variable);
    used.insert(input.rows.file == &file ? find_sample_names(file.variables, input.rows.count)
                                         : nullptr);
  }
  if (const FileRows* rows = loading.rows_of(&file); rows != nullptr && rows->key) {
    used.insert(rows->identifiers[*rows->key].variable);
  }
  VariableList unused = variables_of(file);
  std::erase_if(unused, [&](const Variable* variable) { return used.contains(variable); });
  return unused;
}

void find_in_file(Loading& loading, const DataFile& file, Index samples) {
  if (loading.options.splits.empty()) {
    if (const Variable* splits = find_splits(unused_variables(loading, file), samples)) {
      loading.splits.push_back({.file = &file, .variable = splits});
    }
  }
  if (!loading.options.labels.empty()) {
    return;
  }
  VariableList found;
  try {
    found = label_candidates(unused_variables(loading, file), samples);
  } catch (const InputError& error) {
    fail("{}; mend that, or pass {}", error.what(), loading.spell("labels", "none"));
  }
  if (found.size() > 1) {
    fail("the labels could be {}; choose with {}, or pass {}", describe(found),
         loading.spell("labels", found.front()->name), loading.spell("labels", "none"));
  }
  if (!found.empty()) {
    loading.labels.push_back({.file = &file, .variable = found.front()});
  }
}

}  // namespace

std::vector<Annotation> locate(Loading& loading, std::string_view option,
                               const std::string& value) {
  if (value.empty() || value == "none") {
    return {};
  }
  std::vector<Annotation> found;
  for (const DataFile* file : loading.view_files) {
    if (const auto place = archive::within(
            file->path, [&] { return look_in(*file, value, option != "splits"); })) {
      found.push_back(*place);
    }
  }
  if (!found.empty()) {
    return found;
  }
  const Spec spec = parse_spec(value);
  if (!spec.exists) {
    if (const DataFile* sheet = sheet_with(loading, value)) {
      return {{.file = sheet, .selector = value}};
    }
    const std::vector<std::string> names = names_on_offer(loading);
    fail("{}: there is no such file, and the data has no such column or variable{}",
         loading.spell(option, value), names.empty() ? "" : "; it has " + listed(names));
  }
  const Source source = loading.files.open_annotation(spec);
  return {archive::within(source.file->path, [&] {
    return in_named_file(*source.file, source.selector, option == "splits");
  })};
}

std::vector<Annotation> locate_covariates(Loading& loading) {
  std::vector<Annotation> found;
  for (const std::string& value : loading.options.covariates) {
    // A name may hold a comma, and a file's columns are chosen together.
    const bool whole = parse_spec(value).exists || is_on_offer(loading, value);
    for (Fields items(value, whole ? kNoDelimiter : ','); !items.done();) {
      const std::vector<Annotation> places =
          locate(loading, "covariates", std::string(items.next().text));
      found.insert(found.end(), places.begin(), places.end());
    }
  }
  if (loading.model == nullptr || loading.model->views.empty() || !found.empty()) {
    return found;
  }
  for (const CovariateCoding& coding : loading.model->views.front().preprocessor.covariates) {
    if (!parse_position(coding.name) && is_on_offer(loading, coding.name)) {
      const std::vector<Annotation> places = locate(loading, "covariates", coding.name);
      found.insert(found.end(), places.begin(), places.end());
    }
  }
  return found;
}

void find_annotations(Loading& loading) {
  for (const DataFile* file : loading.view_files) {
    const auto input =
        std::find_if(loading.pending.begin(), loading.pending.end(),
                     [&](const PendingView& other) { return other.rows.file == file; });
    if (loading.model == nullptr) {
      archive::within(file->path, [&] { find_in_file(loading, *file, input->rows.count); });
    }
  }
}

void note_unused_variables(Loading& loading) {
  for (const DataFile* file : loading.view_files) {
    if (const VariableList unused = unused_variables(loading, *file); !unused.empty()) {
      loading.notes.push_back(fmt::format("{}: ignored {}", file->path, describe(unused)));
    }
  }
}

}  // namespace viewfold::io
