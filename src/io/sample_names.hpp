#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/loading.hpp"

namespace viewfold::io {

/// As R's make.names rewrites a heading: TCGA-A1 becomes TCGA.A1, and 12b becomes X12b.
std::string as_r_name(std::string_view name);

/// Gives the names that R rewrote the spelling that another file has, where that is clear.
void restore_r_names(Loading& loading, const std::vector<Rows*>& named);

}  // namespace viewfold::io
