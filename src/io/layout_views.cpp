#include <algorithm>
#include <cmath>
#include <map>

#include "io/layout.hpp"
#include "io/wording.hpp"

namespace viewfold::io {
namespace {

VariableList filtered(VariableList list, const auto& keep) {
  std::erase_if(list, [&](const Variable* variable) { return !keep(*variable); });
  return list;
}

VariableList all_of(const Variables& variables) {
  VariableList list;
  for (const Variable& variable : variables) {
    list.push_back(&variable);
  }
  return list;
}

bool any_matrix(const VariableList& list) {
  return std::any_of(list.begin(), list.end(),
                     [](const Variable* variable) { return variable->is_matrix(); });
}

auto with_side(Index side) {
  return [side](const Variable& variable) {
    return variable.numbers.rows() == side || variable.numbers.cols() == side;
  };
}

/// Every array that could be a view. Lists count inside a cell of matrices, as views of one column,
/// and for a model, as one sample each.
VariableList possible_views(const ViewSearch& search) {
  const VariableList numeric = filtered(all_of(search.variables), [&](const Variable& variable) {
    return !variable.numbers.absent() && !search.claimed.contains(&variable);
  });
  if (!any_matrix(numeric)) {
    return filtered(numeric, [&](const Variable& variable) {
      return (variable.length() > 1 || !variable.cell.empty() || numeric.size() == 1) &&
             (search.model != nullptr || numeric.size() == 1 || !is_annotation(variable));
    });
  }
  std::set<std::string_view> cells_of_matrices;
  for (const Variable* variable : numeric) {
    if (variable->is_matrix() && !variable->cell.empty()) {
      cells_of_matrices.insert(variable->cell);
    }
  }
  return filtered(numeric, [&](const Variable& variable) {
    return (variable.is_matrix() ||
            (variable.length() > 1 && cells_of_matrices.contains(variable.cell))) &&
           !is_annotation(variable);
  });
}

[[noreturn]] void refuse_ambiguous(const ViewSearch& search, const VariableList& candidates) {
  const Variable& first = *candidates.back();
  fail("it is not clear which arrays are the views: {}; choose them, as in {}",
       describe(candidates),
       spell(search.spelling, "views", first.cell.empty() ? first.name : first.cell));
}

bool mixes_train_and_test(const VariableList& list) {
  const auto any_named = [&](std::string_view word) {
    return std::any_of(list.begin(), list.end(), [&](const Variable* variable) {
      return lower_case(variable->name).find(word) != std::string::npos;
    });
  };
  return any_named("train") && any_named("test");
}

/// Matrices that are separate variables.
VariableList choose_loose(const ViewSearch& search, const VariableList& matrices) {
  if (matrices.size() == 1 || !any_matrix(matrices)) {
    return matrices;
  }
  std::map<Index, std::size_t> sharing;  // how many matrices have a side of each length
  for (const Variable* matrix : matrices) {
    ++sharing[matrix->numbers.rows()];
    sharing[matrix->numbers.cols()] += matrix->numbers.rows() != matrix->numbers.cols() ? 1 : 0;
  }
  std::set<Index> lengths = label_lengths(search.variables, false);
  std::erase_if(lengths, [&](Index length) { return !sharing.contains(length); });
  if (mixes_train_and_test(matrices)) {
    refuse_ambiguous(search, matrices);
  }
  for (const auto& [side, count] : sharing) {
    if (count == matrices.size() && (lengths.empty() || lengths.contains(side))) {
      return matrices;
    }
  }
  if (lengths.size() == 1) {
    // Small matrices beside the views, such as parameters or results, cannot be views cut short.
    const Index samples = *lengths.begin();
    const VariableList views = filtered(matrices, with_side(samples));
    const VariableList large = filtered(matrices, [&](const Variable& variable) {
      return 2 * std::max(variable.numbers.rows(), variable.numbers.cols()) >= samples;
    });
    if (views.size() > 1 && views == large) {
      return views;
    }
  }
  refuse_ambiguous(search, matrices);
}

void check_whole_cell(const ViewSearch& search, const std::string& cell) {
  for (const Variable& variable : search.variables) {
    if (variable.cell == cell && !variable.unusable.empty() && variable.unusable != "empty") {
      fail("{} cannot be a view", variable.describe());
    }
  }
}

bool same_numbers(const View& one, const View& other) {
  if (one.rows() != other.rows() || one.cols() != other.cols()) {
    return false;
  }
  for (Index row = 0; row < one.rows(); ++row) {
    const Matrix own = one.row_range(row, 1).to_dense();
    const Matrix theirs = other.row_range(row, 1).to_dense();
    if (!std::equal(own.data(), own.data() + own.size(), theirs.data(), [](double a, double b) {
          return a == b || (std::isnan(a) && std::isnan(b));
        })) {
      return false;
    }
  }
  return true;
}

/// Without the variables that a cell holds too, whichever way up.
VariableList without_copies(const VariableList& list) {
  return filtered(list, [&](const Variable& variable) {
    return !variable.cell.empty() || std::none_of(list.begin(), list.end(), [&](const auto* other) {
      const View& numbers = variable.numbers;
      return !other->cell.empty() && (same_numbers(numbers, other->numbers) ||
                                      (numbers.rows() == other->numbers.cols() &&
                                       same_numbers(numbers.transposed(), other->numbers)));
    });
  });
}

VariableList choose_unasked(const ViewSearch& search) {
  const VariableList possible = without_copies(possible_views(search));
  if (possible.empty()) {
    fail("it holds no matrix of numbers to use as a view, only {}",
         describe(all_of(search.variables)));
  }
  VariableList in_cells =
      filtered(possible, [](const Variable& variable) { return !variable.cell.empty(); });
  if (in_cells.empty()) {
    return choose_loose(search, possible);
  }
  // Beside the views, a cell of square matrices holds their graphs or kernels.
  std::set<std::string_view> oblong;
  for (const Variable* variable : in_cells) {
    if (variable->numbers.rows() != variable->numbers.cols()) {
      oblong.insert(variable->cell);
    }
  }
  if (oblong.size() == 1) {
    in_cells = filtered(in_cells,
                        [&](const Variable& variable) { return oblong.contains(variable.cell); });
  }
  const std::string& cell = in_cells.front()->cell;
  const auto rivals = filtered(possible, [&](const Variable& variable) {
    return variable.cell.empty() && variable.numbers.rows() != variable.numbers.cols();
  });
  if (in_cells.back()->cell != cell || (oblong.empty() && !rivals.empty()) || rivals.size() > 1) {
    refuse_ambiguous(search, possible);
  }
  check_whole_cell(search, cell);
  return in_cells;
}

/// The model's views, where the file holds them under their names. Names from places in a cell
/// count only if all are there, since a shorter cell may hold any of them.
VariableList choose_for_model(const ViewSearch& search) {
  VariableList found;
  for (const ViewModel& view : search.model->views) {
    const VariableList named = filtered(all_of(search.variables), [&](const Variable& variable) {
      return !variable.numbers.absent() && view_name_of(variable) == view.name;
    });
    if (named.size() != 1) {
      return {};
    }
    found.push_back(named.front());
  }
  return found;
}

VariableList choose_picked(const ViewSearch& search, const std::string& pick) {
  VariableList found = find_variables(search.variables, pick);
  if (!found.empty()) {
    return found;
  }
  const auto position = parse_position(pick.starts_with("view") ? pick.substr(4) : pick);
  if (!position) {
    fail("it has no array {}, only {}", shown(pick), describe(all_of(search.variables)));
  }
  found = choose_unasked(search);
  if (*position < 0 || *position >= std::ssize(found)) {
    fail("it has no view {}; from 1, its views are {}", pick, describe(found));
  }
  return {found[*position]};
}

}  // namespace

VariableList find_variables(const Variables& variables, std::string_view name) {
  VariableList found = filtered(all_of(variables), [&](const Variable& variable) {
    return !name.empty() && (variable.name == name || variable.cell == name);
  });
  if (!found.empty()) {
    return found;
  }
  found = filtered(all_of(variables), [&](const Variable& variable) {
    return !name.empty() && variable.base_name() == name;
  });
  if (found.size() > 1 &&
      (found.front()->cell.empty() || found.front()->cell != found.back()->cell)) {
    fail("{} could be any of {}", shown(name), describe(found));
  }
  return found;
}

std::string describe(const VariableList& variables) {
  std::vector<std::string> items;
  for (const Variable* variable : variables) {
    items.push_back(variable->describe());
  }
  return items.empty() ? "nothing" : listed(items);
}

std::string view_name_of(const Variable& variable) {
  return variable.cell.empty() ? variable.base_name()
                               : fmt::format("view{}", variable.position + 1);
}

VariableList choose_views(const ViewSearch& search, const std::vector<std::string>& picks) {
  VariableList chosen;
  for (const std::string& pick : picks) {
    for (const Variable* variable : choose_picked(search, pick)) {
      if (variable->numbers.absent()) {
        fail("{} cannot be a view", variable->describe());
      }
      if (std::find(chosen.begin(), chosen.end(), variable) != chosen.end()) {
        fail("{} is chosen as a view twice", variable->name);
      }
      chosen.push_back(variable);
    }
  }
  if (chosen.empty() && search.model != nullptr) {
    chosen = choose_for_model(search);
  }
  return chosen.empty() ? choose_unasked(search) : chosen;
}

}  // namespace viewfold::io
