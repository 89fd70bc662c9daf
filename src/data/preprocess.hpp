#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "data/scaled_view.hpp"
#include "viewfold/preprocessor.hpp"

namespace viewfold {

/// In the order of Step.
inline constexpr std::array<std::string_view, 6> kStepNames{"none", "sqrt",  "log",
                                                            "clr",  "tfidf", "sqrt_tfidf"};

/// Whether `text` is a step, a list of them, or a list of VIEW=STEP.
bool is_list_of_steps(std::string_view text);

/// That list as a step per view, or nothing if all are `none`.
std::vector<Step> steps_for(std::string_view text, const Views& views);

/// Whether the step has anything to learn from the training rows.
constexpr bool is_learned(Step step) { return step >= Step::clr; }

/// The step and what it learns, and the effects of the view's covariates: all but mean and scale.
Preprocessor learn_step(Step step, const View& view);

/// Per column, the rows that are not zero.
Vector nonzero_counts(const View& view);

/// step(view) less the covariates' effects: the view itself if there is nothing to do, and
/// otherwise a copy. Missing values stay NaN.
View after_step(const Preprocessor& preprocessor, const View& view);

/// That with the mean in place of each missing value.
View completed(const Preprocessor& preprocessor, const View& view);

/// Takes rows of z back to the view's units, but for clr and tf-idf. `given` has their covariates.
void undo_preprocessor(const Preprocessor& preprocessor, const View& given, Block rows);

/// The whole preprocessor, applied to any rows.
inline ScaledView preprocessed(const Preprocessor& preprocessor, const View& view) {
  return {completed(preprocessor, view), preprocessor.mean, preprocessor.scale};
}

}  // namespace viewfold
