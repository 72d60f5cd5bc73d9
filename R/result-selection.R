#' Select features
#'
#' Each function returns which features to keep. Give one criterion at a time.
#' Thresholds are strict, and ties are broken by the order of the features.
#'
#' The last three need p-values, which [CFI()] and [LOCO()] give. [PFI()] runs no
#' test by default, because a model can lean on a feature that tells nothing new.
#'
#' @param result A [pfi_result] with one loss and one outcome.
#' @param k_best,k_lowest Keep this many: the most important, or the lowest p-values.
#' @param percentile Keep this percentage of the features, between 0 and 100.
#' @param threshold_max,threshold_min Keep the values below, or above, this number.
#'   `pvalue_selection()` keeps those below 0.05 if it gets no criterion.
#' @param fdr,fwer The false discovery rate, or the family-wise error rate, to hold.
#' @param fdr_control `"bhq"` (Benjamini-Hochberg), or `"bhy"` (Benjamini-Yekutieli),
#'   which holds under any dependence.
#' @param procedure `"bonferroni"` or `"holm"`.
#' @return A logical vector, named by feature.
#' @examples
#' learner <- function(X, y) lm(y ~ ., data.frame(X, y))
#' result <- cfi_importance(learner, quakes, "mag", random_state = 1)
#' importance_selection(result, k_best = 2)
#' fdr_selection(result, fdr = 0.2)
#' @export
importance_selection <- function(
  result,
  k_best = NULL,
  percentile = NULL,
  threshold_max = NULL,
  threshold_min = NULL
) {
  values <- selection_values(result, "importance")
  criteria <- list(
    k_best = k_best,
    percentile = percentile,
    threshold_max = threshold_max,
    threshold_min = threshold_min
  )
  select_by(values, rank(-values, ties.method = "first"), criteria)
}

#' @rdname importance_selection
#' @export
pvalue_selection <- function(
  result,
  k_lowest = NULL,
  percentile = NULL,
  threshold_max = NULL,
  threshold_min = NULL
) {
  values <- selection_values(result, "p_value")
  criteria <- list(
    k_lowest = k_lowest,
    percentile = percentile,
    threshold_max = threshold_max,
    threshold_min = threshold_min
  )
  if (is.null(unlist(criteria))) {
    criteria$threshold_max <- 0.05
  }
  select_by(values, rank(values, ties.method = "first"), criteria)
}

#' @rdname importance_selection
#' @export
fdr_selection <- function(result, fdr, fdr_control = "bhq") {
  check_between(fdr, "fdr")
  check_choice(fdr_control, "fdr_control", c("bhq", "bhy"))
  stats::p.adjust(selection_values(result, "p_value"), c(bhq = "BH", bhy = "BY")[[fdr_control]]) <=
    fdr
}

#' @rdname importance_selection
#' @export
fwer_selection <- function(result, fwer, procedure = "bonferroni") {
  check_between(fwer, "fwer")
  check_choice(procedure, "procedure", c("bonferroni", "holm"))
  stats::p.adjust(selection_values(result, "p_value"), procedure) <= fwer
}

# A result's `column`, named by feature.
selection_values <- function(result, column) {
  info <- result_info(result)
  if (is.null(result[[column]])) {
    stop_pfi(
      "no_test",
      "{.arg result} has no p-values, because no test was run.",
      i = "To test whether a feature matters given the others, use {.fn CFI}.",
      i = "To test whether this model leans on it, set {.arg statistical_test} in {.fn PFI}."
    )
  }
  losses <- unique(loss_labels(result))
  if (length(losses) > 1) {
    stop_pfi("argument", "{.arg result} must have one loss, not {.val {losses}}: subset it first.")
  }
  if (anyNA(result[[column]])) {
    stop_pfi(
      "no_test",
      "{.arg result} has no p-values: {no_test_reasons[[info$tested$no_test]]}",
      i = if (isTRUE(info$on_training)) "{held_out_advice}"
    )
  }
  stats::setNames(result[[column]], result$feature)
}

# `ranks` puts the best of `values` first, and `criteria` holds one value that is not NULL.
select_by <- function(values, ranks, criteria) {
  given <- Filter(Negate(is.null), criteria)
  if (length(given) != 1) {
    stop_pfi("argument", "Give one of {.or {.arg {names(criteria)}}}, not {length(given)}.")
  }
  name <- names(given)
  limit <- given[[1]]
  if (startsWith(name, "k_")) {
    check_count(limit, name)
  } else if (name == "percentile") {
    check_between(limit, name, 0, 100)
  } else if (!is_number(limit)) {
    stop_argument(name, "a number", limit)
  }
  switch(
    name,
    threshold_max = values < limit,
    threshold_min = values > limit,
    percentile = ranks <= ceiling((length(values) - 1) * limit / 100 - 1e-9),
    ranks <= limit
  )
}
