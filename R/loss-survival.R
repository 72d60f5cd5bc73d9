#' Survival losses
#'
#' Pass one of these as `loss` for a right-censored `Surv` outcome. They run in
#' Rust and have intervals. The function that each returns can also be called as
#' `f(y, prediction, weights)`.
#'
#' | Function | Name in a result | Needs | Rows for a feature |
#' |---|---|---|---|
#' | `survival_brier_score()` | `survival_brier` | curves | one for each time |
#' | `integrated_brier_score()` | `integrated_brier` | curves | one |
#' | `cumulative_dynamic_auc()` | `cumulative_dynamic_auc` | curves or risks | one for each time |
#' | `concordance_index_ipcw()` | `c_index_ipcw` | risks | one |
#'
#' A result names each time in its column `eval_time`.
#'
#' The Brier score at a time is the squared error of the probability of surviving
#' past it. It is a mean over rows, so it allows `n_permutations = Inf` and
#' `keep_rows = TRUE`. The integrated score is its mean from the first of `times` to
#' the last, by trapezoids. The AUC compares the rows that had an event by a time
#' with those that outlived it. `concordance_index_ipcw()` is Uno's C, which unlike
#' Harrell's does not depend on how the rows are censored.
#'
#' Curves are compared across all rows. The risks of a stratified model are compared
#' within its strata.
#'
#' @section Censoring:
#' Rows are weighted by the inverse of G, the Kaplan-Meier estimate of staying
#' uncensored. It comes from the rows that are scored, with their case weights, and
#' so assumes that censoring does not depend on the features. Intervals take G as
#' known, which makes them slightly too wide.
#'
#' An event at time T has the weight 1 / G just before T, squared for Uno's C. A row
#' that outlives t has 1 / G(t). An event at exactly t or `tau` has happened by then.
#' A row that is censored at the time of an event outlived it, and two events at one
#' time are not compared. Tied predictions count half.
#'
#' @section Curves from a function:
#' `method = function(estimator, X, times)` returns the probability of surviving past
#' each of `times`, as a matrix with a column for each. Without a `times` argument, it
#' must return that matrix for the loss's own times, which then have to increase and
#' to be the same in all losses. One number for each row is otherwise a risk.
#'
#' @section yardstick metrics and your own loss:
#' `at_times()` gives times to a yardstick metric or metric set, or to a
#' `function(y, prediction)`. That function gets the matrix of survival probabilities,
#' and the sorted times if it has a `times` argument.
#'
#' `brier_survival`, `brier_survival_integrated`, `roc_auc_survival` and
#' `concordance_survival` run in Rust, and the last needs no times. They use the
#' weights above, where tune uses those of the training rows. yardstick divides the
#' integrated score by the last time, and so does pfi for that metric.
#'
#' @section Other outcomes:
#' `"c_index"` also takes `Surv(start, stop, event)`, and compares each event with the
#' rows then at risk. Give the subject as `clusters`, since its rows are not independent.
#'
#' Any other `Surv`, such as one of competing risks, needs a loss of your own. It gets
#' that `Surv`, and whatever numbers `method` returns.
#'
#' @param times Distinct times within follow-up: some row must outlive the last. The
#'   integrated score needs at least two.
#' @param tau Only events up to this time count; `NULL` for all. Late events have
#'   large weights, so a limit steadies the index.
#' @param loss A yardstick survival metric, a metric set, or `function(y, prediction)`.
#' @return A value for `loss` in [PFI()] and the other methods.
#' @seealso [losses], `vignette("survival")`
#' @examplesIf requireNamespace("survival", quietly = TRUE)
#' patients <- survival::rotterdam
#' held_out <- patients$pid %% 2 == 0
#' model <- survival::coxph(survival::Surv(dtime, death) ~ age + nodes, patients[!held_out, ])
#' years <- c(2, 5) * 365
#' pfi_importance(model, patients[held_out, ], loss = survival_brier_score(years))
#' pfi_importance(model, patients[held_out, ], loss = concordance_index_ipcw(3650))
#' @name survival_losses
NULL

#' @rdname survival_losses
#' @export
survival_brier_score <- function(times) {
  loss_function("survival_brier", times = check_times(times))
}

#' @rdname survival_losses
#' @export
integrated_brier_score <- function(times) {
  loss_function("integrated_brier", times = check_times(times, fewest = 2))
}

#' @rdname survival_losses
#' @export
cumulative_dynamic_auc <- function(times) {
  loss_function("cumulative_dynamic_auc", times = check_times(times))
}

#' @rdname survival_losses
#' @export
concordance_index_ipcw <- function(tau = NULL) {
  check_optional(list(tau = tau), is_number, "a number")
  loss_function("c_index_ipcw", tau = tau)
}

#' @rdname survival_losses
#' @export
at_times <- function(loss, times) {
  if (inherits(loss, "metric_set")) {
    return(structure(loss, metrics = lapply(attr(loss, "metrics"), at_times, times)))
  }
  is_other_metric <- inherits(loss, "metric") && !inherits(loss, names(survival_metric_kinds))
  if (!is.function(loss) || is_other_metric || !is.null(attr(loss, "pfi_loss"))) {
    stop_argument("loss", "a yardstick survival metric or a function of your own", loss)
  }
  fewest <- if (inherits(loss, "integrated_survival_metric")) 2 else 1
  structure(loss, pfi_times = check_times(times, fewest))
}

check_times <- function(times, fewest = 1) {
  # Results label a time by this many digits.
  is_valid <- is.numeric(times) && all(is.finite(times)) && !anyDuplicated(signif(times, 7))
  if (!is_valid || length(times) < fewest) {
    count <- if (fewest == 1) "one" else "two"
    stop_argument("times", paste(count, "or more distinct finite numbers"), times)
  }
  as.double(times)
}
