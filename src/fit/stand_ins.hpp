#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <tuple>

#include "training/training_set.hpp"
#include "viewfold/dataset.hpp"

// Cheap forms of very wide views, for work that fits again and again without some rows.
//
// One Gram product gives a view's rows in an orthonormal basis. Most methods see only distances and
// inner products, so on any of those rows they give the same model as on the view itself, and what
// the other rows hold has no part in it. Scaling column by column breaks that.
namespace viewfold {

/// The stand-ins for one data set, each made on first use. Small data has none, and only then may
/// several threads use this.
class StandIns {
 public:
  explicit StandIns(const Dataset& data) : data_(data) {}

  [[nodiscard]] const Dataset& data() const { return data_; }

  /// With very wide views as coordinates, where the method cannot tell the difference.
  const Dataset& to_fit(std::string_view method_name, const Settings& given);

  /// `column_sample` of the data.
  const Dataset& to_choose();

 private:
  const View& coordinates(std::size_t m, Step step, Scale scale);

  const Dataset& data_;
  std::map<std::tuple<std::size_t, Step, Scale>, View> views_;  // absent where there is none
  std::map<std::vector<const View*>, Dataset> data_sets_;
  std::optional<Dataset> sample_;
};

/// With a few thousand columns of each huge view: enough to tell which preprocessing suits it.
Dataset column_sample(Dataset data);

/// `data` with very wide views as the coordinates that `rows` has of them, for the refits that
/// calibrate a head. Nothing if there are none, or the method would tell the difference.
std::optional<Dataset> on_coordinates(const Dataset& data, TrainingSet& rows,
                                      std::string_view method);

}  // namespace viewfold
