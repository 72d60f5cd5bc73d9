#' Importance results
#'
#' A result is a data frame with one row for each feature or group, loss and
#' outcome, in the order asked for. It is a plain value that `saveRDS()` keeps
#' whole, and it survives subsetting and dplyr verbs. It prints ranked by importance,
#' unless you have rearranged it, and `head()` and `tail()` follow the printed order.
#'
#' | Column | Meaning |
#' |---|---|
#' | `feature`, `loss` | Names. With several outcomes there is also `output`. |
#' | `eval_time` | The time, for [survival_losses] that have a row for each; `NA` for others. |
#' | `importance` | How much worse the loss gets. |
#' | `ratio` | The loss afterwards over the baseline; `NA` for scores or a zero baseline. |
#' | `mc_error` | The standard error from the finite number of permutations; 0 when exact. |
#' | `std_error` | The sampling error over the evaluation rows; with folds, the training rows too. |
#' | `conf_low`, `conf_high` | The 95% interval, which allows for skew and heavy tails. |
#' | `p_value` | One-sided; present only when a test was asked for. |
#' | `ratio_low`, `ratio_high` | The 95% interval of `ratio`; not printed. |
#'
#' Errors and p-values are `NA` where they would not hold, as on a model's own
#' training rows. The printed result says why.
#'
#' @param result,x A result of [importance()].
#' @param n The most features to print for each loss: a count, or `Inf`.
#' @param ... Not used.
#' @return `baseline_loss()` returns the loss on the untouched data: a number, or
#'   a named vector if there are several losses, outcomes or times.
#' @seealso `vignette("reading-results")`, [plot.pfi_result()], [tidy.pfi_result()]
#' @examples
#' result <- pfi_importance(lm(mpg ~ wt + hp, mtcars), mtcars)
#' baseline_loss(result)
#' result[result$conf_low > 0, ]
#' @name pfi_result
NULL

key_columns <- c("feature", "loss", "output", "eval_time")

# The columns that are in the units of the importance.
scale_columns <- c("importance", "mc_error", "std_error", "conf_low", "conf_high")

# The data frame, from the `features`' names, their `estimates`, the run's `info` and what
# `run_tests()` gave.
new_result <- function(features, estimates, info, tested = NULL) {
  losses <- vctrs::vec_rep(info$losses, length(features))
  if (info$no_interval == "training") {
    estimates$std_error[] <- NA
  }
  importance <- estimates$importance
  has_ratio <- !info$scale %in% c("tree_errors", "share", "alone") &
    !losses$is_score &
    losses$baseline > 0
  ratio <- ifelse(has_ratio, 1 + importance / losses$baseline, NA_real_)
  interval <- interval_columns(estimates, info)
  # The ratio's interval has the same shape, in its own standard errors.
  stretch <- ifelse(interval$std_error > 0, estimates$ratio_error / interval$std_error, 0)
  columns <- quick_frame(
    feature = rep(features, each = nrow(info$losses)),
    loss = losses$loss,
    output = losses$output,
    eval_time = losses[["eval_time"]],
    importance = importance,
    ratio = ratio,
    mc_error = replace(estimates$mc_error, is.nan(estimates$mc_error), NA),
    std_error = interval$std_error,
    conf_low = interval$conf_low,
    conf_high = interval$conf_high,
    p_value = tested$p_value,
    ratio_low = ratio + stretch * (interval$conf_low - importance),
    ratio_high = ratio + stretch * (interval$conf_high - importance)
  )
  info$shape <- estimates[intersect(c("skewness", "kurtosis"), names(estimates))]
  info$tested <- tested[c("name", "statistic", "no_test")]
  # Details are found by these, so that they follow the rows through sorting and subsetting.
  info$index <- vctrs::new_data_frame(.subset(
    columns,
    names(columns) %in% c(key_columns, "importance")
  ))
  vctrs::new_data_frame(columns, pfi = info, class = "pfi_result")
}

# Where each row of `x` was in the result as made; NULL if `x` is no longer a part of that.
result_positions <- function(x) {
  index <- attr(x, "pfi")$index
  if (is.null(index) || !all(names(index) %in% names(x))) {
    return(NULL)
  }
  current <- vctrs::new_data_frame(.subset(x, names(index)))
  positions <- try_quietly(vctrs::vec_match(current, index))
  if (!anyNA(positions) && !anyDuplicated(positions)) positions
}

# What a result knows of its run. `intact` requires that its rows still are those of that run.
result_info <- function(result, arg = "result", intact = TRUE) {
  info <- attr(result, "pfi")
  if (!inherits(result, "pfi_result") || is.null(info)) {
    stop_argument(arg, "a result of importance()", result)
  }
  info <- upgrade_stored(info, "info")
  if (intact && is.null(result_positions(result))) {
    stop_pfi(
      "argument",
      "{.arg {arg}} must keep its {.field {names(info$index)}} columns as they were, with rows
       from one result only."
    )
  }
  info
}

# A label for each row of a table with a `loss` and perhaps an `output` or an `eval_time`.
loss_labels <- function(table) {
  labels <- if (is.null(table[["output"]])) table$loss else paste0(table$loss, " of ", table$output)
  timed <- which(!is.na(table[["eval_time"]]))
  times <- trimws(formatC(table[["eval_time"]][timed] %||% numeric(), digits = 7, format = "fg"))
  replace(labels, timed, paste(labels[timed], "at", times))
}

#' @rdname pfi_result
#' @export
baseline_loss <- function(result) {
  losses <- result_info(result, intact = FALSE)$losses
  stats::setNames(losses$baseline, if (nrow(losses) > 1) loss_labels(losses))
}

#' @export
`[.pfi_result` <- function(x, ...) {
  subset <- NextMethod()
  if (is.data.frame(subset)) {
    attr(subset, "pfi") <- attr(x, "pfi")
  }
  subset
}

#' @export
as.data.frame.pfi_result <- function(x, ...) {
  attr(x, "pfi") <- NULL
  class(x) <- "data.frame"
  as.data.frame(x, ...)
}
