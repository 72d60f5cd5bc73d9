#' Dependence among features
#'
#' Permuting a feature that depends on others makes rows that the model never saw,
#' and spreads one signal over several features. `feature_dependence()` shows
#' where that happens. `cluster_features()` gives groups to permute together.
#'
#' `feature_dependence()` predicts each feature from all others, as the default
#' sampler of [CFI()] does. `cluster_features()` measures each pair by the root of
#' the larger share of one that the other explains, which is the absolute
#' correlation for a straight line and Cramer's V for two factors, and clusters by
#' average linkage. It sees curves but not interactions.
#'
#' @param X A data frame or a matrix of features, without the outcome.
#' @param threshold The mean association, between 0 and 1, above which groups join.
#' @inheritParams PFI
#' @param ... Nothing: later arguments go by name.
#' @return `feature_dependence()` returns a data frame of each `feature` and its
#'   `r_squared`, adjusted to what new rows would give. `cluster_features()` returns
#'   a named list for `features_groups` that holds every column once.
#' @examples
#' feature_dependence(mtcars[-1])
#' groups <- cluster_features(mtcars[-1])
#' pfi_importance(lm(mpg ~ ., mtcars), mtcars, features_groups = groups)
#' @export
feature_dependence <- function(X, ..., n_jobs = NULL) {
  check_no_dots(...)
  data <- own_design(X, n_jobs)
  groups <- as.list(seq_len(ncol(X)))
  regressions <- from_core(core_fit_regressions(data, groups, core_control(n_jobs)))$regressions
  data.frame(feature = column_names(X), r_squared = vapply(regressions, `[[`, 1, "explained"))
}

#' @rdname feature_dependence
#' @export
cluster_features <- function(X, threshold = 0.7, ..., n_jobs = NULL) {
  check_no_dots(...)
  check_between(threshold, "threshold")
  data <- own_design(X, n_jobs)
  terms <- sum(pmax(1, data$categories))
  if (terms > limits$paired_terms) {
    stop_pfi(
      "limit",
      "{.arg X} must have at most {big_number(limits$paired_terms)} numeric columns and categories
       in all, not {big_number(terms)}."
    )
  }
  data$pairs <- TRUE
  clusters <- 1
  if (ncol(X) > 1) {
    associations <- matrix(from_core(core_associations(data, core_control(n_jobs))), ncol(X))
    clusters <- stats::cutree(
      stats::hclust(stats::as.dist(1 - associations), "average"),
      h = 1 - threshold
    )
  }
  groups <- unname(split(column_names(X), clusters))
  stats::setNames(groups, make.unique(vapply(groups, group_label, "")))
}

group_label <- function(names) {
  if (length(names) > 3) {
    names <- c(names[1:2], paste(length(names) - 2, "more"))
  }
  paste(names, collapse = " + ")
}

own_design <- function(X, n_jobs) {
  check_data(X)
  check_settings(list(n_jobs = n_jobs))
  check_unique_columns(column_names(X), seq_len(ncol(X)))
  columns <- lapply(frame_columns(plain_frame(X)), unlabel)
  core_design(columns, describe_columns(columns))
}
