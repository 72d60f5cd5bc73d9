#' Compare results
#'
#' `compare_importance()` stacks the results of several models or methods, for
#' [plot()][plot.pfi_result] and `tidy()`. Read each importance beside its model's
#' `baseline`: a model that predicts badly has less to lose.
#'
#' Overlapping intervals do not show that two importances are alike, since results
#' on the same rows err together. [importance_difference()] allows for that.
#'
#' @param ... For `compare_importance()`, results, or one list of them. Their names
#'   label them; the default is the method's. For `tidy()`, not used.
#' @param x A comparison, or some of its rows.
#' @param conf.level The level of the intervals.
#' @return `compare_importance()` returns a data frame of class `pfi_comparison`:
#'   the columns of a [pfi_result], with the label in `method`, the `baseline` loss
#'   and the `scale`. `tidy()` gives it broom's column names.
#' @examples
#' models <- list(
#'   small = lm(Fertility ~ Education + Catholic, swiss),
#'   full = lm(Fertility ~ ., swiss)
#' )
#' both <- compare_importance(lapply(models, pfi_importance, swiss, random_state = 1))
#' plot(both)
#' tidy(both)
#' @export
compare_importance <- function(...) {
  results <- list(...)
  if (length(results) == 1 && rlang::is_bare_list(results[[1]])) {
    results <- results[[1]]
  }
  if (length(results) == 0) {
    stop_pfi("argument", "Give at least one result of {.fn importance}.")
  }
  infos <- lapply(results, result_info, "...", intact = FALSE)
  names <- rlang::names2(results)
  names <- number_repeats(ifelse(nzchar(names), names, vapply(infos, `[[`, "", "method")))
  rows <- Map(compared_rows, unname(results), infos, names)
  details <- Map(compared_details, unname(results), infos, names)
  new_comparison(vctrs::vec_rbind(!!!rows), vctrs::vec_rbind(!!!details))
}

# The `rows` are what the user sees. The `details` hold, for each of them as it was made, what an
# interval at another level needs: see `interval_details()`.
new_comparison <- function(rows, details) {
  vctrs::new_data_frame(rows, details = details, class = "pfi_comparison")
}

number_repeats <- function(names) {
  turn <- stats::ave(seq_along(names), names, FUN = seq_along)
  make.unique(ifelse(vctrs::vec_duplicate_detect(names), paste(names, turn), names), sep = " ")
}

compared_rows <- function(result, info, name) {
  rows <- as.data.frame(result)
  own <- list(
    baseline = if (!is.null(rows[["loss"]])) {
      info$losses$baseline[match(loss_labels(rows), loss_labels(info$losses))]
    },
    scale = scale_labels[[info$scale]]
  )
  vctrs::data_frame(method = name, rows[setdiff(names(rows), c("method", names(own)))], !!!own)
}

# NULL for a result whose rows were changed.
compared_details <- function(result, info, name) {
  positions <- result_positions(result)
  if (!is.null(positions)) {
    estimates <- vctrs::data_frame(
      vctrs::vec_slice(info$index, positions),
      !!!lapply(info$shape, `[`, positions),
      statistic = test_statistics(result)
    )
    interval_details(name, estimates, info)
  }
}

# `estimates` holds the keys and the `importance` to know a row by, and its interval's shape.
interval_details <- function(name, estimates, info) {
  estimates$skewness <- estimates[["skewness"]] %||% rep(0, nrow(estimates))
  estimates$kurtosis <- estimates[["kurtosis"]] %||% rep(1, nrow(estimates))
  vctrs::data_frame(
    method = name,
    estimates,
    df = info$df,
    refits = isTRUE(info$refits),
    fitted_share = info$fitted_share %||% 0
  )
}

#' @rdname compare_importance
#' @export
tidy.pfi_comparison <- function(x, conf.level = 0.95, ...) {
  check_between(conf.level, "conf.level")
  details <- comparison_details(x)
  details$std_error <- x$std_error
  reach <- matrix(NA_real_, nrow(x), 2)
  for (rows in split(seq_len(nrow(x)), details$method)) {
    reach[rows, ] <- interval_reach(details[rows, ], details[rows[1], ], conf.level)
  }
  tidy_columns(x, x$importance + reach * x$std_error, details[["statistic"]])
}

# The details of each present row of the comparison `x`.
comparison_details <- function(x) {
  details <- attr(x, "details")
  keys <- intersect(c("method", key_columns, "importance"), names(details))
  positions <- if (length(keys) > 0 && all(c(keys, "std_error") %in% names(x))) {
    try_quietly(vctrs::vec_match(vctrs::new_data_frame(.subset(x, keys)), details[keys]))
  }
  if (is.null(positions) || anyNA(positions)) {
    stop_pfi(
      "argument",
      "{.arg x} must keep its labels, {.field importance} and {.field std_error} as they were."
    )
  }
  details[positions, ]
}

#' @export
`[.pfi_comparison` <- function(x, ...) {
  subset <- NextMethod()
  if (is.data.frame(subset)) {
    attr(subset, "details") <- attr(x, "details")
  }
  subset
}

#' @export
as.data.frame.pfi_comparison <- function(x, ...) {
  as.data.frame(vctrs::new_data_frame(frame_columns(x), nrow(x)), ...)
}
