#include "fit/registry.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/fail.hpp"
#include "viewfold/methods/dclmp.hpp"
#include "viewfold/methods/gfa.hpp"
#include "viewfold/methods/mfedch.hpp"
#include "viewfold/methods/multikernel.hpp"
#include "viewfold/methods/related.hpp"
#include "viewfold/methods/sparse.hpp"
#include "viewfold/methods/supervised.hpp"
#include "viewfold/methods/unsupervised.hpp"
#include "viewfold/methods/yardsticks.hpp"

namespace viewfold {
namespace {

const std::vector<Method>& registry() {
  // clang-format off
  static const std::vector<Method> all{
      MfedchOptions::method(),
      DclmpOptions::method(),
      CdclmpOptions::method(),
      CcaOptions::method(),
      PlsOptions::method(),
      GfaOptions::method(),
      KernelCcaOptions::method(),
      LpccaOptions::method(),
      AlpccaOptions::method(),
      GdmccaOptions::method(),
      SlcrOptions::method(),
      KmsaOptions::method(),
      FractionalCcaOptions::method(),
      CoLppOptions::method(),
      MseOptions::method(),
      MrpeOptions::method(),
      CmsreOptions::method(),
      DccaOptions::method(),
      LdccaOptions::method(),
      MpeccaOptions::method(),
      CeccaOptions::method(),
      DcaOptions::method(),
      CdcaOptions::method(),
      GmldaOptions::method(),
      MvdaOptions::method(),
      GccaOptions::method(),
      FractionalGccaOptions::method(),
      FractionalDccaOptions::method(),
      MuldaOptions::method(),
      GmmlOptions::method(),
      SparseCcaOptions::method(),
      SparseDaOptions::method(),
      MultiKernelOptions::method(),
      RawOptions::method(),
      PcaOptions::method(),
      LdaOptions::method(),
  };
  // clang-format on
  return all;
}

template <class Named>
std::string names_of(const std::vector<Named>& items) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const Named& item : items) {
    names.push_back(item.name);
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace

const std::vector<MethodInfo>& methods() {
  static const std::vector<MethodInfo> infos = [] {
    std::vector<MethodInfo> all;
    for (const Method& method : registry()) {
      all.push_back(method.info);
    }
    return all;
  }();
  return infos;
}

const Method& find_method(std::string_view name) {
  for (const Method& method : registry()) {
    if (method.info.name == name) {
      return method;
    }
  }
  fail("there is no method '{}'; choose from {}", name, names_of(methods()));
}

const MethodInfo& method_info(std::string_view name) { return find_method(name).info; }

Settings resolve_settings(std::string_view method, const Settings& settings) {
  return resolve_options(method_info(method), settings);
}

Settings resolve_options(const MethodInfo& method, const Settings& settings) {
  const std::vector<OptionInfo>& options = method.options;
  Settings resolved;
  for (const OptionInfo& option : options) {
    const auto given = settings.find(option.name);
    resolved[option.name] =
        given == settings.end() ? option.default_value : option.checked(given->second);
  }
  for (const auto& [name, value] : settings) {
    if (!resolved.contains(name)) {
      fail("{} has no option '{}'; its options are {}", method.name, name, names_of(options));
    }
  }
  return resolved;
}

}  // namespace viewfold
