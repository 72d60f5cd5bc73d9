#' The difference between two results
#'
#' Says whether one model leans on a feature more than another does. Two results
#' on the same rows err together, so the error of their difference comes from each
#' row's influence on both, as a receiver and as a donor. It allows for weights,
#' clusters and folds as the results' own errors do, and is `NA` where theirs is.
#'
#' Make both results with `keep_rows = TRUE`, on the same rows in the same order,
#' with the same outcome, weights, clusters and folds. Give both the same
#' `random_state`: it draws the folds, and shared permutations narrow the interval.
#'
#' Only the features and losses that both results have are compared. To include a
#' feature that one model does not use, name it in `features_groups` for both.
#'
#' @param a,b Each a [pfi_result], on one scale.
#' @return A [comparison][compare_importance()] with a row for each feature and loss.
#'   Its `importance` is that in `a` minus that in `b`, with a `std_error` and the
#'   95% interval from `conf_low` to `conf_high`. `plot()` and `tidy()` work on it.
#' @examples
#' train <- quakes[1:500, ]
#' score <- function(model) {
#'   pfi_importance(model, quakes[-(1:500), ], keep_rows = TRUE, random_state = 1)
#' }
#' straight <- score(lm(mag ~ stations + depth, train))
#' curved <- score(lm(mag ~ log(stations) + depth, train))
#' importance_difference(curved, straight)
#' @export
importance_difference <- function(a, b) {
  infos <- list(a = paired_info(a, "a"), b = paired_info(b, "b"))
  check_same_rows(infos$a, infos$b)
  matched <- match_estimates(a, b)
  a <- a[!is.na(matched), ]
  b <- b[matched[!is.na(matched)], ]
  between <- function(name) detail(a, name) - detail(b, name)
  estimates <- influence_spreads(between("influence"), infos$a$rows[["cluster"]])
  estimates$importance <- a$importance - b$importance
  if (infos$a$refits) {
    estimates$std_error <- pmax(
      refitted_error(estimates$std_error),
      error_between_folds(between("by_fold"), infos$a$folds)
    )
    estimates$skewness[] <- 0
  }
  estimates$std_error[is.na(a$std_error) | is.na(b$std_error)] <- NA
  # A difference has either sign, so even over refits its interval is not that of a square.
  info <- list(df = infos$a$df, fitted_share = max(0, infos$a$fitted_share, infos$b$fitted_share))
  known <- vctrs::data_frame(estimate_keys(a), importance = estimates$importance)
  new_comparison(
    vctrs::data_frame(
      method = "a - b",
      known,
      !!!interval_columns(estimates, info),
      scale = paste("difference in", scale_labels[[infos$a$scale]])
    ),
    interval_details(
      "a - b",
      vctrs::data_frame(known, !!!estimates[c("skewness", "kurtosis")]),
      info
    )
  )
}

paired_info <- function(result, arg) {
  info <- result_info(result, arg)
  if (is.null(info$influence)) {
    stop_pfi(
      "detail",
      "{.arg {arg}} does not hold its rows' influence.",
      i = "Make it with {.code keep_rows = TRUE}, which needs a loss with a value for each row."
    )
  }
  if (is.null(result[["std_error"]])) {
    stop_pfi("argument", "{.arg {arg}} must keep its {.field std_error} column.")
  }
  info
}

# `a` and `b` are the results' infos.
check_same_rows <- function(a, b) {
  if (a$scale != b$scale) {
    stop_pfi(
      "argument",
      "{.arg a} and {.arg b} must be on one scale, not the {scale_labels[[a$scale]]} and the
       {scale_labels[[b$scale]]}."
    )
  }
  agree <- function(part) isTRUE(all.equal(part(a), part(b), check.attributes = FALSE))
  refuse <- function(what, hint = NULL) {
    stop_pfi(
      "rows",
      "{.arg a} and {.arg b} must be on the same rows, but their {what} differ.",
      i = hint
    )
  }
  if (!agree(function(info) lapply(info$folds, `[[`, "test"))) {
    refuse("folds", "Give both the same {.arg cv} and {.arg random_state}.")
  }
  if (a$n_given != b$n_given || !identical(as.integer(a$rows$row), as.integer(b$rows$row))) {
    refuse(
      "scored rows",
      "{.arg a} has {a$n_rows} of {a$n_given} rows, and {.arg b} has {b$n_rows} of {b$n_given}."
    )
  }
  if (!agree(relative_weights)) {
    refuse("weights")
  }
  if (!identical(a$rows[["cluster"]], b$rows[["cluster"]])) {
    refuse("clusters")
  }
  # Two sets of rows may be of one size. Pooled folds keep no numeric outcome, but the loss of the
  # best constant depends on nothing else.
  shared <- intersect(loss_labels(a$losses), loss_labels(b$losses))
  outcome <- function(info) {
    list(
      group_codes(info$rows[["class"]]),
      info$rows[["outcome"]],
      if (info$refits) info$losses$constant[match(shared, loss_labels(info$losses))]
    )
  }
  if (!agree(outcome)) {
    refuse("outcomes", "They need the same order, and the same scale.")
  }
}

relative_weights <- function(info) {
  weights <- info$rows[["weight"]] %||% rep(1, nrow(info$rows))
  weights / mean(weights)
}

estimate_keys <- function(result) {
  vctrs::new_data_frame(.subset(result, intersect(key_columns, names(result))))
}

# The row of `b` with the feature and loss of each row of `a`, or NA.
match_estimates <- function(a, b) {
  keys <- function(result) quick_frame(feature = result$feature, loss = loss_labels(result))
  matched <- vctrs::vec_match(keys(a), keys(b))
  if (all(is.na(matched))) {
    stop_pfi("argument", "{.arg a} and {.arg b} must share a feature and its loss.")
  }
  unshared <- function(one, other) c(setdiff(one, other), setdiff(other, one))
  lone <- c(unshared(a$feature, b$feature), unshared(loss_labels(a), loss_labels(b)))
  if (length(lone) > 0) {
    inform_pfi("unshared", "Left out {.field {lone}}, which only one of the results has.")
  }
  matched
}

# Nadeau and Bengio's error for each column of `by_fold`.
error_between_folds <- function(by_fold, folds) {
  sqrt(apply(by_fold, 2, stats::var) * (1 / length(folds) + fold_overlap(folds)))
}
