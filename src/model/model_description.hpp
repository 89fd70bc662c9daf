#pragma once

#include <string>

#include "archive/npz.hpp"
#include "viewfold/model.hpp"

// The JSON in a model file, which holds all but the arrays.
namespace viewfold {

inline constexpr Index kModelFormat = 2;

std::string description_of(const Model& model);

/// Migrates an older format, and returns the file's.
Index read_description(const archive::NpzReader& file, Model& model);

}  // namespace viewfold
