#pragma once

#include "viewfold/cluster.hpp"

namespace viewfold {

// Each fills in `labels`, and `objective` if it has one. The views have been checked and named.
Clusters consensus_clusters(const Views& views, Index clusters, const ClusterOptions& options);
Clusters uomvsc_clusters(const Views& views, Index clusters, const UomvscOptions& options);
Clusters e2omvc_clusters(const Views& views, Index clusters, const E2omvcOptions& options);

/// From the gaps in the spectrum of the default clusterer's graphs.
Index suggested_clusters(const Views& views, const ClusterOptions& options);

}  // namespace viewfold
