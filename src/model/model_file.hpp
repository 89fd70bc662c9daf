#pragma once

#include <string_view>

#include "viewfold/model.hpp"

namespace viewfold::archive {

/// The array of a model file that describes the rest. No data file has a use for the name.
inline constexpr std::string_view kModelMember = "viewfold_model";

/// Throws InputError unless the parts fit together, so that transform and predict can trust them.
void check_model(const Model& model);

}  // namespace viewfold::archive
