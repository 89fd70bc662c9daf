#include "linalg/factor.hpp"
#include "linalg/large.hpp"
#include "spectral/eigenproblem.hpp"
#include "viewfold/methods/related.hpp"

namespace viewfold {
namespace {

/// Each value to the power `order`. Those that are rounding beside the first become 0.
Vector powers_above(const Vector& values, double order, double least_share) {
  return (values.array() > least_share * values(0)).select(values.array().abs().pow(order), 0);
}

Matrix scatter_of_order(const Matrix& scatter, double order, double rows) {
  const Eigenpairs pairs = all_eigenpairs(scatter / rows);
  const Vector roots = powers_above(pairs.values, order / 2, 1e-12);
  return rows * outer_gram(pairs.vectors * roots.asDiagonal());
}

/// `rank` is the most that it can have.
Matrix cross_of_order(const Matrix& cross, double order, Index rank) {
  const Svd svd = leading_svd(cross, std::min({rank, cross.rows(), cross.cols()}));
  return product_nt(svd.left * powers_above(svd.values, order, 1e-9).asDiagonal(), svd.right);
}

template <FractionalForm Form>
Solution fit_fractional(TrainingSet& data, const FractionalOptions<Form>& options) {
  constexpr bool kByClass = Form == FractionalForm::dcca;
  const RowSpace& space =
      RowSpace::of(data, options.shrinkage, kByClass ? Cross::unused : Cross::used);
  const auto sums = [&](std::size_t m) {
    return space.class_sums().middleCols(space.columns(m).first, space.rank(m));
  };
  const auto cross = [&](std::size_t m, std::size_t v) {
    return cross_of_order(kByClass ? product_tn(sums(m), sums(v)) : space.gram(m, v),
                          options.between_order,
                          kByClass ? space.class_counts().size() - 1 : space.width());
  };
  const auto constraint = [&](std::size_t m) {
    return scatter_of_order(Form == FractionalForm::gcca ? space.within_class(m) : space.gram(m, m),
                            options.within_order, space.rows());
  };
  const Components paired = paired_components(space, options.n_components);
  return solve(
      space, {.cross = cross, .constraint = constraint, .shrinkage = options.shrinkage},
      kByClass ? class_components(space, options.n_components).within(paired.bound, paired.reason)
               : paired);
}

}  // namespace

template <FractionalForm Form>
void FractionalOptions<Form>::declare(OptionTable& table) {
  add_components(table, n_components,
                 Form == FractionalForm::dcca ? kClassComponentsHelp : kUsualComponentsHelp);
  add_shrinkage(table, shrinkage);
  table.add("within_order", within_order, "The power of the eigenvalues of each view's scatter.")
      .between(0, 1)
      .grid({0.0, 0.25, 0.5, 0.75, 1.0});
  table
      .add("between_order", between_order,
           "The power of the singular values of the scatter between two views.")
      .between(0, 1)
      .grid({0.25, 0.5, 0.75, 1.0});
}

template <FractionalForm Form>
Method FractionalOptions<Form>::method() {
  constexpr bool kSupervised = Form != FractionalForm::cca;
  const std::string plain = std::array{"CCA", "GCCA", "DCCA"}.at(static_cast<std::size_t>(Form));
  return make_method(
      fit_fractional<Form>,
      {.class_name = "Fractional" + plain,
       .summary = plain + " on fractional powers of its scatter matrices.",
       .needs_labels = kSupervised,
       .from_moments = true,
       .provenance = kSupervised ? Provenance::reconstructed : Provenance::published,
       .source = kSupervised ? "From the abstract of Ji et al., doi:10.1007/s11063-016-9524-z. The "
                               "shrinkage and the form for more than two views are ours."
                             : "Yuan, Sun and Ge 2014; the shrinkage and the form for more than "
                               "two views are ours"});
}

template struct FractionalOptions<FractionalForm::cca>;
template struct FractionalOptions<FractionalForm::gcca>;
template struct FractionalOptions<FractionalForm::dcca>;

}  // namespace viewfold
