//! Clusters, significance tests, importance and portfolios.
